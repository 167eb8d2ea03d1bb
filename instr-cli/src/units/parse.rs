//! Numbers with a unit, as in `1.5ms`. The units are SimGrid's.

/// `factor` times ten to the `exponent` of the base unit.
#[derive(Clone, Copy)]
pub struct Unit {
    pub factor: f64,
    pub exponent: i32,
}

impl Unit {
    pub const fn power_of_ten(exponent: i32) -> Self {
        Self { factor: 1.0, exponent }
    }

    pub const fn times(factor: f64) -> Self {
        Self { factor, exponent: 0 }
    }
}

/// Parses a number with an optional unit, and converts it to the base unit. `units` lists examples
/// for the error message.
pub fn quantity(
    text: &str,
    unit_named: impl Fn(&str) -> Option<Unit>,
    units: &str,
) -> Result<f64, String> {
    let text = text.trim();
    let (number, name) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    let number: f64 = (number.trim_end().parse())
        .map_err(|_| format!("expected a number and a unit, such as {units}"))?;
    let unit = if name.is_empty() { Some(Unit::times(1.0)) } else { unit_named(name) };
    let Unit { factor, exponent } =
        unit.ok_or_else(|| format!("the unit `{name}` is unknown; use one such as {units}"))?;
    // Parsing `1.1e-3` gives exactly the time that a file's `0.0011` is; multiplying may not.
    let value = format!("{number}e{exponent}").parse().unwrap_or(f64::INFINITY) * factor;
    // Adding zero turns -0.0 into 0.0.
    if value.is_finite() { Ok(value + 0.0) } else { Err("it is too large".into()) }
}

/// A time in seconds, which may be negative.
pub fn time(text: &str) -> Result<f64, String> {
    let unit_named = |name: &str| {
        Some(match name {
            "ps" => Unit::power_of_ten(-12),
            "ns" => Unit::power_of_ten(-9),
            "us" | "\u{b5}s" | "\u{3bc}s" => Unit::power_of_ten(-6),
            "ms" => Unit::power_of_ten(-3),
            "s" => Unit::times(1.0),
            "m" => Unit::times(60.0),
            "h" => Unit::times(3600.0),
            "d" => Unit::times(86_400.0),
            "w" => Unit::times(604_800.0),
            _ => return None,
        })
    };
    quantity(text, unit_named, "ns, us, ms or s")
}

/// A length of time in seconds.
pub fn duration(text: &str) -> Result<f64, String> {
    let seconds = time(text)?;
    if seconds >= 0.0 { Ok(seconds) } else { Err("it can't be negative".into()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_unit_gives_the_very_number_that_decimals_give() {
        let texts = ["1.1ms", "10us", "10 µs", "1e3ms", "-0.3", "2m", "1700000000123456us"];
        let seconds = [0.0011, 1e-5, 1e-5, 1.0, -0.3, 120.0, 1_700_000_000.123_456];
        assert_eq!(texts.map(time), seconds.map(Ok));
        for text in ["", "ms", "nan", "inf", "1e999", "1,5", "1 year", "-1"] {
            assert!(duration(text).is_err(), "{text}");
        }
    }
}
