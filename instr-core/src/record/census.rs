//! Counts the threads of the process, so that a trace can tell when all of them are blocked.
//!
//! A thread that has recorded nothing has no row, but may be the one that wakes the others.

use std::cell::Cell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

use instr_trace::journal::{Key, Payload, WaitObject, WaitRecord};
use instr_trace::os::process::thread_id;

/// It is too high after a `pthread_exit` or a `fork`, which can only hide a deadlock.
static THREADS: AtomicU64 = AtomicU64::new(1);

thread_local! {
    /// Whether the thread's next wait on a futex can end without a wake-up from this process.
    static MAY_END_BY_ITSELF: Cell<bool> = const { Cell::new(false) };
    static IS_COUNTED: Cell<bool> = const { Cell::new(true) };
}

/// To be called before a thread is started, and with `false` if that has failed.
#[allow(dead_code, reason = "only some systems have the wrappers that call it")]
pub(crate) fn count_new_thread(is_started: bool) {
    THREADS.fetch_add(if is_started { 1 } else { u64::MAX }, SeqCst);
}

/// To be called by a thread that ends, or that will never wake one of the program's.
pub(crate) fn stop_counting_this_thread() {
    if IS_COUNTED.replace(false) {
        _ = THREADS.fetch_update(SeqCst, SeqCst, |count| Some(count.saturating_sub(1).max(1)));
    }
}

/// To be called before each wait on a futex.
#[allow(dead_code, reason = "only some systems have the wrappers that call it")]
#[inline]
pub(crate) fn note_futex_wait(may_end_by_itself: bool) {
    MAY_END_BY_ITSELF.set(may_end_by_itself);
}

/// Adds the number of threads to a wait that has no timeout, and to the start or end of a thread.
#[inline]
pub(super) fn add_fields(record: WaitRecord, payload: &mut Payload) {
    match record {
        WaitRecord::Begin { object: Some(WaitObject::Address(_)), .. }
            if MAY_END_BY_ITSELF.get() => {}
        // The numbers that stand for the starts of threads are odd.
        WaitRecord::Begin { object: Some(WaitObject::Thread(number)), .. } if number % 2 == 1 => {
            payload.put_unsigned(Key::OwnThread, thread_id());
        }
        WaitRecord::Begin {
            object: Some(WaitObject::Address(_) | WaitObject::Thread(_)), ..
        } => {
            payload.put_unsigned(Key::Threads, THREADS.load(SeqCst));
            payload.put_unsigned(Key::OwnThread, thread_id());
        }
        WaitRecord::Wake { object: WaitObject::Thread(_), .. } => {
            payload.put_unsigned(Key::Threads, THREADS.load(SeqCst));
        }
        _ => {}
    }
}
