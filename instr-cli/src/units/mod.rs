//! Quantities as people read them: three digits and a unit. `parse` reads those that they type.

pub mod parse;
pub mod quantity;

use std::fmt::{self, Display, Formatter};

use indicatif::HumanCount;

/// `number` with three significant digits, or all of its whole part.
fn three_digits(number: f64) -> String {
    let decimals = match number.abs() {
        99.95.. => 0,
        9.995.. => 1,
        _ => 2,
    };
    format!("{number:.decimals$}")
}

/// `number` in the greatest unit of which it is at least one. Each unit is 1,000 of the one before.
fn scaled(mut number: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while number.abs() >= 999.5 && unit + 1 < units.len() {
        (number, unit) = (number / 1000.0, unit + 1);
    }
    match number.abs() < 1e9 {
        true => format!("{}{}", three_digits(number), units[unit]),
        false => format!("{number:.2e}{}", units[unit]),
    }
}

/// Displays a time, as in `1.25 ms`.
pub struct Seconds(pub f64);

impl Display for Seconds {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            0.0 => formatter.pad("0 s"),
            seconds => formatter.pad(&scaled(seconds * 1e9, &[" ns", " µs", " ms", " s"])),
        }
    }
}

/// Displays a size, as in `12.3 kB`.
pub struct Bytes(pub u64);

impl Display for Bytes {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        let units = [" B", " kB", " MB", " GB", " TB", " PB", " EB"];
        match self.0 {
            bytes @ ..1000 => formatter.pad(&format!("{bytes} B")),
            bytes => formatter.pad(&scaled(bytes as f64, &units)),
        }
    }
}

/// A variable's value, whose unit isn't known: `7`, `0.25`, `1.25G`.
pub struct Amount(pub f64);

impl Display for Amount {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        let number = self.0;
        formatter.pad(&match number.abs() {
            ..1000.0 if number.fract() == 0.0 => format!("{}", number + 0.0),
            ..0.01 | 1e18.. => format!("{number:.2e}"),
            ..1.0 => format!("{number:.3}"),
            _ => scaled(number, &["", "k", "M", "G", "T", "P"]),
        })
    }
}

/// A part of a whole: `42%`, `1.5%`.
pub struct Percent(pub f64, pub f64);

impl Display for Percent {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        let percent = if self.1 > 0.0 { 100.0 * self.0 / self.1 } else { 0.0 };
        formatter.pad(&match percent {
            0.0 => "0%".to_owned(),
            ..0.05 => "<0.1%".to_owned(),
            ..9.95 | 99.0..99.95 => format!("{percent:.1}%"),
            _ => format!("{percent:.0}%"),
        })
    }
}

/// Displays a count with its noun, as in `1 call` or `1,234 calls`.
pub struct Count<'a>(pub u64, pub &'a str);

impl Display for Count<'_> {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}{}", HumanCount(self.0), self.1, if self.0 == 1 { "" } else { "s" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_carries_into_the_next_unit() {
        let times = [0.0, 2.5e-9, 0.099_96, 0.999_6, -0.012_34, 86_400.0];
        let expected = ["0 s", "2.50 ns", "100 ms", "1.00 s", "-12.3 ms", "86400 s"];
        assert_eq!(times.map(|time| Seconds(time).to_string()), expected);
        assert_eq!([999, 999_600].map(|bytes| Bytes(bytes).to_string()), ["999 B", "1.00 MB"]);
        let amounts = [7.0, 0.25, 5e-5, -1.25e9].map(|amount| Amount(amount).to_string());
        assert_eq!(amounts, ["7", "0.250", "5.00e-5", "-1.25G"]);
        assert_eq!(Count(1_002_003, "call").to_string(), "1,002,003 calls");
    }
}
