//! Trace time.

/// A finite number of seconds on the trace's clock. Only another writer's times can be negative.
///
/// It holds an integer that sorts as the seconds do: the bits of the float, if that isn't negative.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(i64);

/// Reverses the order of the bit patterns of negative floats. It is its own inverse.
#[inline]
fn reverse_negative(bits: i64) -> i64 {
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

impl Time {
    /// The start of the trace.
    pub const ZERO: Self = Self(0);
    /// The latest time.
    pub const MAX: Self = Self(f64::MAX.to_bits() as i64);

    /// `None` unless the number is finite and not negative.
    #[inline]
    pub fn from_seconds(seconds: f64) -> Option<Self> {
        // Adding zero turns -0.0 into 0.0.
        Self::from_bits((seconds + 0.0).to_bits())
    }

    /// A time that the program gives. Beyond 1e29 s it is a mistake in any unit, and sums of
    /// durations could overflow.
    #[inline]
    pub fn from_program(seconds: f64) -> Option<Self> {
        // As bits, negative numbers and NaN are above the limit too.
        match seconds.to_bits() {
            bits if bits <= 1e29_f64.to_bits() => Some(Self(bits as i64)),
            _ => (seconds == 0.0).then_some(Self::ZERO),
        }
    }

    /// A time that a reader has found to be finite. It may be negative.
    #[inline]
    pub fn from_finite(seconds: f64) -> Self {
        Self(reverse_negative((seconds + 0.0).to_bits() as i64))
    }

    /// `None` unless they are the [`bits`](Self::bits) of a time that isn't negative.
    #[inline]
    pub fn from_bits(bits: u64) -> Option<Self> {
        (bits <= Self::MAX.bits()).then_some(Self(bits as i64))
    }

    /// The inverse of [`bits`](Self::bits), for those that this process has made itself.
    #[inline]
    pub fn from_own_bits(bits: u64) -> Self {
        Self(bits as i64)
    }

    /// The time as a number.
    #[inline]
    pub fn seconds(self) -> f64 {
        f64::from_bits(reverse_negative(self.0) as u64)
    }

    /// The form in which a journal stores it.
    #[inline]
    pub fn bits(self) -> u64 {
        self.0 as u64
    }

    /// The seconds from `earlier` to this time, or 0 if it isn't earlier.
    #[inline]
    pub fn since(self, earlier: Self) -> f64 {
        (self.seconds() - earlier.seconds()).max(0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_finite_times_from_zero_on_exist() {
        assert_eq!(Time::from_seconds(-0.0), Some(Time::ZERO));
        for bad in [-1e-9, f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
            assert_eq!(Time::from_seconds(bad), None);
        }
        assert!(Time::from_seconds(0.5) < Time::from_seconds(2.0));
    }

    #[test]
    fn a_readers_negative_times_keep_their_value_and_order() {
        let seconds = [-2.0, -0.5, -1e-300, 0.0, 1e-300, 3.0];
        let times = seconds.map(Time::from_finite);
        assert!(times.is_sorted_by(|a, b| a < b));
        assert_eq!(times.map(Time::seconds), seconds);
    }
}
