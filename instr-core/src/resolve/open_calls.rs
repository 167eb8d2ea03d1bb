//! Finds the entry that each exit of an operation belongs to.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::journal::Record;
use crate::model::{ContainerId, Strand};

type Owner = (ContainerId, Strand);

/// The operations that have begun and not ended.
pub(super) struct OpenCalls<T> {
    /// The last to begin, which is mostly the next to end.
    latest: Option<(Owner, T)>,
    /// The others, innermost last.
    earlier: FxHashMap<Owner, SmallVec<[T; 1]>>,
}

impl<T> OpenCalls<T> {
    pub fn new() -> Self {
        Self { latest: None, earlier: FxHashMap::default() }
    }

    #[inline]
    pub fn begin(&mut self, record: &Record<'_>, call: T) {
        if let Some((owner, earlier)) = self.latest.take() {
            self.earlier.entry(owner).or_default().push(earlier);
        }
        self.latest = Some(((record.context.container, record.context.strand), call));
    }

    #[inline]
    pub fn end(&mut self, record: &Record<'_>) -> Option<T> {
        let owner = (record.context.container, record.context.strand);
        if let Some((_, call)) = self.latest.take_if(|(latest, _)| *latest == owner) {
            return Some(call);
        }
        let Entry::Occupied(mut calls) = self.earlier.entry(owner) else { return None };
        if calls.get().len() == 1 { calls.remove().pop() } else { calls.get_mut().pop() }
    }

    /// Those of the record's container and strand, in no order.
    pub fn around(&mut self, record: &Record<'_>) -> impl Iterator<Item = &mut T> {
        let owner = (record.context.container, record.context.strand);
        let latest = self.latest.as_mut().filter(|(latest, _)| *latest == owner);
        self.earlier.get_mut(&owner).into_iter().flatten().chain(latest.map(|(_, call)| call))
    }

    /// Those that never ended, in no order.
    pub fn into_unfinished(self) -> impl Iterator<Item = T> {
        self.earlier.into_values().flatten().chain(self.latest.map(|(_, call)| call))
    }
}
