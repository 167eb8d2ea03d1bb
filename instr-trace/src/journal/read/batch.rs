//! The fast path of reading: consecutive entries and exits of plain states are decoded together.
//!
//! A plain state has no operation and no fields. Most of a typical trace consists of these, and a
//! batch takes a third of the instructions that its records would take one by one. A [`Visitor`] or
//! an output format needs no code for batches: by default it gets their records singly.

use std::io;
use std::ops::Range;

use super::decode::{BlockDecoder, ReadPosition, SortKey};
use crate::journal::format::block::Header;
use crate::journal::{Context, Flag, Head, Kind, Nesting, Record};
use crate::model::{SiteId, Time, TypeKind, ValueId};

/// Keeps a batch within the CPU's first-level cache.
const MAX_BATCH: usize = 256;

/// The memory that a batch is decoded into.
pub(super) type Buffer = [Transition; MAX_BATCH];

pub(super) const EMPTY_BUFFER: Buffer =
    [Transition { time: Time::ZERO, value: ValueId(0), site: SiteId::UNKNOWN, is_end: false };
        MAX_BATCH];

/// The beginning or the end of a plain state.
#[derive(Clone, Copy, Debug)]
pub struct Transition {
    pub(crate) time: Time,
    pub(crate) value: ValueId,
    pub(crate) site: SiteId,
    pub(crate) is_end: bool,
}

/// Consecutive transitions of one task on one container.
#[derive(Clone, Copy)]
pub(crate) struct Batch<'a> {
    pub context: Context,
    /// Whether the program gave the times.
    is_given: bool,
    /// At least one, in time order.
    pub transitions: &'a [Transition],
}

impl Batch<'_> {
    /// The record that `transition` was decoded from.
    pub fn record(&self, transition: &Transition) -> Record<'static> {
        let Transition { time, value, site, is_end } = *transition;
        let kind = if is_end { Kind::Exit } else { Kind::Enter };
        let head = Head::new(kind, site, value.0).with(Flag::Given, self.is_given);
        Record { kind, head, time, context: self.context, payload: &[] }
    }
}

/// Takes the records of a journal.
pub(crate) trait Visitor {
    fn record(&mut self, record: &Record<'_>) -> io::Result<()>;

    /// Takes several records at once. Override this only for speed.
    fn batch(&mut self, batch: Batch<'_>) -> io::Result<()> {
        batch.transitions.iter().try_for_each(|transition| self.record(&batch.record(transition)))
    }
}

/// A visitor with no use for any record.
impl Visitor for () {
    fn record(&mut self, _: &Record<'_>) -> io::Result<()> {
        Ok(())
    }

    fn batch(&mut self, _: Batch<'_>) -> io::Result<()> {
        Ok(())
    }
}

/// Passes on the records of a span of time.
pub(super) struct Within<'a>(pub &'a Range<Time>, pub &'a mut dyn Visitor);

impl Visitor for Within<'_> {
    fn record(&mut self, record: &Record<'_>) -> io::Result<()> {
        if self.0.contains(&record.time) { self.1.record(record) } else { Ok(()) }
    }

    fn batch(&mut self, batch: Batch<'_>) -> io::Result<()> {
        let before = |time| batch.transitions.partition_point(|it| it.time < time);
        match batch.transitions.get(before(self.0.start)..before(self.0.end)) {
            None | Some([]) => Ok(()),
            Some(transitions) => self.1.batch(Batch { transitions, ..batch }),
        }
    }
}

impl BlockDecoder {
    /// Decodes the batch that follows the record `after`, whose key is `last`. The batch ends
    /// before `limit`, and `last` becomes the key of its last record.
    #[inline(always)]
    pub fn batch<'a>(
        &self,
        at: &mut ReadPosition,
        block: &[u8],
        (last, limit): (&mut SortKey, SortKey),
        buffer: &'a mut Buffer,
        after: Head,
    ) -> Option<Batch<'a>> {
        // After any other record, a batch is too unlikely to be worth looking for.
        if !(after.is(Kind::Enter) || after.is(Kind::Exit))
            || after.nesting() != Nesting::NoOperation
        {
            return None;
        }
        let is_given = after.has(Flag::Given);
        let length = self.fill(at, &block[Header::BYTES..], (last, limit.time), buffer, is_given);
        let context = at.cursor.context();
        (length > 0).then(|| Batch { context, is_given, transitions: &buffer[..length] })
    }

    #[inline(never)]
    fn fill(
        &self,
        at: &mut ReadPosition,
        records: &[u8],
        (last, limit): (&mut SortKey, Time),
        buffer: &mut Buffer,
        is_given: bool,
    ) -> usize {
        let (mut length, mut key, mut latest) = (0, *last, at.latest);
        let mut add = |head: Head, time: Time| {
            let (value, site) = (head.value(), head.site());
            let fits = length < MAX_BATCH
                && time < limit
                && self.is_plain.get(site) == Some(&true)
                && self.values.get(value) == Some(&TypeKind::State);
            if fits {
                buffer[length] = Transition { time, value, site, is_end: head.is(Kind::Exit) };
                length += 1;
            }
            fits
        };
        if is_given {
            at.cursor.take_given_states(
                records,
                #[inline(always)]
                |head, time, sequence| {
                    let is_taken = time >= key.time && sequence > key.sequence && add(head, time);
                    if is_taken {
                        (key.time, key.sequence) = (time, sequence);
                    }
                    is_taken
                },
            );
            at.sequence += length as u64;
        } else {
            let calibration = self.calibration;
            at.cursor.take_short_states(
                records,
                #[inline(always)]
                |head, ticks| {
                    let is_taken = ticks >= latest && add(head, calibration.time(ticks));
                    latest = if is_taken { ticks } else { latest };
                    is_taken
                },
            );
            (at.latest, at.sequence) = (latest, at.sequence + length as u64);
            (key.time, key.sequence) = (calibration.time(latest), at.sequence);
        }
        *last = key;
        length
    }
}
