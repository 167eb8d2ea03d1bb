//! The life of a traced process: it joins the other ranks, records into a journal of its own, and at
//! the end one rank combines all journals.

mod clock;
mod join;
mod leave;
mod library;
mod messages;
mod peers;
mod travel;

use std::ffi::c_int;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use instr_core::Container;
use instr_core::mpi::Rank;
use join::Joined;
pub use library::check_library;

static JOINED: Mutex<Option<Joined>> = Mutex::new(None);
static RANK: OnceLock<Container<Rank>> = OnceLock::new();

fn joined() -> MutexGuard<'static, Option<Joined>> {
    JOINED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts this rank's tracer. MPI has just been initialized.
pub fn start() {
    if let Some(run) = Joined::join() {
        RANK.get_or_init(|| run.container());
        *joined() = Some(run);
        instr_trace::os::at_exit(exit_without_finalize);
    }
}

/// The container of this process's rank, if this copy of the library traces the run. All ranks have
/// one or none has: that of a rank whose tracer could not start records nothing.
#[inline]
pub fn rank() -> Option<&'static Container<Rank>> {
    RANK.get()
}

/// Hides or shows the states and arrows that begin from now on.
pub fn set_paused(paused: bool) {
    if let Some(tracer) = joined().as_ref().and_then(|run| run.tracer.as_ref()) {
        tracer.set_paused(paused);
    }
}

/// Ends the trace, and calls `finalize`, which ends MPI.
pub fn finish(finalize: impl FnOnce() -> c_int) -> c_int {
    let run = joined().take();
    match run {
        Some(run) => run.leave(finalize),
        None => finalize(),
    }
}

/// The process is about to be killed, with all others.
pub fn abort() {
    break_off("aborts the run");
}

extern "C" fn exit_without_finalize() {
    break_off("exits without MPI_Finalize");
}

/// This may run in a signal handler or in a forked child, so it waits for no lock and frees nothing.
fn break_off(what_happens: &str) {
    if let Some(run) = JOINED.try_lock().ok().and_then(|mut run| run.take()) {
        std::mem::ManuallyDrop::new(run).break_off(what_happens);
    }
}
