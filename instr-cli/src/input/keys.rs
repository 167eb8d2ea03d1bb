//! Finds link keys that are used twice, which `pj_dump` refuses.

use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::FxHashSet;

/// As many hashes as fit in a table of 36 MB.
const CAPACITY: usize = 3_500_000;

/// The hashes of the first keys of a trace.
#[derive(Default)]
pub struct UsedKeys(FxHashSet<u64>);

impl UsedKeys {
    /// Notes a use of `key`, and tells whether an earlier one is remembered.
    pub fn repeats(&mut self, key: impl Hash) -> bool {
        let mut hasher = DefaultHasher::new();
        key.hash(&mut hasher);
        let hash = hasher.finish();
        if self.is_full() { self.0.contains(&hash) } else { !self.0.insert(hash) }
    }

    /// Whether it has stopped remembering.
    pub fn is_full(&self) -> bool {
        self.0.len() >= CAPACITY
    }
}
