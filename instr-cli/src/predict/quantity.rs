//! Speeds, bandwidths and latencies, with SimGrid's units.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

/// In flop/s.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Speed(pub f64);

/// In bytes/s.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Bandwidth(pub f64);

/// In seconds.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Latency(pub f64);

const DECIMAL: [&str; 9] = ["", "k", "M", "G", "T", "P", "E", "Z", "Y"];
const SPELLED: [&str; 9] = ["", "kilo", "mega", "giga", "tera", "peta", "exa", "zeta", "yotta"];
const BINARY: [&str; 9] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei", "Zi", "Yi"];
const TIMES: [(&str, f64); 9] = [
    ("ps", 1e-12),
    ("ns", 1e-9),
    ("us", 1e-6),
    ("ms", 1e-3),
    ("s", 1.0),
    ("m", 60.0),
    ("h", 3600.0),
    ("d", 86_400.0),
    ("w", 604_800.0),
];

/// The factor of `unit`, if it is one of `prefixes` and then `base`.
fn factor(unit: &str, prefixes: [&str; 9], step: f64, base: &str) -> Option<f64> {
    let prefix = unit.strip_suffix(base)?;
    (0..).zip(prefixes).find(|(_, known)| *known == prefix).map(|(power, _)| step.powi(power))
}

/// A number that is not negative, times the factor of the unit after it.
fn parse(text: &str, factor_of: impl Fn(&str) -> Option<f64>, units: &str) -> Result<f64, String> {
    let text = text.trim();
    let (number, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    let number = number.trim_end().parse::<f64>().ok().filter(|number| *number >= 0.0);
    let number = number.ok_or_else(|| format!("expected a number and a unit, {units}"))?;
    let factor = if unit.is_empty() { Some(1.0) } else { factor_of(unit) };
    let factor = factor.ok_or_else(|| format!("the unit `{unit}` is unknown; use one {units}"))?;
    // Rounded, since 10 * 1e-6 is not 1e-5.
    let value: f64 = format!("{:.14e}", number * factor).parse().unwrap_or(f64::INFINITY);
    if value.is_finite() { Ok(value.abs()) } else { Err("it is too large".into()) }
}

fn above_zero(value: f64) -> Result<f64, String> {
    if value > 0.0 { Ok(value) } else { Err("it must be above 0".into()) }
}

impl FromStr for Speed {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let factor_of =
            |unit: &str| factor(unit, DECIMAL, 1e3, "f").or(factor(unit, SPELLED, 1e3, "flops"));
        parse(text, factor_of, "such as f, Mf, Gf or Tf (flop/s)").and_then(above_zero).map(Self)
    }
}

impl FromStr for Bandwidth {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let factor_of = |unit: &str| {
            let of = |base| factor(unit, DECIMAL, 1e3, base).or(factor(unit, BINARY, 1024.0, base));
            of("Bps").or(of("bps").map(|bits| bits / 8.0))
        };
        let units = "such as kBps, MBps, GBps or GiBps (bytes/s), or Mbps or Gbps (bits/s)";
        parse(text, factor_of, units).and_then(above_zero).map(Self)
    }
}

impl FromStr for Latency {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let factor_of = |unit: &str| TIMES.iter().find(|time| time.0 == unit).map(|time| time.1);
        parse(text, factor_of, "such as ns, us, ms or s").map(Self)
    }
}

/// `value` in the largest of `units` that it fills, with at most six decimals.
fn scaled<'a>(value: f64, units: impl IntoIterator<Item = (&'a str, f64)>) -> String {
    let larger =
        |fit: (&'a str, f64), next: (&'a str, f64)| if value >= next.1 { next } else { fit };
    let (unit, factor) = units.into_iter().reduce(larger).unwrap_or(("", 1.0));
    format!("{}{unit}", (value / factor * 1e6).round() / 1e6)
}

fn decimal(value: f64) -> String {
    scaled(value, (0..).zip(DECIMAL).map(|(power, prefix)| (prefix, 1e3_f64.powi(power))))
}

impl fmt::Display for Speed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}f", decimal(self.0))
    }
}

impl fmt::Display for Bandwidth {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}Bps", decimal(self.0))
    }
}

impl fmt::Display for Latency {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let up_to_seconds = TIMES.into_iter().take_while(|(_, factor)| *factor <= 1.0);
        formatter.write_str(&if self.0 == 0.0 {
            "0s".into()
        } else {
            scaled(self.0, up_to_seconds)
        })
    }
}
