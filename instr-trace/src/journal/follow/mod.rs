//! Follows the records while they are made, for checkpoints and for `tracing/snapshot-if`.
//!
//! A state may begin on one thread and end on another, so records are taken in time order across all
//! windows. Whenever a thread seals its window, it runs a *round*: it takes what all windows have
//! gained since the last round. Nothing here allocates after the start.

mod arguments;
mod open;
mod operations;
mod slow;
mod sweep;
mod table;
mod topic;
mod wakeups;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use open::Open;
pub use slow::SlowState;
use slow::SlowStates;
use table::Table;
use topic::Channel;
pub(super) use topic::Topic;

use super::format::block::{Header, Stream};
use super::format::checkpoint::{Checkpoint, Position, Since};
use super::format::record::{RawRecord, RecordCursor, StampedRecord};
use super::{Key, Kind, Nesting, Payload, Stamp};
use crate::model::CommunicatorId;
use crate::options::Options;
use crate::os::counter::{Reading, TickSource};
use crate::os::shared_buffer::SharedBuffer;

/// The system allows a process no more mappings.
const MAX_STREAMS: usize = 1 << 16;
/// The bounds of the table's size. Only the memory that is used is ever touched.
const TABLE_BYTES: Range<usize> = 16 << 20..256 << 20;
/// The most that a round takes of other windows. The rest waits for a later round.
const INBOX_BYTES: usize = 32 << 20;
/// A state that doesn't end causes a snapshot when it is this many seconds over its limit.
const OVERDUE_SECONDS: f64 = 1.0;

/// Orders the records of different streams.
type Order = (u64, u64);

#[inline(always)]
pub(super) fn order_of(stamp: Stamp) -> Order {
    match stamp {
        Stamp::Ticks(ticks) => (ticks, 0),
        Stamp::Given(time, sequence) => (time.bits(), sequence),
    }
}

struct FollowedStream {
    buffer: Arc<SharedBuffer>,
    /// The block that is being read, and the next record in it.
    index: u32,
    cursor: RecordCursor,
    /// During a round, where the rest of the block is in the inbox.
    copy: Range<usize>,
}

/// The block that a thread is about to seal.
#[derive(Clone, Copy)]
pub(super) struct FullBlock<'a> {
    pub stream: Stream,
    pub body: &'a [u8],
}

pub(super) struct Follower {
    open: Open,
    streams: Vec<FollowedStream>,
    inbox: Vec<u8>,
    /// The streams that have records left in this round, by the next of those.
    queue: BinaryHeap<Reverse<(Order, usize)>>,
    stack: [u64; 64],
    since: Since,
    clock: (TickSource, Reading),
    /// The times, real and given, of the last look for states that are overdue.
    last_look: Since,
    checkpoint: Vec<u8>,
}

impl Follower {
    /// `None` if the options need none. Checkpoints should fit in `max_block` bytes. The clock comes
    /// with its first reading.
    pub fn new(options: &Options, max_block: u64, clock: (TickSource, Reading)) -> Option<Self> {
        let limit = options.keep_last.map(|it| usize::try_from(it.0).unwrap_or(usize::MAX));
        if limit.is_none() && options.snapshot_if.0.is_empty() {
            return None;
        }
        let journal_bytes = limit.unwrap_or(TABLE_BYTES.start).min(2 * TABLE_BYTES.end);
        let table_bytes = (journal_bytes / 2).max(TABLE_BYTES.start);
        let open = Open {
            table: Table::with_capacity(table_bytes),
            journal_bytes,
            checkpoint_bytes: usize::try_from(max_block).unwrap_or(usize::MAX),
            forgotten: 0,
            slow: SlowStates::new(&options.snapshot_if.0),
            scratch: Vec::with_capacity(1 << 20),
        };
        Some(Self {
            open,
            streams: Vec::with_capacity(MAX_STREAMS),
            inbox: Vec::with_capacity(INBOX_BYTES),
            queue: BinaryHeap::with_capacity(MAX_STREAMS),
            stack: [0; 64],
            since: Since::default(),
            clock,
            last_look: Since::default(),
            checkpoint: Vec::with_capacity(limit.map_or(0, |_| 2 * table_bytes)),
        })
    }

