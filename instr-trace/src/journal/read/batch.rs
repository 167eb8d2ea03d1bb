//! The fast path of reading: consecutive entries and exits of plain states are decoded together.
//!
//! A plain state has no operation and no fields. Most of a typical trace consists of these, and a
//! batch takes a third of the instructions that its records would take one by one. A [`Visitor`] or
//! an output format needs no code for batches: by default it gets their records singly.

use std::io;
use std::ops::Range;

use super::decode::{BlockDecoder, KeyedRecord, ReadPosition, SortKey};
use crate::journal::format::block::Header;
use crate::journal::{Context, Flag, Head, Kind, Nesting, Record};
use crate::model::{Catalog, ContainerId, Event, SiteId, Time, TypeKind, ValueId};

/// Keeps a run within the CPU's first-level cache.
const MAX_RUN: usize = 256;

/// How many runs a batch is merged from at most.
pub(crate) const MAX_RUNS: usize = 32;

/// The beginning or the end of a plain state.
#[derive(Clone, Copy, Debug, Default)]
pub struct Transition {
    pub(crate) time: Time,
    sequence: u64,
    pub(crate) container: ContainerId,
    pub(crate) value: ValueId,
    pub(crate) site: SiteId,
    pub(crate) is_end: bool,
    /// The run that it is from. Within a batch, those of one run have one context.
    pub(crate) run: u8,
}

impl Transition {
    /// Its event, if its state simply nests on its container's own row.
    #[inline]
    pub(crate) fn event(&self, catalog: &Catalog) -> Event<'static> {
        let Self { container, value, site, is_end, .. } = *self;
        let state_type = catalog.values[value].owner;
        match is_end {
            true => Event::Pop { container, state_type, site, data: None, call: None },
            false => Event::Push { container, value, set: false, operation: None, data: None },
        }
    }
}

/// What the transitions of a run have in common.
#[derive(Clone, Copy, Default)]
struct Origin {
    context: Context,
    /// The container's place in the order of paths.
    path: u32,
    /// Whether the program gave the times.
    is_given: bool,
}

/// Consecutive transitions of any threads.
#[derive(Clone, Copy)]
pub(crate) struct Batch<'a> {
    origins: &'a [Origin; MAX_RUNS],
    /// In time order.
    pub transitions: &'a [Transition],
}

impl Batch<'_> {
    /// The context of the transitions of a run.
    #[inline]
    pub fn context(&self, run: u8) -> Context {
        self.origins[usize::from(run)].context
    }

    /// The record that `transition` was decoded from.
    #[inline]
    pub fn record(&self, transition: &Transition) -> Record<'static> {
        let Transition { time, value, site, is_end, run, .. } = *transition;
        let Origin { context, is_given, .. } = self.origins[usize::from(run)];
        let kind = if is_end { Kind::Exit } else { Kind::Enter };
        let head = Head::new(kind, site, value.0).with(Flag::Given, is_given);
        Record { kind, head, time, context, payload: &[] }
    }
}

/// Takes the records of a journal.
pub(crate) trait Visitor {
    /// If not, most records of plain states are skipped.
    const NEEDS_PLAIN_STATES: bool = true;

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

/// Passes on the records of a span of time, or all if there is none.
pub(super) struct Within<'a, V>(pub Option<Range<Time>>, pub &'a mut V);

impl<V: Visitor> Visitor for Within<'_, V> {
    #[inline(always)]
    fn record(&mut self, record: &Record<'_>) -> io::Result<()> {
        let is_within = self.0.as_ref().is_none_or(|span| span.contains(&record.time));
        if is_within { self.1.record(record) } else { Ok(()) }
    }

    fn batch(&mut self, batch: Batch<'_>) -> io::Result<()> {
        let Some(span) = &self.0 else { return self.1.batch(batch) };
        let before = |time| batch.transitions.partition_point(|it| it.time < time);
        match batch.transitions.get(before(span.start)..before(span.end)) {
            None | Some([]) => Ok(()),
            Some(transitions) => self.1.batch(Batch { transitions, ..batch }),
        }
    }
}

/// Consecutive transitions of one task on one container.
struct Run {
    transitions: [Transition; MAX_RUN],
    /// Those from `start` to `end` have yet to be visited.
    start: usize,
    end: usize,
}

/// The transitions that were decoded ahead of their turn: one run for each chain of blocks.
pub(super) struct Runs {
    runs: Vec<Run>,
    origins: [Origin; MAX_RUNS],
    /// The runs that aren't empty.
    waiting: Vec<usize>,
    merged: Vec<Transition>,
}

impl Runs {
    pub fn new(count: usize) -> Self {
        let empty = |_| Run { transitions: [Transition::default(); MAX_RUN], start: 0, end: 0 };
        Self {
            runs: (0..count).map(empty).collect(),
            origins: [Origin::default(); MAX_RUNS],
            waiting: Vec::new(),
            merged: Vec::new(),
        }
    }

    /// Gives `visitor` the plain states that follow the record `after` at once, as one batch. Returns
    /// the key of the last, or else that of `after`.
    #[inline(always)]
    pub fn visit_following(
        &mut self,
        decoder: &BlockDecoder,
        place: (&mut ReadPosition, &[u8]),
        after: &KeyedRecord,
        visitor: &mut impl Visitor,
    ) -> io::Result<SortKey> {
        if !after.may_precede_plain_states() {
            return Ok(after.key);
        }
        let last = self.decode(0, decoder, place, after);
        self.visit_until(last, visitor).map(|()| last)
    }

