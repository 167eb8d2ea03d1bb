//! The statistics of one figure over independent runs: the confidence interval of its mean, and
//! whether two means differ by more than noise. `docs/contributing/analysis.md` has the method.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

/// The share of intervals that hold the true mean. A test has the rest as its false-alarm rate.
pub const CONFIDENCE: f64 = 0.95;
const FALSE_ALARMS: f64 = 1.0 - CONFIDENCE;

/// One value from each of at least one run.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    count: f64,
    pub mean: f64,
    /// The sum of the squared deviations from the mean.
    squares: f64,
}

impl Sample {
    pub fn of(values: &[f64]) -> Option<Self> {
        let (first, count) = (*values.first()?, values.len() as f64);
        // This way, the mean of equal values is exactly that value.
        let mean = first + values.iter().map(|value| (value - first) / count).sum::<f64>();
        Some(Self { count, mean, squares: values.iter().map(|value| (value - mean).powi(2)).sum() })
    }

    fn freedom(self) -> f64 {
        self.count - 1.0
    }

    /// Values that come in steps may be equal by chance, so they vary at least as rounding does.
    fn in_steps_of(self, step: f64) -> Self {
        Self { squares: self.squares.max(self.freedom() * step * step / 12.0), ..self }
    }

    /// The variance of its mean.
    fn uncertainty(self) -> f64 {
        self.squares / self.freedom() / self.count
    }

    pub fn estimate(self) -> Estimate {
        let margin = Error::new(self.uncertainty(), self.freedom()).map(|error| error.margin());
        Estimate {
            mean: self.mean,
            low: margin.map(|margin| self.mean - margin),
            high: margin.map(|margin| self.mean + margin),
            standard_deviation: margin.map(|_| (self.squares / self.freedom()).sqrt()),
            runs: self.count as usize,
        }
    }
}

/// The mean of a figure, with its confidence interval if more than one run has the figure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Estimate {
    pub mean: f64,
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub standard_deviation: Option<f64>,
    pub runs: usize,
}

/// The error of a mean, or of a difference of means.
struct Error {
    standard: f64,
    distribution: StudentsT,
}

impl Error {
    /// `None` without any degree of freedom.
    fn new(variance: f64, freedom: f64) -> Option<Self> {
        let distribution = StudentsT::new(0.0, 1.0, freedom).ok()?;
        variance.is_finite().then(|| Self { standard: variance.sqrt(), distribution })
    }

    fn margin(&self) -> f64 {
        self.standard * self.distribution.inverse_cdf(1.0 - FALSE_ALARMS / 2.0)
    }

    /// How often noise alone gives a difference of this size, in either direction.
    fn p_value(&self, difference: f64) -> f64 {
        if difference == 0.0 {
            return 1.0;
        }
        2.0 * self.distribution.sf(difference.abs() / self.standard)
    }
}

/// What the spread between runs says about the change of a figure.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Test {
    /// The confidence interval of the change.
    pub change_low: f64,
    pub change_high: f64,
    pub p_value: f64,
    /// Whether the change is more than noise.
    pub significant: bool,
    /// Whether all runs have the same value, so that nothing was there to test.
    #[serde(skip)]
    is_constant: bool,
}

impl Test {
    /// Takes the more cautious of Student's and Welch's t-tests. The first is wrong where the
    /// spreads differ, and the second where one side has very few runs. `None` for one run a side.
    ///
    /// `step` is the least amount by which two values can differ.
    pub fn of(before: Sample, after: Sample, step: f64) -> Option<Self> {
        let change = after.mean - before.mean;
        let is_constant = change == 0.0 && before.squares + after.squares == 0.0;
        let [a, b] = [before, after].map(|it| if is_constant { it } else { it.in_steps_of(step) });

        let freedom = a.freedom() + b.freedom();
        let pooled = (a.squares + b.squares) / freedom;
        let student = Error::new(pooled / a.count + pooled / b.count, freedom)?;
        let variance = a.uncertainty() + b.uncertainty();
        let weight = |side: Sample| (side.uncertainty() / variance).powi(2) / side.freedom();
        let welch = Error::new(variance, 1.0 / (weight(a) + weight(b)));

        let errors = || [Some(&student), welch.as_ref()].into_iter().flatten();
        let margin = errors().map(Error::margin).fold(0.0, f64::max);
        let p_value = errors().map(|error| error.p_value(change)).fold(0.0, f64::max);
        Some(Self {
            change_low: change - margin,
            change_high: change + margin,
            p_value,
            significant: p_value < FALSE_ALARMS,
            is_constant,
        })
    }

    /// For a change that is only rounding.
    pub fn without_change(self) -> Self {
        Self { p_value: 1.0, significant: false, ..self }
    }

    /// Half the width of the interval.
    pub fn margin(&self) -> f64 {
        (self.change_high - self.change_low) / 2.0
    }
}

/// Applies Holm's correction, after which the false-alarm rate holds for all `tests` together.
pub fn correct_for_many<'a>(tests: impl Iterator<Item = &'a mut Test>) {
    let mut tests: Vec<_> = tests.filter(|test| !test.is_constant).collect();
    tests.sort_by(|a, b| a.p_value.total_cmp(&b.p_value));
    let mut corrected = 0.0_f64;
    for (remaining, test) in (1..=tests.len()).rev().zip(tests) {
        corrected = corrected.max(test.p_value * remaining as f64).min(1.0);
        (test.p_value, test.significant) = (corrected, corrected < FALSE_ALARMS);
    }
}

#[cfg(test)]
mod tests;
