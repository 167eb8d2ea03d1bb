//! One figure before and after a change, from one run a side or from several.

use serde::Serialize;

use super::sample::{Sample, Test};

/// The width of a bin of the percentiles' sketch, as a share of its value.
const PERCENTILE_STEP: f64 = 0.01;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Both<T> {
    pub before: T,
    pub after: T,
}

impl<T> Both<T> {
    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> Both<U> {
        Both { before: change(self.before), after: change(self.after) }
    }

    pub fn as_ref(&self) -> Both<&T> {
        Both { before: &self.before, after: &self.after }
    }
}

/// A time, a count, or one of them that a run may lack.
pub trait Quantity: Copy + Default {
    /// The least amount by which two values can differ.
    const STEP: f64;

    fn number(self) -> Option<f64>;
    fn mean(values: &[Self]) -> Self;
    /// Whether it differs from `other` by more than rounding in their sums explains.
    fn differs_from(self, other: Self) -> bool;
}

impl Quantity for f64 {
    const STEP: f64 = 0.0;

    fn number(self) -> Option<f64> {
        Some(self)
    }

    fn mean(values: &[Self]) -> Self {
        Sample::of(values).map_or(0.0, |sample| sample.mean)
    }

    fn differs_from(self, other: Self) -> bool {
        (self - other).abs() > 1e-9 * self.abs().max(other.abs())
    }
}

impl Quantity for u64 {
    const STEP: f64 = 1.0;

    fn number(self) -> Option<f64> {
        Some(self as f64)
    }

    /// Rounded, so that a count stays an integer.
    fn mean(values: &[Self]) -> Self {
        let (sum, count) =
            (values.iter().copied().map(u128::from).sum::<u128>(), values.len() as u128);
        (sum + count / 2).checked_div(count).map_or(0, |mean| mean as u64)
    }

    fn differs_from(self, other: Self) -> bool {
        self != other
    }
}

impl<T: Quantity> Quantity for Option<T> {
    const STEP: f64 = T::STEP;

    fn number(self) -> Option<f64> {
        self?.number()
    }

    fn mean(values: &[Self]) -> Self {
        let known: Vec<T> = values.iter().copied().flatten().collect();
        (!known.is_empty()).then(|| T::mean(&known))
    }

    fn differs_from(self, other: Self) -> bool {
        self.zip(other).is_some_and(|(a, b)| a.differs_from(b))
    }
}

/// The mean of a figure over the runs of each side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Figure<T = f64> {
    pub before: T,
    pub after: T,
    /// `None` with one value a side, where noise can't be told from change.
    #[serde(flatten)]
    pub test: Option<Test>,
}

impl<T: Quantity> Figure<T> {
    /// `relative_step` is the least share by which two values can differ.
    fn new(values: Both<Vec<T>>, relative_step: f64) -> Self {
        let Both { before, after } = values.as_ref().map(|values| T::mean(values));
        let samples = values.map(|values| {
            Sample::of(&values.into_iter().filter_map(T::number).collect::<Vec<_>>())
        });
        let test = samples.before.zip(samples.after).and_then(|(before, after)| {
            let size = before.mean.abs().max(after.mean.abs());
            Test::of(before, after, T::STEP.max(relative_step * size))
        });
        let is_real = before.differs_from(after);
        let test = test.map(|test| if is_real { test } else { test.without_change() });
        Self { before, after, test }
    }

    /// Whether it has changed by more than rounding and noise explain.
    pub fn differs(&self) -> bool {
        self.before.differs_from(self.after) && self.test.is_none_or(|test| test.significant)
    }

    pub fn change(&self) -> f64 {
        let known = self.before.number().zip(self.after.number());
        known.map_or(0.0, |(before, after)| after - before)
    }
}

impl Figure {
    /// The change as a share of the greater figure, for variables, whose units differ.
    pub fn relative_change(&self) -> f64 {
        let greater = self.before.abs().max(self.after.abs());
        if self.before.differs_from(self.after) { self.change() / greater } else { 0.0 }
    }

    pub fn is_zero(&self) -> bool {
        self.before == 0.0 && self.after == 0.0
    }
}

/// A row of a table, as each run of each side has it.
pub type Rows<'r, 'a, R> = Both<&'r [Option<&'a R>]>;

impl<'a, R> Rows<'_, 'a, R> {
    fn values<T>(self, of: impl Fn(Option<&'a R>) -> T) -> Both<Vec<T>> {
        self.map(|rows| rows.iter().map(|&row| of(row)).collect())
    }

    /// A run that lacks the row has 0, or `None` for a figure that may be unknown.
    pub fn figure<T: Quantity>(self, of: impl Fn(&'a R) -> T) -> Figure<T> {
        self.figure_or(T::default(), of)
    }

    pub fn figure_or<T: Quantity>(self, absent: T, of: impl Fn(&'a R) -> T) -> Figure<T> {
        Figure::new(self.values(|row| row.map_or(absent, &of)), 0.0)
    }

    /// For a level, of which a run that lacks the row says nothing. It is 0 if a whole side lacks it.
    pub fn level(self, of: impl Fn(&'a R) -> f64) -> Figure {
        let Figure { before, after, test } = self.figure(|row| Some(of(row)));
        Figure { before: before.unwrap_or(0.0), after: after.unwrap_or(0.0), test }
    }

    pub fn percentile(self, of: impl Fn(&'a R) -> Option<f64>) -> Figure<Option<f64>> {
        Figure::new(self.values(|row| row.and_then(&of)), PERCENTILE_STEP)
    }
}
