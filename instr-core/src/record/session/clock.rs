//! Where a tracer's time comes from.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use instr_trace::os::counter::TickSource;

#[derive(Clone, Debug)]
pub(crate) enum Clock {
    Real(TickSource),
    Simulated(SimTime),
}

/// A clock that the program moves, in seconds from 0. Clones show the same time.
///
/// It may go back between containers. Within one container, a time that goes back is clamped and
/// reported.
///
/// ```
/// let clock = instr_core::SimClock::new();
/// clock.set(2.0);
/// clock.clone().advance(0.5);
/// assert_eq!(clock.now(), 2.5);
/// ```
#[derive(Clone, Default)]
pub struct SimClock(Arc<AtomicU64>);

impl SimClock {
    /// A clock at 0.
    pub fn new() -> Self {
        Self::default()
    }

    /// The time in seconds.
    #[inline]
    pub fn now(&self) -> f64 {
        f64::from_bits(self.0.load(Relaxed))
    }

    /// Moves the clock to `seconds`.
    #[inline]
    pub fn set(&self, seconds: f64) {
        self.0.store(seconds.to_bits(), Relaxed);
    }

    /// Moves the clock on by `seconds`.
    #[inline]
    pub fn advance(&self, seconds: f64) {
        _ = self
            .0
            .fetch_update(Relaxed, Relaxed, |now| Some((f64::from_bits(now) + seconds).to_bits()));
    }
}

impl fmt::Debug for SimClock {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("SimClock").field(&self.now()).finish()
    }
}

/// Where a tracer's simulated time comes from.
#[derive(Clone)]
pub(crate) enum SimTime {
    Clock(SimClock),
    Function(Arc<dyn Fn() -> f64 + Send + Sync>),
}

impl SimTime {
    #[inline]
    pub fn now(&self) -> f64 {
        match self {
            Self::Clock(clock) => clock.now(),
            Self::Function(now) => now(),
        }
    }

    /// The time at which the trace ends. A function may only work inside the simulation.
    pub fn at_finish(&self) -> f64 {
        match self {
            Self::Clock(clock) => clock.now(),
            Self::Function(_) => 0.0,
        }
    }
}

impl fmt::Debug for SimTime {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("SimTime")
    }
}
