//! Which tracers record the waits of threads.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use instr_trace::options::Options;
use instr_trace::os::scheduler;

use super::Session;
use super::running::any_is_recording;

/// How many tracers watch threads.
static WATCHERS: AtomicU32 = AtomicU32::new(0);

/// Whether the program calls `trace_waits!`. `#[main]` asks only for its own tracer, since its
/// wrappers are also in the executable of the crate's unit tests.
pub(crate) static ASKS_FOR_WAITS: AtomicBool = AtomicBool::new(false);

/// This is all that a blocking call costs while no tracer runs.
#[inline(always)]
pub(in crate::record) fn any_watches_threads() -> bool {
    WATCHERS.load(Relaxed) > 0 && any_is_recording()
}

/// Settles `tracing/waits` for a tracer that writes files, so that its journal has the answer.
///
/// A tracer of another thread than the main one may be a test's, whose trace should be the same
/// each time.
pub(crate) fn choose_whether_to_watch(options: &mut Options, is_simulated: bool) {
    let by_default =
        || ASKS_FOR_WAITS.load(Relaxed) || std::thread::current().name() == Some("main");
    let watches =
        scheduler::IS_SUPPORTED && !is_simulated && options.waits.unwrap_or_else(by_default);
    if watches != (options.waits == Some(true)) {
        _ = options.set("tracing/waits", if watches { "yes" } else { "no" });
    }
}

impl Session {
    /// Whether it records when threads don't run.
    #[inline(always)]
    pub fn watches_threads(&self) -> bool {
        self.watches_threads.load(Relaxed)
    }

    /// Whether it also records the waits of any thread, and who ends them.
    pub fn records_waits(&self) -> bool {
        self.records_waits.load(Relaxed)
    }

    /// A rank's waits are those of its MPI calls. Between the calls, it only measures for how long
    /// the threads that make them don't run.
    #[cfg(feature = "__mpi")]
    pub fn watch_as_rank(&self, options: &Options) {
        self.set_watching(false);
        let is_real_time = matches!(self.clock, super::Clock::Real(_));
        let watches = scheduler::IS_SUPPORTED && is_real_time && options.waits != Some(false);
        self.watches_threads.store(watches, Relaxed);
    }

    pub fn set_watching(&self, watches: bool) {
        self.watches_threads.store(watches, Relaxed);
        match (self.records_waits.swap(watches, Relaxed), watches) {
            (false, true) => _ = WATCHERS.fetch_add(1, Relaxed),
            (true, false) => _ = WATCHERS.fetch_sub(1, Relaxed),
            _ => {}
        }
    }
}
