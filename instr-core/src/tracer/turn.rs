//! Lets one thread at a time write a tracer's outputs.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};

use instr_trace::sync::retry;

/// A lock that knows its owner. Plug-ins run while it is held, and may flush or exit: their thread
/// then doesn't wait for itself. Recording never takes it.
#[derive(Default)]
pub(super) struct Turn {
    mutex: Mutex<()>,
    owner: AtomicUsize,
}

pub(super) struct TurnGuard<'a> {
    owner: &'a AtomicUsize,
    _guard: MutexGuard<'a, ()>,
}

impl Turn {
    /// Waits for the turn. `None` if this thread has it already.
    pub fn take(&self) -> Option<TurnGuard<'_>> {
        let lock = || self.mutex.lock().unwrap_or_else(PoisonError::into_inner);
        (!self.is_mine()).then(|| self.own(lock()))
    }

    /// Like `take`, but soon gives up. It is async-signal-safe.
    pub fn take_or_give_up(&self) -> Option<TurnGuard<'_>> {
        let try_lock = || match self.mutex.try_lock() {
            Ok(guard) => Some(guard),
            Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        };
        (!self.is_mine()).then(|| retry(try_lock))?.map(|guard| self.own(guard))
    }

    pub fn is_mine(&self) -> bool {
        self.owner.load(SeqCst) == this_thread()
    }

    fn own<'a>(&'a self, guard: MutexGuard<'a, ()>) -> TurnGuard<'a> {
        self.owner.store(this_thread(), SeqCst);
        TurnGuard { owner: &self.owner, _guard: guard }
    }
}

impl Drop for TurnGuard<'_> {
    fn drop(&mut self) {
        self.owner.store(0, SeqCst);
    }
}

/// A number for the calling thread. `std::thread::current` may allocate.
fn this_thread() -> usize {
    thread_local!(static MARKER: u8 = const { 0 });
    MARKER.with(|marker| std::ptr::from_ref(marker).addr())
}
