//! Takes the place of instr-trace's `sync`.

pub use loom::sync::Mutex;
use loom::sync::MutexGuard;

use crate::{WEAKENED, Weakened};

pub fn lock<T>(mutex: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
    (WEAKENED.get() != Weakened::Lock).then(|| mutex.lock().unwrap())
}
