//! The life of a traced process: it joins the other ranks, records into a journal of its own, and at
//! the end one rank combines all journals, or each writes its part of the tables.

mod clock;
mod join;
mod leave;
mod lifetime;
mod peers;
mod roll_call;
mod together;
mod travel;

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use instr_core::Container;
use instr_core::mpi::Rank;
use instr_trace::recovery::Request;
use instr_trace::sync::{Guard, lock};
use join::{Joined, Launch};
pub use lifetime::{
    close_session, open_session, stand_by, start_in_session, world_finalized, world_initialized,
};
use peers::World;

static JOINED: Mutex<Option<Joined>> = Mutex::new(None);
static RANK: OnceLock<Container<Rank>> = OnceLock::new();
static WORLD: OnceLock<World> = OnceLock::new();
static HAS_CONCURRENT_CALLS: AtomicBool = AtomicBool::new(false);
/// The run whose trace must wait until MPI has ended.
static UNDELIVERED: Mutex<Option<Joined>> = Mutex::new(None);

thread_local! {
    static IS_MAIN_THREAD: Cell<bool> = const { Cell::new(false) };
}

fn joined() -> Guard<'static, Option<Joined>> {
    lock(&JOINED)
}

/// Starts this rank's tracer. MPI has just been initialized.
fn start(world: World, launch: Launch, has_concurrent_calls: bool) {
    let run = Joined::join(world, launch);
    let journals = run.as_ref().and_then(Joined::collected_journals);
    Request::from_environment().inspect(|request| request.leave_rank_note(journals));
    if let Some(run) = run {
        WORLD.get_or_init(|| world);
        IS_MAIN_THREAD.set(true);
        HAS_CONCURRENT_CALLS.store(has_concurrent_calls, Relaxed);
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

/// All ranks of the run. Only a process that has a [`rank`] may call it.
pub fn world() -> &'static World {
    WORLD.get().expect("it is set before the rank")
}

/// Whether several threads may be in MPI at once.
#[inline]
pub fn has_concurrent_calls() -> bool {
    HAS_CONCURRENT_CALLS.load(Relaxed)
}

/// Whether this thread has initialized MPI.
pub fn is_main_thread() -> bool {
    IS_MAIN_THREAD.get()
}

fn is_running() -> bool {
    joined().is_some()
}

/// Hides or shows the states and arrows that begin from now on.
pub fn set_paused(paused: bool) {
    if let Some(tracer) = joined().as_ref().and_then(|run| run.tracer.as_ref()) {
        tracer.set_paused(paused);
    }
}

/// Ends the trace. MPI is about to end.
fn finish() {
    let run = joined().take();
    *lock(&UNDELIVERED) = run.and_then(Joined::leave);
}

/// MPI has ended.
fn after_finalize() {
    let run = lock(&UNDELIVERED).take();
    run.inspect(Joined::deliver_late);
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
