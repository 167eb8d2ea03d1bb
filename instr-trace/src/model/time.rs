//! Trace time.

/// Seconds since the start of the trace: finite and not negative.
///
/// It holds the bits of the float, which then sort as the numbers do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(u64);

impl Time {
    pub const ZERO: Self = Self(0);
    pub const MAX: Self = Self(f64::MAX.to_bits());

    #[inline]
    pub fn from_seconds(seconds: f64) -> Option<Self> {
        // Adding zero turns -0.0 into 0.0.
        Self::from_bits((seconds + 0.0).to_bits())
    }

    /// A time that the program gives. Beyond 1e29 s it is a mistake in any unit, and sums of
    /// durations could overflow.
    #[inline]
    pub fn from_program(seconds: f64) -> Option<Self> {
        Self::from_seconds(seconds).filter(|_| seconds <= 1e29)
    }

    #[inline]
    pub fn from_bits(bits: u64) -> Option<Self> {
        (bits <= Self::MAX.0).then_some(Self(bits))
    }

    #[inline]
    pub fn seconds(self) -> f64 {
        f64::from_bits(self.0)
    }

    #[inline]
    pub fn bits(self) -> u64 {
        self.0
    }

    /// The seconds from `earlier` to this time, or 0 if it isn't earlier.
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
}
