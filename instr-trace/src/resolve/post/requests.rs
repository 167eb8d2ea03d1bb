//! A rank's pending requests.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::Time;
use crate::resolve::step::StepId;

/// A request's id, when the call that started it returned, and its step.
type Named = (u64, Time, StepId);

#[derive(Clone, Default)]
pub(super) struct Requests {
    /// Oldest first.
    pending: BTreeMap<StepId, Option<Named>>,
    /// Several may share an id: Open MPI gives one handle to all sends that finish at once.
    by_id: BTreeSet<Named>,
}

impl Requests {
    pub fn len(&self) -> usize {
        self.pending.len()
    }

    pub fn start(&mut self, step: StepId, id: Option<u64>, since: Time) {
        let named = id.map(|id| (id, since, step));
        self.pending.insert(step, named);
        self.by_id.extend(named);
    }

    /// The oldest request with this id, or with `None` the oldest of all.
    pub fn find(&self, id: Option<u64>) -> Option<StepId> {
        let Some(id) = id else { return self.pending.keys().next().copied() };
        let &(found, _, step) = self.by_id.range((id, Time::ZERO, StepId::FIRST)..).next()?;
        (found == id).then_some(step)
    }

    pub fn take(&mut self, id: Option<u64>) -> Option<StepId> {
        self.remove(self.find(id)?)
    }

    /// The request that had a real `handle` when a call `began`. MPI may give the handle to another
    /// thread before that call has returned.
    pub fn take_by_handle(&mut self, handle: u64, began: Time) -> Option<StepId> {
        let before = (handle, Time::ZERO, StepId::FIRST)..=(handle, began, StepId::LAST);
        let newest = self.by_id.range(before).next_back().map(|&(.., step)| step);
        // The clocks of two cores may differ by a few ticks.
        self.remove(newest.or_else(|| self.find(Some(handle)))?)
    }

    fn remove(&mut self, step: StepId) -> Option<StepId> {
        if let Some(named) = self.pending.remove(&step)? {
            self.by_id.remove(&named);
        }
        Some(step)
    }

    pub fn all(&self) -> impl Iterator<Item = StepId> {
        self.pending.keys().copied()
    }

    pub fn take_all(&mut self) -> Vec<StepId> {
        std::mem::take(self).pending.into_keys().collect()
    }
}
