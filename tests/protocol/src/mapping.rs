//! Takes the place of instr-core's `os/mapping.rs`. Loom sees every access to a word, and an index
//! beyond the mapping panics.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::atomic::Ordering;

use loom::cell::UnsafeCell;
use loom::sync::atomic::AtomicU64;

use crate::{WEAKENED, Weakened};

const WORDS: usize = 6;

pub struct Mapping(Box<Memory>);

struct Memory {
    first: Mark,
    /// The words after the first.
    rest: [UnsafeCell<[u8; 8]>; WORDS - 1],
}

#[derive(Clone, Copy)]
pub struct Words(*const Memory);

pub struct Mark(AtomicU64);

impl Mapping {
    pub fn new() -> Self {
        let rest = std::array::from_fn(|_| UnsafeCell::new([0; 8]));
        Self(Box::new(Memory { first: Mark(AtomicU64::new(0)), rest }))
    }

    pub fn len(&self) -> usize {
        WORDS
    }

    pub fn words(&self) -> Words {
        Words(&raw const *self.0)
    }
}

// SAFETY: loom runs its threads one at a time, and panics before an access that would race.
unsafe impl Send for Words {}
// SAFETY: likewise.
unsafe impl Sync for Mapping {}

impl Words {
    fn memory(&self) -> &Memory {
        // SAFETY: the callers keep the mapping alive, as they must for the real one.
        unsafe { &*self.0 }
    }

    pub unsafe fn first(&self) -> &Mark {
        &self.memory().first
    }

    pub unsafe fn write(self, index: usize, word: u64) {
        // SAFETY: loom has checked that no other access is concurrent.
        self.memory().rest[index - 1].with_mut(|place| unsafe { *place = word.to_le_bytes() });
    }

    pub unsafe fn write_bytes(self, index: usize, bytes: &[u8]) {
        for (index, bytes) in (index..).zip(bytes.chunks(8)) {
            let mut word = [0; 8];
            word[..bytes.len()].copy_from_slice(bytes);
            // SAFETY: as above.
            unsafe { self.write(index, u64::from_le_bytes(word)) };
        }
    }

    pub unsafe fn read<R>(self, range: Range<usize>, work: impl FnOnce(&[u8]) -> R) -> R {
        // SAFETY: as above.
        let word = |index: usize| self.memory().rest[index - 1].with(|place| unsafe { *place });
        work(&range.flat_map(word).collect::<Vec<u8>>())
    }
}

impl Mark {
    pub fn load(&self, ordering: Ordering) -> u64 {
        self.0.load(unless(Weakened::Load, ordering))
    }

    pub fn store(&self, mark: u64, ordering: Ordering) {
        self.0.store(mark, unless(Weakened::Store, ordering));
    }
}

fn unless(weakened: Weakened, ordering: Ordering) -> Ordering {
    if WEAKENED.get() == weakened { Ordering::Relaxed } else { ordering }
}
