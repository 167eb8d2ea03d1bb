//! Work of instr's own, which is no part of any trace.

use super::thread;

/// Runs `work` so that neither its waits nor its allocations are recorded.
pub(crate) fn unrecorded<R>(work: impl FnOnce() -> R) -> R {
    let mut work = Some(work);
    let result = thread::with(|_| work.take().map(|work| work())).flatten();
    // A thread that is inside instr already records nothing either.
    result.or_else(|| work.map(|work| work())).expect("it has run in one of the two ways")
}

/// Runs the body of a thread that instr has started.
pub(crate) fn as_own_thread(body: impl FnOnce()) {
    super::census::stop_counting_this_thread();
    unrecorded(body);
}
