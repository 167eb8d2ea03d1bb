//! Speeds, bandwidths and latencies, with SimGrid's units.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use super::parse::{self, Unit};

/// In flop/s.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Speed(pub f64);

/// In bytes/s.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Bandwidth(pub f64);

/// In seconds.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Latency(pub f64);

impl Speed {
    /// What stands for the cores that a trace was recorded on.
    pub const MEASURED: Self = Self(1e9);
}

/// `number` with the three digits that a measurement has.
fn rounded(number: f64) -> f64 {
    format!("{number:.2e}").parse().unwrap_or(number)
}

impl Bandwidth {
    pub fn rounded(self) -> Self {
        Self(rounded(self.0))
    }
}

impl Latency {
    pub fn rounded(self) -> Self {
        Self(rounded(self.0))
    }
}

/// The values of one flag, separated by commas.
#[derive(Clone, Debug)]
pub struct List<T>(pub Vec<T>);

impl<T: FromStr<Err = String>> FromStr for List<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let values = text.split(',').map(str::parse).collect::<Result<_, _>>()?;
        // With a decimal comma, `1,5us` would be read as a second and five microseconds.
        let (with_unit, bare): (Vec<_>, Vec<_>) =
            text.split(',').map(str::trim).partition(|it| it.ends_with(char::is_alphabetic));
        match (with_unit.first(), bare.first()) {
            (Some(with_unit), Some(bare)) => Err(format!(
                "`{with_unit}` has a unit and `{bare}` has none; give each value its unit, and \
                 write decimals with a point"
            )),
            _ => Ok(Self(values)),
        }
    }
}

impl<T: Clone> List<T> {
    /// The values of all the `lists` of a repeated flag.
    pub fn join(lists: &[Self]) -> Vec<T> {
        lists.iter().flat_map(|list| list.0.iter().cloned()).collect()
    }
}

const DECIMAL: [&str; 9] = ["", "k", "M", "G", "T", "P", "E", "Z", "Y"];
const SPELLED: [&str; 9] = ["", "kilo", "mega", "giga", "tera", "peta", "exa", "zeta", "yotta"];
const BINARY: [&str; 9] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei", "Zi", "Yi"];

/// How many steps up `prefixes` a unit is, if it is one of them and then `base`.
fn steps(unit: &str, prefixes: [&str; 9], base: &str) -> Option<i32> {
    let prefix = unit.strip_suffix(base)?;
    (0..).zip(prefixes).find(|(_, known)| *known == prefix).map(|(steps, _)| steps)
}

fn above_zero(value: f64) -> Result<f64, String> {
    if value > 0.0 { Ok(value) } else { Err("it must be above 0".into()) }
}

impl FromStr for Speed {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let unit_named = |name: &str| {
            let steps = steps(name, DECIMAL, "f").or(steps(name, SPELLED, "flops"))?;
            Some(Unit::power_of_ten(3 * steps))
        };
        parse::quantity(text, unit_named, "f, Mf, Gf or Tf (flop/s)").and_then(above_zero).map(Self)
    }
}

impl FromStr for Bandwidth {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let unit_named = |name: &str| {
            let (base, factor) = if name.ends_with("bps") { ("bps", 0.125) } else { ("Bps", 1.0) };
            match steps(name, DECIMAL, base) {
                Some(steps) => Some(Unit { factor, exponent: 3 * steps }),
                None => Some(Unit::times(factor * 1024_f64.powi(steps(name, BINARY, base)?))),
            }
        };
        let units = "kBps, MBps, GBps or GiBps (bytes/s), or Mbps or Gbps (bits/s)";
        parse::quantity(text, unit_named, units).and_then(above_zero).map(Self)
    }
}

impl FromStr for Latency {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        parse::duration(text).map(Self)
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
        let units = [("ps", 1e-12), ("ns", 1e-9), ("us", 1e-6), ("ms", 1e-3), ("s", 1.0)];
        formatter.write_str(&if self.0 == 0.0 { "0s".into() } else { scaled(self.0, units) })
    }
}
