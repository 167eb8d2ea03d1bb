//! What later operations need of the earlier ones: the pending requests, and how many calls there
//! were on each channel.
//!
//! The n-th send on a channel pairs with the n-th receive, and the n-th collective on a communicator
//! is the same for all members. So a rank needs to know nothing of the others, whose journals may be
//! those of other processes. A call counts once it has returned, by the rules of `resolve/post`.

use super::arguments::{Arguments, Number, direction_of};
use super::open::Open;
use super::table::ItemId;
use super::topic::{Channel, Direction, Topic};
use crate::journal::format::entry::Tag;
use crate::journal::format::record::StampedRecord;
use crate::journal::{Head, Key, Kind, Nesting, Payload, Value, fields_in};
use crate::model::{Behavior, Completes, ContainerId, Operation, SiteDef, SiteId};

/// In the note of a call site, beside the index of its operation.
const IS_REAL: u64 = 1 << 32;
/// The length of a head's fields is stored anew with each copy. So in the note of an open call,
/// one bit of it is free to say that a real MPI call has superseded the call.
const SUPERSEDED: u64 = 1 << 15;

/// What the call that ends a request says about it.
#[derive(Clone, Copy, Default)]
struct Status {
    src: Option<Number>,
    tag: Option<Number>,
    message_id: Option<u64>,
    is_cancelled: bool,
}

impl Open {
    /// What is kept of a call site.
    pub(super) fn site_note(function: &str, operation: &str) -> u64 {
        let index = Operation::all().iter().position(|known| known.name == operation);
        index.map_or(0, |index| index as u64 + 1)
            | if function.starts_with(SiteDef::REAL_MPI) { IS_REAL } else { 0 }
    }

    /// The operation of a call site, and whether it is a function of a real MPI.
    fn operation_at(&self, site: SiteId) -> (Option<&'static Operation>, bool) {
        let definition = self.table.newest(Topic::of_entry(Tag::Site, site.0.wrapping_sub(1)));
        let note = definition.map_or(0, |id| self.table[id].note);
        (Operation::all().get((note as u32 as usize).wrapping_sub(1)), note & IS_REAL != 0)
    }

    /// An annotated operation around a real one is only a state.
    pub(super) fn supersede_annotated_operation(
        &mut self,
        calls: Topic,
        entry: &StampedRecord<'_>,
    ) {
        let is_annotated = |id: &ItemId| {
            let head = self.head(*id);
            head.nesting() != Nesting::NoOperation
                && head.0 & SUPERSEDED == 0
                && !self.operation_at(head.site()).1
        };
        let outer = self.table.all(calls).take(8).find(is_annotated);
        if let Some(outer) = outer.filter(|_| self.operation_at(entry.head.site()).1) {
            self.table[outer].note |= SUPERSEDED;
        }
    }

    /// Whether an item is an open call that `supersede_annotated_operation` has marked.
    pub(super) fn is_superseded(&self, id: ItemId) -> bool {
        matches!(self.table[id].topic, Topic::Calls(..)) && self.table[id].note & SUPERSEDED != 0
    }

    /// The note of an open call, with room for the mark of a superseded one.
    pub(super) fn note_of(head: Head) -> u64 {
        head.0 & !SUPERSEDED
    }

