//! Real time: the CPU's counter where the kernel trusts it, else the OS clock.
#![allow(unsafe_code)]

use std::sync::LazyLock;

use super::system::monotonic_nanos;

/// Where ticks come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TickSource {
    /// The CPU's.
    Counter,
    /// The nanoseconds of the OS clock.
    OsClock,
}

/// Both clocks read at one moment. Two readings give the length of a tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reading {
    pub ticks: u64,
    pub nanos: u64,
}

impl TickSource {
    pub fn best() -> Self {
        static TRUSTED: LazyLock<bool> =
            LazyLock::new(|| cfg!(target_arch = "x86_64") && super::system::trusts_counter());
        if *TRUSTED { Self::Counter } else { Self::OsClock }
    }

    #[inline]
    pub fn ticks(self) -> u64 {
        match self {
            Self::Counter => counter(),
            Self::OsClock => monotonic_nanos(),
        }
    }

    pub fn reading(self) -> Reading {
        // The tightest of a few tries, since the thread may be preempted between the two clocks.
        let attempt = || {
            let (before, nanos, after) = (self.ticks(), monotonic_nanos(), self.ticks());
            (after.abs_diff(before), Reading { ticks: before.midpoint(after), nanos })
        };
        attempt().min(attempt()).min(attempt()).1
    }
}

#[inline]
pub fn counter() -> u64 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has the instruction, and it touches no memory.
    return unsafe { std::arch::x86_64::_rdtsc() };
    #[cfg(not(target_arch = "x86_64"))]
    monotonic_nanos()
}
