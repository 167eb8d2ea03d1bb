//! Real time: the CPU's counter where the kernel trusts it, else the OS clock. Neither counts the
//! time for which the machine is suspended.

use std::sync::LazyLock;

use super::system::monotonic_nanos;

/// Where ticks come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TickSource {
    /// The CPU's counter.
    Counter,
    /// The nanoseconds of the OS clock.
    OsClock,
}

/// Both clocks read at one moment. Two readings give the length of a tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reading {
    /// The ticks that records carry.
    pub ticks: u64,
    /// The nanoseconds of the monotonic clock.
    pub nanos: u64,
}

/// A reading, and by how many ticks it may be wrong.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Sample {
    pub error: u64,
    pub ticks: u64,
    pub nanos: u64,
}

impl Sample {
    /// The best of a few tries, since the thread may be preempted between the two clocks.
    pub fn take(ticks: impl Fn() -> u64) -> Self {
        let attempt = || {
            let (before, nanos, after) = (ticks(), monotonic_nanos(), ticks());
            Self { error: after.abs_diff(before), ticks: before.midpoint(after), nanos }
        };
        attempt().min(attempt()).min(attempt())
    }
}

impl TickSource {
    /// The cheapest source that is right on this machine.
    pub fn best() -> Self {
        static BEST: LazyLock<TickSource> = LazyLock::new(|| {
            // Asking the kernel takes long enough to give a first rate of the counter.
            #[cfg(target_arch = "x86_64")]
            super::steady::check();
            let is_trusted = cfg!(target_arch = "x86_64") && super::system::trusts_counter();
            #[cfg(target_arch = "x86_64")]
            super::steady::check();
            if is_trusted { TickSource::Counter } else { TickSource::OsClock }
        });
        *BEST
    }

    /// The time now.
    #[inline]
    pub fn ticks(self) -> u64 {
        match self {
            Self::Counter => counter(),
            Self::OsClock => monotonic_nanos(),
        }
    }

    /// The time now, on this source and on the monotonic clock.
    pub fn reading(self) -> Reading {
        let Sample { ticks, nanos, .. } = Sample::take(|| self.ticks());
        Reading { ticks, nanos }
    }
}

/// The ticks of [`TickSource::Counter`].
#[inline(always)]
pub fn counter() -> u64 {
    #[cfg(target_arch = "x86_64")]
    return super::steady::ticks();
    #[cfg(not(target_arch = "x86_64"))]
    monotonic_nanos()
}