    /// Takes the exit of an operation. The item of its entry is removed already.
    pub(super) fn end_operation(&mut self, entry: ItemId, exit: &StampedRecord<'_>) {
        let (Some(operation), is_real) = self.operation_at(exit.head.site()) else { return };
        let (rank, behavior) = (exit.context.container, operation.behavior);
        let mut arguments = self.arguments_of(entry);
        arguments.read(exit.payload);
        let is_inner = exit.head.nesting() != Nesting::Outermost;
        let makes_communicator =
            matches!(behavior, Behavior::NewCommunicator | Behavior::SplitCommunicator);
        let succeeded =
            exit.kind == Kind::Exit || exit.kind == Kind::ExitEmpty && makes_communicator;
        if !succeeded || arguments.is_void || self.is_superseded(entry) {
            return;
        }
        let mut probe = None;
        match (behavior, arguments.message) {
            (Behavior::Wait(completes) | Behavior::Test(completes), _) => {
                return self.complete((entry, exit), completes, (is_real, arguments));
            }
            (Behavior::FreeRequest, _) => {
                return self.complete((entry, exit), Completes::Oldest, (is_real, arguments));
            }
            (Behavior::Cancel, _) => {
                let request = self.find_request((rank, is_inner), arguments.request, false);
                let cancelled = Status { is_cancelled: true, ..Status::default() };
                return request.into_iter().for_each(|it| self.settle(it, cancelled));
            }
            (Behavior::Probe { .. }, Some(message)) => {
                let item = (Topic::Probe(rank, message), 0);
                return self.table.add_joined(item, [Some(entry), None], (exit, &[]));
            }
            (Behavior::Recv, Some(message)) => {
                probe = self.table.newest(Topic::Probe(rank, message));
                if let Some(probe) = probe {
                    let Arguments { communicator, src, tag, .. } = self.arguments_of(probe);
                    arguments = Arguments { communicator, src, tag, ..arguments };
                    self.table.remove(probe);
                }
            }
            _ => {}
        }
        let direction = direction_of(behavior);
        let channel = direction.and_then(|it| arguments.channel(it, is_inner));
        if behavior == Behavior::Sendrecv {
            arguments.channel(Direction::Receive, is_inner).map(|it| self.count(rank, it, 1));
        }
        if operation.nonblocking {
            // The channel of a wildcard, like the id of a message, may only be told at the end.
            let counted = channel.filter(|it| !it.is_wildcard() && arguments.message_id.is_none());
            let mut ordinal = Payload::default();
            counted.inspect(|&it| ordinal.put_unsigned(Key::Ordinal, self.count(rank, it, 1)));
            let topic = Topic::Requests { rank, is_inner, id: arguments.request };
            self.table.add_joined((topic, 0), [probe, Some(entry)], (exit, ordinal.bytes()));
        } else if let Some(direction) = direction {
            self.count_call(rank, (direction, is_inner), &arguments);
        }
    }

    fn count_call(
        &mut self,
        rank: ContainerId,
        (direction, is_inner): (Direction, bool),
        call: &Arguments,
    ) {
        let Some(id) = call.message_id else {
            call.channel(direction, is_inner).map(|it| self.count(rank, it, 1));
            return;
        };
        // The two ends of a message that has an id cancel each other.
        let (communicator, is_send) = (call.communicator, direction == Direction::Send);
        if let Some(other) =
            self.table.oldest(Topic::Message { communicator, id, is_send: !is_send })
        {
            return self.table.remove(other);
        }
        let peer = if is_send { call.dst } else { call.src }.and_then(Number::exactly);
        let peer = peer.and_then(|peer| peer.try_into().ok());
        let channel = Channel { direction, is_inner, communicator, peer, tag: None };
        let item = (Topic::Message { communicator, id, is_send }, rank, 0);
        let write = |bytes: &mut _| channel.append_count(rank, (Key::MessageId, id), bytes);
        self.table.add(item, Channel::MAX_RECORD_BYTES, write);
    }

    fn arguments_of(&self, id: ItemId) -> Arguments {
        let mut arguments = Arguments::default();
        self.table.records(id).for_each(|record| arguments.read(record.payload));
        arguments
    }

    /// Adds `change` to the count of a channel, and returns the count before that.
    fn count(&mut self, rank: ContainerId, channel: Channel, change: i64) -> u64 {
        let topic = Topic::Channel(rank, channel);
        let known = self.table.newest(topic);
        let before = known.map_or(0, |id| self.table[id].note);
        let after = before.saturating_add_signed(change);
        match known {
            Some(id) if !self.table.is_old(id) => self.table[id].note = after,
            // Where room is short, the channels that were used last are kept.
            _ => {
                known.into_iter().for_each(|id| self.table.remove(id));
                self.table.add((topic, rank, after), 0, |_| {});
            }
        }
        before
    }

