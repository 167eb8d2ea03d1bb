//! What is open after the records so far: states, waits, links, containers and variables.
//!
//! Each thing is kept as the records that began it. A reader needs nothing else to carry on from
//! there: to it, they are a short trace with the same end as the whole one.

use super::slow::SlowStates;
use super::table::{ItemId, Table};
use super::topic::Topic;
use crate::journal::format::definition::Outline;
use crate::journal::format::entry::Tag;
use crate::journal::format::entry_frame::entries_in;
use crate::journal::format::record::StampedRecord;
use crate::journal::{Head, Key, Kind, Nesting, Payload, Stamp, fields_in, number_in};
use crate::model::{ContainerId, TypeId, ValueId};

pub(super) struct Open {
    pub table: Table,
    /// The size of the journal, of which a checkpoint may take only a part.
    pub journal_bytes: usize,
    /// The room for items in a checkpoint that doesn't make the journal grow.
    pub checkpoint_bytes: usize,
    /// How many items were dropped to keep within the budget.
    pub forgotten: u64,
    pub slow: SlowStates,
    /// Room for the fields of one record.
    pub scratch: Vec<u8>,
}

impl Open {
    /// Takes entries of the catalog.
    pub fn define(&mut self, entries: &[u8]) {
        for entry in entries_in(entries).flatten() {
            let note = match Outline::of(entry.bytes) {
                Some(Outline::Value { owner, name, short_name }) => {
                    self.slow.define(ValueId(entry.number), [Some(name), short_name]);
                    owner.0.into()
                }
                Some(Outline::Site { function, operation }) => Self::site_note(function, operation),
                _ => 0,
            };
            // Only the last flush counts.
            let number = if entry.bytes[0] == Tag::End as u8 { 0 } else { entry.number };
            let topic = Topic::Entry(entry.bytes[0], number);
            self.table.remove_all(topic);
            let item = (topic, ContainerId::ROOT, note);
            self.table.add(item, entry.framed.len(), |it| it.extend_from_slice(entry.framed));
            self.sweep_if_due();
        }
    }

    fn owner(&self, value: ValueId) -> Option<TypeId> {
        let definition = self.table.newest(Topic::of_entry(Tag::Value, value.0))?;
        Some(TypeId(self.table[definition].note as u32))
    }

    /// The head of the record that an item of a state was made from.
    pub fn head(&self, id: ItemId) -> Head {
        Head(self.table[id].note)
    }

    fn keep(&mut self, topic: Topic, record: &StampedRecord<'_>) {
        self.table.add_record(topic, Self::note_of(record.head), record);
    }

    /// Takes the next record in time order.
    pub fn see(&mut self, record: &StampedRecord<'_>) {
        let container = record.context.container;
        if record.kind.is_about_waits() {
            self.follow_wakeups(record);
        }
        if let Some(topic) = Topic::of_state(record, |value| self.owner(value)) {
            self.state(topic, record);
            return self.sweep_if_due();
        }
        match record.kind {
            Kind::Create => self.replace(Topic::Creation(container), record),
            Kind::Destroy => self.replace(Topic::Destruction(container), record),
            Kind::Migrate => self.replace(Topic::Migration(container), record),
            Kind::SetVariable | Kind::AddVariable | Kind::SubVariable => self.variable(record),
            Kind::StartLink | Kind::EndLink => self.link(record),
            Kind::PollBegins | Kind::PollEnds => self.poll(record),
            Kind::Work => match fields_in(record.payload).next().map(|field| field.key) {
                Some(Key::RunBegins) => self.keep(Topic::Runs(container), record),
                Some(Key::RunEnds) => {
                    _ = self.table.newest(Topic::Runs(container)).map(|it| self.table.remove(it));
                }
                _ => {}
            },
            _ => {}
        }
        self.sweep_if_due();
    }

    #[inline(always)]
    fn sweep_if_due(&mut self) {
        if self.table.needs_compaction() {
            self.sweep();
        }
    }

    fn replace(&mut self, topic: Topic, record: &StampedRecord<'_>) {
        self.table.remove_all(topic);
        self.keep(topic, record);
    }

