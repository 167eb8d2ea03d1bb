//! Tells the test how far each thread got, in a mapped file that outlives the process.
#![allow(unsafe_code)]

use std::fs::File;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use crate::THREADS;

/// For each thread, twice the turns that it has ended, plus one while it is in a turn.
pub struct Progress(&'static [AtomicU64; THREADS]);

impl Progress {
    /// Creates the file `progress`.
    pub fn create() -> Self {
        let file = File::create_new("progress").unwrap();
        file.set_len(8 * THREADS as u64).unwrap();
        let mapping = Box::leak(Box::new(memmap2::MmapRaw::map_raw(&file).unwrap()));
        // SAFETY: the mapping is aligned, long enough and never unmapped, and only accessed so.
        Self(unsafe { &*mapping.as_mut_ptr().cast() })
    }

    pub fn around(&self, thread: usize, turn: impl FnOnce()) {
        self.0[thread].fetch_add(1, SeqCst);
        turn();
        self.0[thread].fetch_add(1, SeqCst);
    }

    pub fn turns(&self) -> u64 {
        self.0.iter().map(|count| count.load(SeqCst) / 2).sum()
    }
}
