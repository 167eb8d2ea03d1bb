//! Finds the entry that each exit of an operation belongs to.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::journal::{Nesting, Record};
use crate::model::{ContainerId, IdVec, SiteId, TaskId};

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

type Call<T> = (Signature, T);

/// The operations that have begun and not ended.
#[derive(Clone)]
pub(super) struct OpenCalls<T> {
    /// The last to begin, which is mostly the next to end.
    latest: Option<(Owner, Call<T>)>,
    /// For each container, the outermost call of one of its tasks.
    outermost: IdVec<ContainerId, Option<(TaskId, Call<T>)>>,
    /// The others, innermost last.
    others: FxHashMap<Owner, SmallVec<[Call<T>; 1]>>,
}

impl<T> OpenCalls<T> {
    pub fn new() -> Self {
        Self { latest: None, outermost: IdVec::default(), others: FxHashMap::default() }
    }

    #[inline]
    pub fn begin(&mut self, record: &Record<'_>, call: T) {
        if let Some((owner, earlier)) = self.latest.take() {
            match self.outermost.grow_to(owner.0) {
                free @ None if !self.others.contains_key(&owner) => {
                    *free = Some((owner.1, earlier))
                }
                _ => self.others.entry(owner).or_default().push(earlier),
            }
        }
        self.latest = Some((owner_of(record), (signature(record), call)));
    }

    /// `None` also for the exit of another call, which follows where a journal lacks records.
    #[inline]
    pub fn end(&mut self, record: &Record<'_>) -> Option<T> {
        let owner = owner_of(record);
        let is_it = |call: &Call<T>| call.0 == signature(record);
        if let Some((_, (_, call))) = self.latest.take_if(|(by, call)| *by == owner && is_it(call))
        {
            return Some(call);
        }
        if !self.others.is_empty()
            && let Entry::Occupied(mut calls) = self.others.entry(owner)
        {
            calls.get().last().filter(|call| is_it(call))?;
            let call =
                if calls.get().len() == 1 { calls.remove().pop() } else { calls.get_mut().pop() };
            return call.map(|(_, call)| call);
        }
        let outermost = self.outermost.get_mut(owner.0)?;
        outermost.take_if(|(by, call)| *by == owner.1 && is_it(call)).map(|(_, (_, call))| call)
    }

    /// The open calls of the record's container and task, in no order.
    #[inline]
    pub fn around(&mut self, record: &Record<'_>) -> impl Iterator<Item = &mut T> {
        let owner = owner_of(record);
        let latest = self.latest.as_mut().filter(|it| it.0 == owner).map(|it| &mut it.1);
        let outermost = self.outermost.get_mut(owner.0).and_then(Option::as_mut);
        let outermost = outermost.filter(|it| it.0 == owner.1).map(|it| &mut it.1);
        let others = self.others.get_mut(&owner).into_iter().flatten();
        outermost.into_iter().chain(others).chain(latest).map(|(_, call)| call)
    }

    /// All of them, in no order.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        let outermost = self.outermost.iter().filter_map(|(_, call)| Some(&call.as_ref()?.1));
        let earlier = outermost.chain(self.others.values().flatten());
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