    /// Takes the window of the next stream.
    pub fn add_stream(&mut self, buffer: &Arc<SharedBuffer>) -> io::Result<()> {
        if self.streams.len() == MAX_STREAMS {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        self.open.checkpoint_bytes = self.open.checkpoint_bytes.saturating_sub(size_of::<u64>());
        let (buffer, cursor) = (Arc::clone(buffer), RecordCursor::default());
        self.streams.push(FollowedStream { buffer, index: 0, cursor, copy: 0..0 });
        Ok(())
    }

    /// Takes all of the `full` block, and what the other windows have published.
    pub fn round(&mut self, full: Option<FullBlock<'_>>) -> io::Result<()> {
        let Self { streams, inbox, clock: (ticks, start), .. } = &mut *self;
        let start = *start;
        // A record that is made from now on may follow one that the copies miss, and must wait.
        let deadline = ticks.ticks();
        let own = full.map(|it| it.stream.0 as usize);
        inbox.clear();
        for (_, stream) in streams.iter_mut().enumerate().skip(1).filter(|it| Some(it.0) != own) {
            let first = inbox.len();
            stream.buffer.peek(Header::WORDS, |_, index, body| {
                let new = body.get(stream.cursor.offset()..).unwrap_or_default();
                if index == stream.index && first + new.len() <= inbox.capacity() {
                    inbox.extend_from_slice(new);
                }
            });
            stream.copy = first..inbox.len();
        }
        let now = ticks.reading();
        self.since.ticks = now.ticks;
        self.open.slow.seconds_per_tick = now.nanos.saturating_sub(start.nanos) as f64 * 1e-9
            / now.ticks.saturating_sub(start.ticks).max(1) as f64;
        self.take_definitions(full.filter(|it| it.stream == Stream::CATALOG));
        self.take_records(full, deadline);
        if let Some(stream) = own.and_then(|own| self.streams.get_mut(own)) {
            (stream.index, stream.cursor) = (stream.index.wrapping_add(1), RecordCursor::default());
        }
        match self.open.table.refused {
            0 => Ok(()),
            _ => Err(io::ErrorKind::OutOfMemory.into()),
        }
    }

    /// Lets a communicator be dropped when room is short.
    pub fn free_communicator(&mut self, id: CommunicatorId) {
        self.take_definitions(None);
        self.open.free_communicator(id);
    }

    fn take_definitions(&mut self, full: Option<FullBlock<'_>>) {
        let Some(FollowedStream { buffer, index, cursor, .. }) = self.streams.first_mut() else {
            return;
        };
        let mut define = |body: &[u8]| {
            self.open.define(body.get(cursor.offset()..).unwrap_or_default());
            *cursor = cursor.at(body.len());
        };
        match full {
            Some(full) => define(full.body),
            None => {
                _ = buffer.peek(Header::WORDS, |_, own, body| (own == *index).then(|| define(body)))
            }
        }
    }

    fn take_records(&mut self, full: Option<FullBlock<'_>>, deadline: u64) {
        let inbox = std::mem::take(&mut self.inbox);
        let own = |number: usize| full.filter(|it| it.stream.0 as usize == number);
        for (number, stream) in self.streams.iter().enumerate().skip(1) {
            if own(number).is_some() || !stream.copy.is_empty() {
                self.queue.push(Reverse((Order::default(), number)));
            }
        }
        while let Some(Reverse((_, number))) = self.queue.pop() {
            let FollowedStream { cursor, ref copy, .. } = self.streams[number];
            let (bytes, deadline) = match own(number) {
                Some(full) => (&full.body[cursor.offset()..], u64::MAX),
                None => (&inbox[copy.clone()], deadline),
            };
            let limit = self.queue.peek().map_or((u64::MAX, u64::MAX), |next| next.0.0);
            let mut at = cursor.at(0);
            let next = self.take_until((&mut at, bytes), limit, deadline);
            self.streams[number].cursor = at.at(cursor.offset() + at.offset());
            self.streams[number].copy.start += at.offset();
            self.queue.extend(next.map(|order| Reverse((order, number))));
        }
        self.inbox = inbox;
    }

    /// Takes records up to `limit`, and returns the order of the next, unless that must wait.
    fn take_until(
        &mut self,
        (cursor, bytes): (&mut RecordCursor, &[u8]),
        limit: Order,
        deadline: u64,
    ) -> Option<Order> {
        loop {
            let mut ahead = *cursor;
            let raw = ahead.next(bytes)?;
            match raw.stamp {
                Stamp::Ticks(ticks) if ticks > deadline => return None,
                stamp if order_of(stamp) > limit => return Some(order_of(stamp)),
                _ => *cursor = ahead,
            }
            // Most calls have returned by now, and leave nothing behind.
            let exit = self.is_plain_entry(&raw).then(|| ahead.next(bytes)).flatten();
            let last = match exit.filter(|exit| ends(&raw, exit)) {
                Some(exit) => {
                    *cursor = ahead;
                    exit.stamp
                }
                None => {
                    self.open.see(&StampedRecord::new(&raw, bytes));
                    raw.stamp
                }
            };
            if let Stamp::Given(time, _) = last {
                self.since.given = self.since.given.max(time);
                continue;
            }
            let slow = &self.open.slow;
            let entries = match slow.watches_any() {
                true => cursor.skip_nested_calls(bytes, &mut self.stack, |it| !slow.watches(it)),
                false => cursor.skip_nested_calls(bytes, &mut self.stack, |_| true),
            };
            for &entry in entries {
                self.open.see(&StampedRecord::new(&cursor.skipped_entry(entry), bytes));
            }
        }
    }

    #[inline(always)]
    fn is_plain_entry(&self, raw: &RawRecord) -> bool {
        raw.kind == Kind::Enter
            && raw.head.nesting() == Nesting::NoOperation
            && !self.open.slow.watches(raw.head.value())
    }

    /// The body of a checkpoint at the end of the last round.
    pub fn checkpoint(&mut self) -> io::Result<&[u8]> {
        self.open.sweep();
        let (table, out) = (&self.open.table, &mut self.checkpoint);
        let is_entry = |id: &_| matches!(table[*id].topic, Topic::Entry(..));
        let entry_bytes = table.ids().filter(is_entry).map(|id| table.bytes(id).len()).sum();
        let positions =
            self.streams.iter().map(|it| Position { index: it.index, offset: it.cursor.offset() });
        out.clear();
        Checkpoint::begin(out, (self.since, self.open.forgotten), positions, entry_bytes);
        table.ids().filter(is_entry).for_each(|id| out.extend_from_slice(table.bytes(id)));
        let mut skipped = Payload::default();
        skipped.put_unsigned(Key::Skipped, 1);
        for id in table.ids().filter(|id| !is_entry(id)) {
            if out.len() + table.bytes(id).len() + Channel::MAX_RECORD_BYTES > out.capacity() {
                return Err(io::ErrorKind::OutOfMemory.into());
            }
            match table[id].topic {
                Topic::Channel(rank, it) => {
                    it.append_count(rank, (Key::Ordinal, table[id].note), out)
                }
                _ if self.open.is_superseded(id) => {
                    table.records(id).for_each(|entry| entry.append_to(out, skipped.bytes()));
                }
                _ => out.extend_from_slice(table.bytes(id)),
            }
        }
        Ok(out)
    }

    /// The slowest state that has ended since the last call, or else one that has become overdue.
    pub fn take_slow_state(&mut self) -> Option<SlowState> {
        if let Some(ended) = self.open.slow.found.take() {
            return Some(ended);
        }
        let Open { table, slow, .. } = &self.open;
        let elapsed =
            self.since.ticks.saturating_sub(self.last_look.ticks) as f64 * slow.seconds_per_tick;
        if elapsed < OVERDUE_SECONDS / 4.0 {
            return None;
        }
        let (before, now) = (std::mem::replace(&mut self.last_look, self.since), self.since);
        let overdue = |id| {
            let is_state = matches!(table.get(id)?.topic, Topic::Calls(..) | Topic::States(..));
            let head = Some(self.open.head(id)).filter(|it| is_state && slow.watches(it.value()));
            let began = head
                .and(table.records(id).next())
                .filter(|it| !matches!(it.kind, Kind::PollBegins | Kind::PollEnds))?;
            let rule_at = |time: Since| {
                let times = [began.stamp, Stamp::Ticks(time.ticks)];
                slow.broken_rule(began.head.value(), times, OVERDUE_SECONDS)
            };
            let (rule, seconds) = rule_at(now).filter(|_| rule_at(before).is_none())?;
            Some(SlowState { rule, seconds, is_open: true })
        };
        table.ids().find_map(overdue)
    }

    /// Whether any state has the name that a rule of `tracing/snapshot-if` gives.
    pub fn knows_state_of(&self, rule: usize) -> bool {
        self.open.slow.is_defined(rule)
    }
}

/// Whether `exit` ends the call that `entry` has just begun.
#[inline(always)]
fn ends(entry: &RawRecord, exit: &RawRecord) -> bool {
    exit.kind.is_exit() && exit.head.site() == entry.head.site() && exit.context == entry.context
}
