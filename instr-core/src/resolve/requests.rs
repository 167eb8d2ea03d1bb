//! A rank's pending requests.

use std::collections::{BTreeMap, BTreeSet};

use super::step::StepId;

#[derive(Default)]
pub(super) struct Requests {
    /// Oldest first, with their ids.
    pending: BTreeMap<StepId, Option<u64>>,
    /// Several may share an id: Open MPI gives one handle to all sends that finish at once.
    by_id: BTreeSet<(u64, StepId)>,
}

impl Requests {
    pub fn len(&self) -> usize {
        self.pending.len()
    }

    pub fn start(&mut self, step: StepId, id: Option<u64>) {
        self.pending.insert(step, id);
        self.by_id.extend(id.map(|id| (id, step)));
    }

    /// The oldest request with this id, or with `None` the oldest of all.
    pub fn find(&self, id: Option<u64>) -> Option<StepId> {
        let Some(id) = id else { return self.pending.keys().next().copied() };
        let &(found, step) = self.by_id.range((id, StepId::FIRST)..).next()?;
        (found == id).then_some(step)
    }

    pub fn take(&mut self, id: Option<u64>) -> Option<StepId> {
        self.remove(self.find(id)?)
    }

    /// The requests with this id, newest first.
    pub fn with_id(&self, id: u64) -> impl Iterator<Item = StepId> {
        self.by_id.range((id, StepId::FIRST)..=(id, StepId::LAST)).rev().map(|&(_, step)| step)
    }

    pub fn remove(&mut self, step: StepId) -> Option<StepId> {
        if let Some(id) = self.pending.remove(&step)? {
            self.by_id.remove(&(id, step));
        }
        Some(step)
    }

    pub fn take_all(&mut self) -> Vec<StepId> {
        std::mem::take(self).pending.into_keys().collect()
    }
}
