//! Tracers that record in memory.

use super::{Builder, Tracer, idle_report};
use crate::{Error, record};
use instr_trace::captured::{self, Trace};
use instr_trace::output;

/// Runs `work` and returns what it recorded, for the assertions of a test. It touches no disk.
///
/// `work` runs in a container that fits every state type, and is rank 0. Other threads join it
/// through [`current`](crate::current). For several containers, a simulated clock or options, use
/// [`Builder::capture`].
///
/// ```
/// #[instr_core::state]
/// fn double(number: u32) -> u32 {
///     2 * number
/// }
///
/// let (value, trace) = instr_core::capture(|| double(double(1)));
/// assert_eq!(value, 4);
/// assert_eq!(trace.state_names(), ["double", "double"]);
/// ```
///
/// # Panics
///
/// If the system refuses the memory to record in, or two [hooks](crate::plugin::Hooks) have one name.
pub fn capture<R>(work: impl FnOnce() -> R) -> (R, Trace) {
    let captured =
        Tracer::builder().capture(|tracer| record::run_fitting_all(tracer.handle(), work));
    captured.unwrap_or_else(|error| panic!("instr cannot record in memory: {error}"))
}

impl Builder {
    /// Gives `work` a tracer that records in memory, and returns what it recorded. No output is
    /// written, and no disk is touched.
    ///
    /// ```
    /// use instr_core::{ContainerType, SimClock, StateType, Tracer};
    ///
    /// #[derive(ContainerType)]
    /// struct Worker;
    ///
    /// #[derive(StateType)]
    /// struct Busy;
    ///
    /// let clock = SimClock::new();
    /// let ((), trace) = Tracer::builder().clock(clock.clone()).capture(|tracer| {
    ///     tracer.create::<Worker>("a").push_state(Busy);
    ///     clock.advance(2.0);
    /// })?;
    /// assert_eq!((trace.states()[0].start, trace.states()[0].end), (0.0, 2.0));
    /// # Ok::<(), instr_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The errors of [`start`](Self::start) that concern no file.
    pub fn capture<R>(self, work: impl FnOnce(&Tracer) -> R) -> Result<(R, Trace), Error> {
        let tracer = self.start_in_memory()?;
        let value = work(&tracer);
        let trace = match tracer.stop() {
            Some(recorded) => {
                output::collect(&tracer.handle().session().journal.store(), recorded)?
            }
            None => captured::empty(idle_report()),
        };
        Ok((value, trace))
    }
}
