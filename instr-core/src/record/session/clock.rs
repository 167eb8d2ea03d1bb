//! Where a tracer's time comes from.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use instr_trace::os::counter::TickSource;

#[derive(Clone, Debug)]
pub(crate) enum Clock {
    Real(TickSource),
    Simulated(SimTime),
}

/// A time or a length of time: an `f64` of seconds, or a [`Duration`].
///
/// No other number has it, so that the type of a literal such as `1.5` is always inferred. Implement
/// it for your simulator's own type of time.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a time",
    note = "give seconds as an `f64`, such as `2.0`, or a `Duration`"
)]
pub trait Seconds {
    /// The number of seconds.
    fn into_seconds(self) -> f64;
}

impl Seconds for f64 {
    #[inline]
    fn into_seconds(self) -> f64 {
        self
    }
}

impl Seconds for Duration {
    #[inline]
    fn into_seconds(self) -> f64 {
        self.as_secs_f64()
    }
}

/// A clock that the program moves, in seconds from 0. Clones show the same time.
///
/// It may go back between containers. Within one container, a time that goes back is clamped and
/// reported.
///
/// ```
/// let clock = instr_core::SimClock::new();
/// clock.set(2.0);
/// clock.clone().advance(std::time::Duration::from_millis(500));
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

    /// Moves the clock to `time`.
    #[inline]
    pub fn set(&self, time: impl Seconds) {
        self.0.store(time.into_seconds().to_bits(), Relaxed);
    }

    /// Moves the clock on by `step`.
    #[inline]
    pub fn advance(&self, step: impl Seconds) {
        let seconds = step.into_seconds();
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
