//! Finds the entry that each exit of an operation belongs to.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::journal::{Nesting, Record};
use crate::model::{ContainerId, SiteId, TaskId};

type Owner = (ContainerId, TaskId);

#[inline]
fn owner_of(record: &Record<'_>) -> Owner {
    (record.context.container, record.context.task_id)
}

/// What a call's entry and its exit agree on.
type Signature = (SiteId, Nesting);

#[inline]
fn signature(record: &Record<'_>) -> Signature {
    (record.head.site(), record.head.nesting())
}

/// The operations that have begun and not ended.
#[derive(Clone)]
pub(super) struct OpenCalls<T> {
    /// The last to begin, which is mostly the next to end.
    latest: Option<(Owner, (Signature, T))>,
    /// The others, innermost last.
    earlier: FxHashMap<Owner, SmallVec<[(Signature, T); 1]>>,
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
        self.latest = Some((owner_of(record), (signature(record), call)));
    }

    /// `None` also for the exit of another call, which follows where a journal lacks records.
    #[inline]
    pub fn end(&mut self, record: &Record<'_>) -> Option<T> {
        let owner = owner_of(record);
        let is_it = |call: &(Signature, T)| call.0 == signature(record);
        if let Some((_, (_, call))) = self.latest.take_if(|(by, call)| *by == owner && is_it(call))
        {
            return Some(call);
        }
        let Entry::Occupied(mut calls) = self.earlier.entry(owner) else { return None };
        calls.get().last().filter(|call| is_it(call))?;
        let call =
            if calls.get().len() == 1 { calls.remove().pop() } else { calls.get_mut().pop() };
        call.map(|(_, call)| call)
    }

    /// Those of the record's container and task, in no order.
    pub fn around(&mut self, record: &Record<'_>) -> impl Iterator<Item = &mut T> {
        let owner = owner_of(record);
        let latest = self.latest.as_mut().filter(|(latest, _)| *latest == owner);
        let earlier = self.earlier.get_mut(&owner).into_iter().flatten();
        earlier.chain(latest.map(|(_, call)| call)).map(|(_, call)| call)
    }

    /// All of them, in no order.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        let earlier = self.earlier.values().flatten();
        earlier.chain(self.latest.as_ref().map(|(_, call)| call)).map(|(_, call)| call)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::journal::{Context, Head, Kind};
    use crate::model::Time;

    fn record(kind: Kind, site: u32, nesting: Nesting) -> Record<'static> {
        let head = Head::new(kind, SiteId(site), 0).with_nesting(nesting);
        Record { kind, head, time: Time::ZERO, context: Context::default(), payload: &[] }
    }

    #[test]
    fn an_exit_ends_only_the_entry_of_its_own_call() {
        let mut open = OpenCalls::new();
        open.begin(&record(Kind::Enter, 1, Nesting::InsideOther), "inner");
        assert_eq!(open.end(&record(Kind::Exit, 1, Nesting::Outermost)), None);
        assert_eq!(open.end(&record(Kind::Exit, 2, Nesting::InsideOther)), None);
        assert_eq!(open.end(&record(Kind::Exit, 1, Nesting::InsideOther)), Some("inner"));
    }
}
