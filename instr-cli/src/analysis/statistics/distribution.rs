//! Percentiles of any number of durations, in bounded memory.

use sketches_ddsketch::{Config, DDSketch};

use crate::analysis::summary::Percentiles;

/// Up to this many durations are kept as they are. A sketch would take more memory.
const MOST_EXACT: usize = 128;
/// The greatest relative error of a percentile.
const ERROR: f64 = 0.005;
/// A shorter duration counts as 0.
const LEAST_SECONDS: f64 = 1e-30;
/// These span all durations from `LEAST_SECONDS` to twice `MAX_TIME`, so none are ever merged. A
/// sketch only allocates those between its shortest and its longest duration.
const MOST_BINS: u32 = 16_384;

pub enum Distribution {
    Exact(Vec<f64>),
    Sketch(Box<DDSketch>),
}

impl Default for Distribution {
    fn default() -> Self {
        Self::Exact(Vec::new())
    }
}

impl Distribution {
    /// Adds `count` equal durations.
    #[inline]
    pub fn add(&mut self, seconds: f64, count: u64) {
        match self {
            Self::Sketch(sketch) => sketch.add_with_count(seconds, count),
            Self::Exact(values) if count <= (MOST_EXACT - values.len()) as u64 => {
                values.extend((0..count).map(|_| seconds));
            }
            Self::Exact(values) => {
                let mut sketch =
                    Box::new(DDSketch::new(Config::new(ERROR, MOST_BINS, LEAST_SECONDS)));
                values.iter().for_each(|&value| sketch.add(value));
                sketch.add_with_count(seconds, count);
                *self = Self::Sketch(sketch);
            }
        }
    }

    pub fn count(&self) -> u64 {
        match self {
            Self::Exact(values) => values.len() as u64,
            Self::Sketch(sketch) => sketch.count() as u64,
        }
    }

    pub fn sum(&self) -> f64 {
        match self {
            Self::Exact(values) => values.iter().sum(),
            Self::Sketch(sketch) => sketch.sum().unwrap_or(0.0),
        }
    }

    /// The least duration that `percent` percent of all don't exceed: the nearest-rank percentile.
    pub fn percentile(&self, percent: u8) -> Option<f64> {
        let last = self.count().checked_sub(1)?;
        let rank = (u128::from(last + 1) * u128::from(percent)).div_ceil(100).saturating_sub(1);
        match self {
            Self::Exact(values) => {
                Some(*values.clone().select_nth_unstable_by(rank as usize, f64::total_cmp).1)
            }
            Self::Sketch(sketch) => {
                // The sketch rounds `share * last` down, and knows its extremes exactly.
                let share = if rank == 0 { 0.0 } else { (rank as f64 + 0.5) / last as f64 };
                let estimate = sketch.quantile(share.min(1.0)).ok()??;
                Some(estimate.clamp(sketch.min()?, sketch.max()?))
            }
        }
    }

    pub fn percentiles(&self) -> Percentiles {
        let [p50_seconds, p90_seconds, p99_seconds] = [50, 90, 99].map(|it| self.percentile(it));
        Percentiles { p50_seconds, p90_seconds, p99_seconds }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::MAX_TIME;

    #[test]
    fn percentiles_hold_at_every_scale_and_count() {
        let mut random = fastrand::Rng::with_seed(1);
        let year = 3.2e7;
        let ranges = [(1e-12, 1e-11), (1e-12, 100.0 * year), (year, 2.0 * year), (2e-30, MAX_TIME)];
        for (least, most) in ranges {
            for count in [1, 2, 10, 100, MOST_EXACT, MOST_EXACT + 1, 200, 5000] {
                let mut draw = || match random.u8(..20) {
                    0 => 0.0,
                    1 => -least,
                    _ => least * (most / least).powf(random.f64()),
                };
                let mut values: Vec<f64> = (0..count).map(|_| draw()).collect();
                let mut distribution = Distribution::default();
                values.iter().for_each(|&value| distribution.add(value, 1));
                values.sort_by(f64::total_cmp);
                for percent in 0..=100 {
                    let covers = |rank: &usize| 100 * (rank + 1) >= count * usize::from(percent);
                    let exact = values[(0..count).find(covers).unwrap()];
                    let error = (distribution.percentile(percent).unwrap() - exact).abs();
                    let allowed = if count <= MOST_EXACT { 0.0 } else { 0.00501 * exact.abs() };
                    assert!(error <= allowed, "p{percent} of {count} from {least} to {most}");
                }
            }
        }
    }

    #[test]
    fn equal_durations_are_exact_and_none_have_no_percentile() {
        let mut distribution = Distribution::default();
        assert_eq!(distribution.percentile(50), None);
        distribution.add(0.3, 1 << 32);
        assert_eq!([50, 99].map(|percent| distribution.percentile(percent)), [Some(0.3); 2]);
    }
}