    /// Decodes the transitions that follow the record `after` into a run that is empty. Returns the
    /// key of the last.
    #[inline(never)]
    pub fn decode(
        &mut self,
        index: usize,
        decoder: &BlockDecoder,
        (at, block): (&mut ReadPosition, &[u8]),
        after: &KeyedRecord,
    ) -> SortKey {
        let (context, is_given) = (at.cursor.context(), after.head.has(Flag::Given));
        self.origins[index] = Origin { context, path: after.key.path, is_given };
        let (run, container, mut length) = (&mut self.runs[index], context.container, 0);
        decoder.take_plain_states(
            (at, block),
            after,
            #[inline(always)]
            |head, time, sequence| {
                let Some(free) = run.transitions.get_mut(length) else { return false };
                let (value, site, is_end) = (head.value(), head.site(), head.is(Kind::Exit));
                *free =
                    Transition { time, sequence, container, value, site, is_end, run: index as u8 };
                length += 1;
                true
            },
        );
        (run.start, run.end) = (0, length);
        let Some(last) = run.transitions[..length].last() else { return after.key };
        self.waiting.push(index);
        SortKey { time: last.time, sequence: last.sequence, ..after.key }
    }

    /// Gives `visitor` the transitions that don't come after `limit`.
    #[inline(always)]
    pub fn visit_until(&mut self, limit: SortKey, visitor: &mut impl Visitor) -> io::Result<()> {
        if self.waiting.is_empty() {
            return Ok(());
        }
        self.take_until(limit).map_or(Ok(()), |batch| visitor.batch(batch))
    }

    #[inline(never)]
    fn take_until(&mut self, limit: SortKey) -> Option<Batch<'_>> {
        let Self { runs, origins, waiting, merged } = self;
        let path = |it: &Transition| origins[usize::from(it.run) % MAX_RUNS].path;
        let is_due = |it: &Transition| {
            !SortKey { time: it.time, path: path(it), sequence: it.sequence }.is_after(limit)
        };
        merged.clear();
        // One part is only copied if there are others.
        let mut uncopied = None;
        waiting.retain(|&index| {
            let Run { ref transitions, start, end } = runs[index];
            let due = match &transitions[start..end] {
                [first, ..] if !is_due(first) => return true,
                [.., last] if is_due(last) => end,
                rest => start + rest.partition_point(is_due),
            };
            match uncopied {
                None => uncopied = Some((index, start..due)),
                Some(_) => merged.extend_from_slice(&transitions[start..due]),
            }
            runs[index].start = due;
            due < end
        });
        let (index, range) = uncopied?;
        let mut transitions = &runs[index].transitions[range];
        if !merged.is_empty() {
            merged.extend_from_slice(transitions);
            // The sort finds the ordered parts, and merges them. One wide comparison has no branch
            // for the equal times of a coarse clock.
            merged.sort_by_key(|it| {
                (u128::from(it.time.bits()) << 64 | u128::from(path(it)), it.sequence)
            });
            transitions = merged;
        }
        Some(Batch { origins, transitions })
    }
}

impl KeyedRecord {
    /// After any other record, plain states are too unlikely to be worth looking for.
    #[inline(always)]
    pub fn may_precede_plain_states(&self) -> bool {
        self.head.nesting() == Nesting::NoOperation
            && (self.head.is(Kind::Enter) || self.head.is(Kind::Exit))
    }
}

impl BlockDecoder {
    /// Passes over the plain states that follow the record `after`.
    #[inline(never)]
    pub fn skip_plain_states(&self, place: (&mut ReadPosition, &[u8]), after: &KeyedRecord) {
        self.take_plain_states(place, after, |_, _, _| true);
    }

    /// Consumes the transitions that follow the record `after` in the order of their keys, while
    /// `take` returns true for their heads, times and sequence numbers.
    #[inline(always)]
    fn take_plain_states(
        &self,
        (at, block): (&mut ReadPosition, &[u8]),
        after: &KeyedRecord,
        mut take: impl FnMut(Head, Time, u64) -> bool,
    ) {
        let (records, mut count) = (&block[Header::BYTES..], at.sequence);
        let is_plain = |head: Head| {
            self.is_plain.get(head.site()) == Some(&true)
                && self.values.get(head.value()) == Some(&TypeKind::State)
        };
        if after.head.has(Flag::Given) {
            let mut last = (after.key.time, after.key.sequence);
            at.cursor.take_given_states(
                records,
                #[inline(always)]
                |head, time, sequence| {
                    let is_in_order = time >= last.0 && sequence > last.1;
                    let is_taken = is_in_order && is_plain(head) && take(head, time, sequence);
                    (last, count) = ((time, sequence), count + u64::from(is_taken));
                    is_taken
                },
            );
        } else {
            let (calibration, mut latest) = (self.calibration, at.latest);
            at.cursor.take_short_states(
                records,
                #[inline(always)]
                |head, ticks| {
                    let is_taken = ticks >= latest
                        && is_plain(head)
                        && take(head, calibration.time(ticks), count + 1);
                    if is_taken {
                        (latest, count) = (ticks, count + 1);
                    }
                    is_taken
                },
            );
            at.latest = latest;
        }
        at.sequence = count;
    }
}
