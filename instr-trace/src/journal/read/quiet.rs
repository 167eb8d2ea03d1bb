//! The last calls of a thread that has recorded little or nothing since a checkpoint.
//!
//! The other threads' records of that time are gone. So only what the thread did on its own is
//! kept: its events, and the states and waits that it has both begun and ended.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::journal::follow::{Topic, order_of};
use crate::journal::format::checkpoint::Checkpoint;
use crate::journal::format::definition::Outline;
use crate::journal::format::entry_frame::entries_in;
use crate::journal::format::record::StampedRecord;
use crate::journal::{Context, Head, Key, Kind, Nesting, Payload, number_in};
use crate::model::{TypeId, ValueId};

/// Tells a record from the others.
type Identity = (Context, u8, (u64, u64));

fn identity(record: &StampedRecord<'_>) -> Identity {
    (record.context, record.kind as u8, order_of(record.stamp))
}

pub(super) struct LastCalls {
    owners: FxHashMap<ValueId, TypeId>,
    /// The checkpoint's own records.
    kept: FxHashSet<Identity>,
    /// The last of those that a handle has begun, for each container and type.
    last_states: FxHashMap<Topic, Identity>,
}

impl LastCalls {
    pub fn before(checkpoint: &Checkpoint<'_>) -> Self {
        let owners = entries_in(checkpoint.entries).flatten().filter_map(|entry| {
            let Outline::Value { owner, .. } = Outline::of(entry.bytes)? else { return None };
            Some((ValueId(entry.number), owner))
        });
        let (kept, last_states) = Default::default();
        let mut calls = Self { owners: owners.collect(), kept, last_states };
        for record in StampedRecord::all_in(checkpoint.records) {
            calls.kept.insert(identity(&record));
            if let Some(topic @ Topic::States(..)) = calls.topic(&record) {
                calls.last_states.insert(topic, identity(&record));
            }
        }
        calls
    }

    fn topic(&self, record: &StampedRecord<'_>) -> Option<Topic> {
        Topic::of_state(record, |value| self.owners.get(&value).copied())
    }

    /// The part of a thread's `records` that can be shown, apart from the checkpoint's own.
    pub fn among(&self, records: &[StampedRecord<'_>]) -> Vec<u8> {
        let is_shown = self.choose(records);
        let (mut out, mut unmatched) = (Vec::new(), Payload::default());
        unmatched.put_unsigned(Key::Skipped, 1);
        // The wake-ups of these waits are gone, and they must not take those of others.
        let mut not_woken = Payload::default();
        not_woken.put_unsigned(Key::Cancelled, 1);
        for (record, is_shown) in records.iter().zip(is_shown) {
            let is_operation =
                record.kind.is_exit() && record.head.nesting() != Nesting::NoOperation;
            if self.kept.contains(&identity(record)) {
                continue;
            } else if is_shown {
                let more = match record.kind {
                    Kind::EndWait if number_in(record.payload, Key::Skipped).is_none() => {
                        not_woken.bytes()
                    }
                    _ if is_operation => unmatched.bytes(),
                    _ => &[],
                };
                record.append_to(&mut out, more);
            } else if let (Kind::SetState, Some(Topic::States(_, owner, _))) =
                (record.kind, self.topic(record))
                && !self.is_shared(record, records)
            {
                // Another thread has ended this state, but it has ended the earlier ones.
                let (kind, head) =
                    (Kind::ResetState, Head::new(Kind::ResetState, record.head.site(), owner.0));
                StampedRecord { kind, head, payload: &[], ..*record }.append_to(&mut out, &[]);
            }
        }
        out
    }

    /// Whether another thread has since begun a state of the same type that is still open.
    fn is_shared(&self, record: &StampedRecord<'_>, own: &[StampedRecord<'_>]) -> bool {
        let last = self.topic(record).and_then(|topic| self.last_states.get(&topic));
        last.is_some_and(|last| {
            let first = own.partition_point(|it| order_of(it.stamp) < last.2);
            let mut at_that_time =
                own[first..].iter().take_while(|it| order_of(it.stamp) == last.2);
            last.2 > order_of(record.stamp) && !at_that_time.any(|it| identity(it) == *last)
        })
    }

    fn choose(&self, records: &[StampedRecord<'_>]) -> Vec<bool> {
        // The polls of a task may have been on any thread.
        let polls =
            records.iter().filter(|it| matches!(it.kind, Kind::PollBegins | Kind::PollEnds));
        let tasks = FxHashSet::from_iter(polls.map(|it| it.context.task_id));
        let is_in_task = |it: Context| {
            [it.task_id, it.parent].iter().any(|id| id.is_polled() || tasks.contains(id))
        };
        let mut is_shown = Vec::from_iter(records.iter().map(|it| it.kind == Kind::Event));
        let mut open: FxHashMap<Topic, Vec<usize>> = FxHashMap::default();
        for (index, record) in records.iter().enumerate() {
            let is_own = !is_in_task(record.context) && !self.is_shared(record, records);
            let Some(topic) = self.topic(record).filter(|_| is_own) else { continue };
            let open = open.entry(topic).or_default();
            let ended = match record.kind {
                Kind::SetState | Kind::ResetState => std::mem::take(open),
                Kind::PopState | Kind::EndWait => Vec::from_iter(open.pop()),
                kind if kind.is_exit() => {
                    let entry =
                        open.iter().rposition(|&it| records[it].head.site() == record.head.site());
                    Vec::from_iter(entry.map(|it| open.remove(it)))
                }
                _ => Vec::new(),
            };
            match record.kind {
                Kind::Enter | Kind::PushState | Kind::SetState | Kind::BeginWait => {
                    open.push(index)
                }
                _ => is_shown[index] = !ended.is_empty(),
            }
            ended.into_iter().for_each(|began| is_shown[began] = true);
        }
        is_shown
    }
}
