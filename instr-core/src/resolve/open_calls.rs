//! Finds the entry that each exit of an operation belongs to.

use rustc_hash::FxHashMap;

use crate::journal::Record;
use crate::model::{ContainerId, Strand};

/// The operations that have begun and not ended, by container and strand, innermost last.
pub(super) struct OpenCalls<T>(FxHashMap<(ContainerId, Strand), Vec<T>>);

impl<T> OpenCalls<T> {
    pub fn new() -> Self {
        Self(FxHashMap::default())
    }

    pub fn begin(&mut self, record: &Record<'_>, call: T) {
        self.0.entry((record.context.container, record.context.strand)).or_default().push(call);
    }

    pub fn end(&mut self, record: &Record<'_>) -> Option<T> {
        let key = (record.context.container, record.context.strand);
        let calls = self.0.get_mut(&key)?;
        let call = calls.pop();
        if calls.is_empty() {
            self.0.remove(&key);
        }
        call
    }

    /// Those that never ended, in no order.
    pub fn into_unfinished(self) -> impl Iterator<Item = T> {
        self.0.into_values().flatten()
    }
}
