//! Exact figures of one value, which survive the merging of its marks.

use rustc_hash::FxHashMap;

/// Neighbouring bins of a histogram differ by 2.3 %.
pub const BINS_PER_DECADE: f64 = 100.0;

#[derive(Default)]
pub struct Totals {
    pub count: u64,
    pub seconds: f64,
    pub is_waited_in: bool,
    /// How many calls there are of each duration, by its rounded logarithm. 0 s is `i16::MIN`.
    pub histogram: FxHashMap<i16, u64>,
}

impl Totals {
    /// Adds calls that take `seconds` together.
    pub fn add_calls(&mut self, calls: u64, seconds: f64) {
        self.count += calls;
        self.seconds += seconds;
        let bin = ((seconds / calls as f64).log10() * BINS_PER_DECADE).round() as i16;
        *self.histogram.entry(bin).or_default() += calls;
    }
}