    /// The pending request with this id, or with `None` the oldest of all.
    fn find_request(
        &self,
        (rank, is_inner): (ContainerId, bool),
        id: Option<u64>,
        is_real: bool,
    ) -> Option<ItemId> {
        let topic = Topic::Requests { rank, is_inner, id };
        let is_named = |&item: &ItemId| {
            let topic = self.table.get(item).map(|it| it.topic);
            matches!(topic, Some(Topic::Requests { rank: its, is_inner: inner, .. }) if (its, inner) == (rank, is_inner))
        };
        match id {
            Some(_) if is_real => self.table.newest(topic),
            Some(_) => self.table.oldest(topic),
            None => self.table.oldest(topic).or_else(|| self.table.ids().find(is_named)),
        }
    }

    /// Ends the requests that a call completes or frees.
    fn complete(
        &mut self,
        (entry, exit): (ItemId, &StampedRecord<'_>),
        completes: Completes,
        (is_real, arguments): (bool, Arguments),
    ) {
        let owner = (exit.context.container, exit.head.nesting() != Nesting::Outermost);
        let Arguments { src, tag, message_id, .. } = arguments;
        let common = Status { src, tag, message_id, is_cancelled: false };
        let (mut names_any, mut entry_fields) = (is_real, std::mem::take(&mut self.scratch));
        entry_fields.clear();
        // The entry of a real call names the requests that it was given, not those it completed.
        let named = self.table.records(entry).next().filter(|_| !is_real).map(|it| it.payload);
        entry_fields.extend(named.unwrap_or_default().iter().take(entry_fields.capacity()));
        let mut fields = fields_in(&entry_fields).chain(fields_in(exit.payload)).peekable();
        while let Some(field) = fields.next() {
            names_any |= field.key == Key::Request && field.value != Value::Missing;
            let Some(id) = field.value.unsigned().filter(|_| field.key == Key::Request) else {
                continue;
            };
            let mut status = if is_real { Status::default() } else { common };
            while let Some(part) = fields.next_if(|next| next.key != Key::Request) {
                match part.key {
                    Key::StatusSrc => status.src = Some(Number::of(part.value)),
                    Key::StatusTag => status.tag = Some(Number::of(part.value)),
                    Key::Cancelled => status.is_cancelled = true,
                    _ => {}
                }
            }
            if let Some(request) = self.find_request(owner, Some(id), is_real) {
                self.end_request(request, status);
            }
        }
        drop(fields);
        self.scratch = entry_fields;
        while let Some(request) =
            (!names_any).then(|| self.find_request(owner, None, false)).flatten()
        {
            self.end_request(request, common);
            names_any = completes == Completes::Oldest;
        }
    }

    fn end_request(&mut self, request: ItemId, status: Status) {
        self.settle(request, status);
        self.table.remove(request);
    }

    /// Corrects the count of a request's channel by its status. The note of a request says whether
    /// that is done.
    fn settle(&mut self, request: ItemId, status: Status) {
        let Some(start) = self.table.records(request).last() else { return };
        let (rank, is_inner) =
            (start.context.container, start.head.nesting() != Nesting::Outermost);
        let direction =
            self.operation_at(start.head.site()).0.and_then(|it| direction_of(it.behavior));
        let Some(direction) = direction.filter(|_| self.table[request].note == 0) else { return };
        self.table[request].note = 1;
        let mut arguments = self.arguments_of(request);
        if direction == Direction::Receive {
            arguments.message_id = status.message_id.or(arguments.message_id);
        }
        if let (Some(Number::Any), Some(Number::Exactly(source))) = (arguments.src, status.src) {
            arguments.src = Some(Number::Exactly(source.saturating_add(arguments.first_peer)));
        }
        if arguments.tag.is_some_and(|tag| tag.exactly().is_none()) {
            arguments.tag = status.tag.or(arguments.tag);
        }
        let is_counted = arguments.ordinal.is_some();
        if is_counted && (status.is_cancelled || arguments.message_id.is_some()) {
            arguments.channel(direction, is_inner).map(|channel| self.count(rank, channel, -1));
        }
        if !status.is_cancelled && (!is_counted || arguments.message_id.is_some()) {
            self.count_call(rank, (direction, is_inner), &arguments);
        }
    }
}
