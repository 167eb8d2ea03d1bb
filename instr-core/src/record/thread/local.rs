//! The thread-local variable that holds a thread's state.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::sync::atomic::{Ordering::SeqCst, compiler_fence};

use super::Thread;

thread_local! {
    // It has no destructor, so it costs no check, and still works in those of other thread-locals.
    static THREAD: RefCell<ManuallyDrop<Thread>> =
        const { RefCell::new(ManuallyDrop::new(Thread::new())) };
}

/// Like [`with`](super::with), for the fast path: `work` takes no lock, and changes nothing that
/// `Ready` caches.
#[inline(always)]
pub(in crate::record) fn with_as_is<R>(work: impl FnOnce(&mut Thread) -> R) -> Option<R> {
    // The compiler doesn't inline `try_with` around a large closure, which then loses its constants.
    let thread = THREAD.try_with(std::ptr::from_ref).ok()?;
    // SAFETY: the variable is only freed as this thread ends, which can't be during this call.
    let mut thread = unsafe { &*thread }.try_borrow_mut().ok()?;
    // A signal handler must find the borrow for as long as the work lasts.
    compiler_fence(SeqCst);
    let result = work(&mut thread);
    compiler_fence(SeqCst);
    Some(result)
}