    #[inline(always)]
    fn state(&mut self, topic: Topic, record: &StampedRecord<'_>) {
        match record.kind {
            Kind::Enter if record.head.nesting() != Nesting::NoOperation => {
                self.supersede_annotated_operation(topic, record);
                self.keep(topic, record);
            }
            Kind::Enter | Kind::PushState | Kind::BeginWait => self.keep(topic, record),
            Kind::SetState | Kind::ResetState => {
                while let Some(id) = self.table.newest(topic) {
                    self.end(id, record.stamp);
                }
                if record.kind == Kind::SetState {
                    self.keep(topic, record);
                }
            }
            Kind::PopState | Kind::EndWait => {
                let ended = match topic {
                    Topic::States(.., Some(_)) => self.table.oldest(topic),
                    _ => self.table.newest(topic),
                };
                ended.into_iter().for_each(|id| self.end(id, record.stamp));
            }
            _ => self.exit(topic, record),
        }
    }

    #[inline(always)]
    fn end(&mut self, id: ItemId, now: Stamp) {
        let value = self.head(id).value();
        if self.slow.watches(value)
            && let Some(began) = self.table.records(id).next()
        {
            self.slow.see_state(value, [began.stamp, now]);
        }
        self.table.remove(id);
    }

    fn exit(&mut self, calls: Topic, exit: &StampedRecord<'_>) {
        let is_call = |id: &ItemId| self.head(*id).is(Kind::Enter);
        let is_it = |id: &ItemId| is_call(id) && self.head(*id).site() == exit.head.site();
        let Some(entry) = self.table.all(calls).find(is_it) else { return };
        let is_last = !self.table.all(calls).any(|id| id != entry && is_call(&id));
        self.end(entry, exit.stamp);
        if is_last {
            self.table.remove_all(calls);
        }
        if exit.head.nesting() != Nesting::NoOperation {
            self.end_operation(entry, exit);
        }
    }

    /// A poll is kept while it goes on, and while a call that began in it is open.
    fn poll(&mut self, record: &StampedRecord<'_>) {
        let calls = Topic::Calls(record.context.task_id, None);
        let Some(last) = self.table.newest(calls) else { return };
        if record.kind == Kind::PollBegins {
            return self.keep(calls, record);
        }
        if self.head(last).is(Kind::PollBegins) {
            return self.table.remove(last);
        }
        // A call has begun in this poll, and those of earlier polls may have ended.
        let is_empty = |&(end, begin): &(ItemId, ItemId)| {
            self.head(end).is(Kind::PollEnds) && self.head(begin).is(Kind::PollBegins)
        };
        let empty = self.table.all(calls).zip(self.table.all(calls).skip(1)).find(is_empty);
        empty.into_iter().flat_map(<[_; 2]>::from).for_each(|id| self.table.remove(id));
        self.keep(calls, record);
    }

    /// A variable is kept as its last setting, and one change that is the sum of the later ones.
    fn variable(&mut self, record: &StampedRecord<'_>) {
        let amount_of =
            |it: &StampedRecord<'_>| fields_in(it.payload).find_map(|it| it.value.float());
        let Some(amount) = amount_of(record).filter(|it| it.is_finite()) else { return };
        let topic = Topic::Variable(record.context.container, record.head.type_id());
        if record.kind == Kind::SetVariable {
            return self.replace(topic, record);
        }
        let mut sum = if record.kind == Kind::AddVariable { amount } else { -amount };
        let mut stamp = record.stamp;
        let earlier = self.table.newest(topic).filter(|&id| self.head(id).is(Kind::AddVariable));
        if let Some(id) = earlier {
            for change in self.table.records(id) {
                sum += amount_of(&change).unwrap_or_default();
                // Changes that commute may come in any order.
                stamp = std::cmp::max_by_key(change.stamp, stamp, |&it| super::order_of(it));
            }
            self.table.remove(id);
        }
        let (kind, payload) = (Kind::AddVariable, Payload::of_amount(sum));
        let head = record.head.with_kind(kind);
        self.keep(topic, &StampedRecord { kind, head, stamp, payload: payload.bytes(), ..*record });
    }

    fn link(&mut self, record: &StampedRecord<'_>) {
        let Some(kind) = self.owner(record.head.value()) else { return };
        let key = number_in(record.payload, Key::LinkKey).unwrap_or_default();
        let is_end = record.kind == Kind::EndLink;
        match self.table.oldest(Topic::Link { kind, key, is_end: !is_end }) {
            Some(other) => self.table.remove(other),
            None => self.keep(Topic::Link { kind, key, is_end }, record),
        }
    }
}
