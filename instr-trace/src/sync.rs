//! Locks that never panic in the traced program, and that a thread knows it holds.
//!
//! A signal handler or an allocator can run while its thread holds a lock. Recording asks
//! [`holds_lock`] first, so that such code never waits for its own thread.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
pub(crate) use std::sync::Mutex;
use std::sync::atomic::{Ordering::SeqCst, compiler_fence};
use std::sync::{MutexGuard, PoisonError, TryLockError};
use std::time::Duration;

thread_local! {
    static HELD: Cell<u32> = const { Cell::new(0) };
}

/// Whether this thread holds a lock of this module, or waits for one.
#[inline(always)]
pub fn holds_lock() -> bool {
    HELD.get() != 0
}

/// Unlocks a mutex when it is dropped.
pub struct Guard<'a, T> {
    // The fields are dropped in this order.
    guard: MutexGuard<'a, T>,
    _counted: Counted,
}

/// One unit of `HELD`.
struct Counted(PhantomData<*const ()>);

impl Counted {
    #[inline]
    fn new() -> Self {
        HELD.set(HELD.get() + 1);
        compiler_fence(SeqCst);
        Self(PhantomData)
    }
}

impl Drop for Counted {
    #[inline]
    fn drop(&mut self) {
        compiler_fence(SeqCst);
        HELD.set(HELD.get() - 1);
    }
}

/// Runs `work`, which is none of the user's code, while the thread records nothing.
pub(crate) fn unrecorded<R>(work: impl FnOnce() -> R) -> R {
    let _counted = Counted::new();
    work()
}

/// Keeps a thread of instr's own out of all traces, up to and including its end.
pub(crate) fn never_record_this_thread() {
    std::mem::forget(Counted::new());
}

/// Locks `mutex`. The thread records nothing until the guard is dropped, and must not run the
/// user's code meanwhile.
pub fn lock<T>(mutex: &Mutex<T>) -> Guard<'_, T> {
    let _counted = Counted::new();
    Guard { guard: mutex.lock().unwrap_or_else(PoisonError::into_inner), _counted }
}

/// Like [`lock`], but gives up after about half a second. It is for signal handlers and forked
/// children, where the holder may never run again.
pub fn lock_or_give_up<T>(mutex: &Mutex<T>) -> Option<Guard<'_, T>> {
    let _counted = Counted::new();
    let guard = retry(|| match mutex.try_lock() {
        Ok(guard) => Some(guard),
        Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => None,
    })?;
    Some(Guard { guard, _counted })
}

/// Calls `attempt` until it succeeds, for about half a second. It is async-signal-safe.
pub fn retry<R>(mut attempt: impl FnMut() -> Option<R>) -> Option<R> {
    (0..100).find_map(|_| {
        attempt().or_else(|| {
            std::thread::sleep(Duration::from_millis(5));
            None
        })
    })
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.guard
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.guard
    }
}
