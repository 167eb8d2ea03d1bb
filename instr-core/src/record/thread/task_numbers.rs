//! Gives each task a number, without threads contending for one counter.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const LARGEST_BATCH: u32 = 256;

/// The numbers that a thread has reserved. Batches start small, as many threads have one task.
pub(super) struct TaskNumbers {
    next: u32,
    left: u32,
    batch: u32,
}

impl TaskNumbers {
    pub const NONE: Self = Self { next: 0, left: 0, batch: 1 };

    #[inline(always)]
    pub fn next(&mut self) -> u32 {
        static FIRST_FREE: AtomicU32 = AtomicU32::new(1);
        if self.left == 0 {
            (self.next, self.left) = (FIRST_FREE.fetch_add(self.batch, Relaxed), self.batch);
            self.batch = (2 * self.batch).min(LARGEST_BATCH);
        }
        let number = self.next;
        (self.next, self.left) = (number.wrapping_add(1), self.left - 1);
        number
    }
}
