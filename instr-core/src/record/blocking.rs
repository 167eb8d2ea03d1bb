//! What the wrappers of the C library's blocking functions tell the recorder.
//!
//! These functions leave `errno` alone, and do nothing on a thread that is inside instr.

use std::cell::Cell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use instr_trace::journal::{WaitObject, WaitOutcome};
use instr_trace::os::counter::TickSource;
use instr_trace::os::scheduler::keep_errno;

use super::containers::rows;
use super::session::any_watches_threads;
use super::thread::{self, OpenWait, Spawn};
use crate::built_in::WaitState;

thread_local! {
    /// Once its function has returned, a thread may have lost its name, which a row needs.
    static HAS_RETURNED: Cell<bool> = const { Cell::new(false) };
}

/// Records `call` as a wait.
///
/// The thread may be cancelled in `call`. So this has no value with a destructor, and the functions
/// that have one are never inlined into a wrapper.
#[inline]
pub(crate) fn wait<R: Copy>(
    (state, object): (WaitState, Option<WaitObject>),
    call: impl FnOnce() -> R + Copy,
    outcome: impl FnOnce(R) -> WaitOutcome + Copy,
) -> R {
    let open = if any_watches_threads() { begin_wait(state, object) } else { None };
    let result = call();
    if let Some(open) = open {
        end_wait(open, outcome(result));
    }
    result
}

#[inline(never)]
fn begin_wait(state: WaitState, object: Option<WaitObject>) -> Option<OpenWait> {
    let may_get_row = !HAS_RETURNED.get();
    keep_errno(|| thread::with(|thread| thread.begin_wait(state, object, may_get_row)))?
}

#[inline(never)]
fn end_wait(open: OpenWait, outcome: WaitOutcome) {
    // In a child that a signal handler has forked, there is nothing to write to.
    if any_watches_threads() {
        keep_errno(|| thread::with(|thread| thread.end_wait(open, outcome)));
    }
}

/// Counts `call`, in which the thread gives its core away, as waiting.
pub(crate) fn yielding<R>(call: impl FnOnce() -> R) -> R {
    let began = any_watches_threads().then(|| TickSource::best().ticks());
    let result = call();
    began.inspect(|&began| _ = thread::with_as_is(|thread| thread.note_yield(began)));
    result
}

/// To be called by the thread that is about to end its tracer.
pub(crate) fn end_tracer() {
    if any_watches_threads() {
        thread::with(thread::Thread::measure_at_end);
    }
}

/// To be called before the wake-up itself, after which the trace may end at once.
#[inline(never)]
pub(crate) fn wake(object: WaitObject, count: u32) {
    if any_watches_threads() {
        let may_get_row = !HAS_RETURNED.get();
        keep_errno(|| thread::with(|thread| thread.wake(object, count, may_get_row)));
    }
}

/// What a thread is told by the one that starts it.
#[derive(Clone, Copy)]
pub(crate) struct SpawnRequest(Option<(WaitObject, u64)>);

impl SpawnRequest {
    /// Records that the calling thread starts another.
    pub fn new() -> Self {
        // They are odd, and so differ from the addresses that stand for the ends of threads.
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(any_watches_threads().then(|| {
            let object = WaitObject::Thread(NEXT.fetch_add(2, Relaxed));
            let requested = TickSource::best().ticks();
            wake(object, 1);
            (object, requested)
        }))
    }

    /// To be called first on the new thread.
    #[inline(never)]
    pub fn begin_thread(self) {
        rows::set_named(false);
        if let Some((object, requested)) = self.0 {
            let spawn = Spawn { object, requested, started: TickSource::best().ticks() };
            thread::with(|thread| thread.note_spawn(spawn));
        }
    }
}

/// To be called when the function of the thread `id` has returned.
#[inline(never)]
pub(crate) fn end_thread(id: u64) {
    super::census::stop_counting_this_thread();
    wake(WaitObject::Thread(id), 1);
    HAS_RETURNED.set(true);
}

/// To be called when the calling thread gives itself a name.
pub(crate) fn name_thread() {
    rows::set_named(true);
}
