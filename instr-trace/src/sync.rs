//! Locks that never panic in the traced program.

pub(crate) use std::sync::Mutex;
use std::sync::{MutexGuard, PoisonError};

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
