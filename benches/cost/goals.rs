//! Figures, and how they stand against their goals.

use std::fmt;
use std::ops::{Div, Sub};

/// The least and the median of some measurements. For a ratio, those of the least and the medians.
#[derive(Clone, Copy)]
pub struct Figure {
    pub least: f64,
    pub median: f64,
}

impl Figure {
    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let mut values: Vec<_> = values.into_iter().collect();
        values.sort_by(f64::total_cmp);
        let median = values[values.len() / 2].midpoint(values[(values.len() - 1) / 2]);
        Self { least: values[0], median }
    }

    /// A figure that has no median.
    pub fn single(value: f64) -> Self {
        Self { least: value, median: f64::NAN }
    }
}

impl Div for Figure {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        Self { least: self.least / other.least, median: self.median / other.median }
    }
}

impl Sub for Figure {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { least: self.least - other.least, median: self.median - other.median }
    }
}

/// Two columns of nine, with what was not measured left blank.
impl fmt::Display for Figure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals = formatter.precision().unwrap_or(1);
        [self.least, self.median].into_iter().try_for_each(|value| match value.is_nan() {
            true => write!(formatter, "{:9}", ""),
            false => write!(formatter, "{value:9.decimals$}"),
        })
    }
}

#[derive(Clone, Copy)]
pub enum Goal {
    AtMost(f64),
    AtLeast(f64),
    Below(f64),
    /// The figure is only reported.
    None,
}

pub struct Row {
    what: String,
    figure: Figure,
    goal: Goal,
}

impl Goal {
    pub fn for_figure(self, what: impl Into<String>, figure: Figure) -> Row {
        Row { what: what.into(), figure, goal: self }
    }
}

/// The medians decide, since they are what a user can expect.
pub fn print(rows: &[Row]) {
    println!("{:<64}{:>9}{:>9}  goal", "", "least", "median");
    for Row { what, figure, goal } in rows {
        let value = if figure.median.is_nan() { figure.least } else { figure.median };
        let (bound, is_met) = match *goal {
            Goal::AtMost(bound) => (format!("<= {bound}"), value <= bound),
            Goal::AtLeast(bound) => (format!(">= {bound}"), value >= bound),
            Goal::Below(bound) => (format!("<  {bound}"), value < bound),
            Goal::None => {
                println!("{what:<64}{figure:.2}");
                continue;
            }
        };
        println!("{what:<64}{figure:.2}  {bound:<9}{}", if is_met { "met" } else { "MISSED" });
    }
}
