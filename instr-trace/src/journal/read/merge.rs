//! Merges the blocks of a journal into one stream in time order, in bounded memory.
//!
//! Blocks that don't overlap in time are linked into chains, and each chain has one block in memory
//! at a time. Ordered input gives one chain for each thread. If there are too many chains, the
//! records are sorted on disk instead.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::io;
use std::ops::Range;

use super::batch::{MAX_RUNS, Runs, Visitor, Within};
use super::decode::{BlockDecoder, KeyedRecord, OwnedRecord, ReadPosition, SortKey};
use super::reader::Reader;
use super::source::{Extent, Source};
use crate::journal::format::fields::count_unknown_fields;
use crate::journal::format::record::Record;
use crate::model::{Catalog, SiteId, Time};
use crate::report::{Findings, ProblemKind, counted};
use crate::spill::{Location, Sorter, Tape};

/// Bounds the memory: each chain holds a block of 256 KiB, or up to five times that once sorted.
const MAX_CHAINS: usize = MAX_RUNS;
/// The sorter gets long sorted runs, so it needs little memory.
const SORT_BYTES: usize = 256 * 1024;

#[derive(Clone, Copy)]
struct ChainBlock {
    block: Extent,
    /// Whether its records were written in the order of their keys.
    is_sorted: bool,
}

type Chain = Vec<ChainBlock>;

/// The records of a journal, ready to be read in order any number of times.
pub(crate) struct Timeline<'a> {
    source: Source<'a>,
    /// All the records, if there were too many chains. `chains` is then empty.
    sorted: Tape<OwnedRecord>,
    decoder: BlockDecoder,
    chains: Vec<Chain>,
    /// The times whose records are read, unless all are.
    span: Option<Range<Time>>,
    /// Blocks that failed their checksum.
    pub damaged_blocks: u64,
    /// Records that are malformed, or refer to a definition that was lost.
    pub undefined_records: u64,
    /// Records and fields that only a later release knows.
    skipped_records: u64,
    skipped_fields: u64,
}

impl<'a> Timeline<'a> {
    /// Reads every record once, in no particular order, and shows it to `survey`. Each of these
    /// batches has one context.
    pub(crate) fn new(
        reader: Reader<'a>,
        catalog: &Catalog,
        survey: &mut impl Visitor,
    ) -> io::Result<Self> {
        let mut timeline = Self {
            source: reader.source,
            sorted: Tape::default(),
            decoder: BlockDecoder::new(reader.calibration, catalog),
            chains: Vec::new(),
            span: None,
            damaged_blocks: 0,
            undefined_records: 0,
            skipped_records: 0,
            skipped_fields: 0,
        };
        let (mut spans, mut bytes, mut runs) = (Vec::new(), Vec::new(), Runs::new(1));
        for block in reader.blocks {
            if !block.read_checked(&timeline.source, &mut bytes)? {
                timeline.damaged_blocks += 1;
                continue;
            }
            let mut at = ReadPosition::start(&block.header);
            let (mut first, mut last, mut is_sorted) = (SortKey::LAST, SortKey::default(), true);
            while let Some(keyed) = timeline.decoder.next(&mut at, &bytes) {
                let record = keyed.record(&bytes);
                survey.record(&record)?;
                if reader.is_newer {
                    timeline.skipped_fields += count_unknown_fields(record.payload);
                }
                let key = keyed.key;
                is_sorted &= !last.is_after(key);
                first = if first.is_after(key) { key } else { first };
                let key =
                    runs.visit_following(&timeline.decoder, (&mut at, &bytes), &keyed, survey)?;
                last = if last.is_after(key) { last } else { key };
            }
            timeline.undefined_records += at.unreadable(&bytes);
            match reader.is_newer {
                true => timeline.skipped_records += at.skipped(),
                false => timeline.undefined_records += at.skipped(),
            }
            spans.extend((first <= last).then_some((first, last, ChainBlock { block, is_sorted })));
        }
        timeline.chains = build_chains(spans);
        if timeline.chains.len() > MAX_CHAINS {
            timeline.sort_on_disk()?;
        }
        Ok(timeline)
    }

    /// From now on, only the records of these times are read.
    pub fn limit_to(&mut self, span: Range<Time>) -> &Self {
        self.span = Some(span);
        self
    }

    /// Gives `visitor` every record, in time order.
    pub(crate) fn visit<V: Visitor>(&self, visitor: &mut V) -> io::Result<()> {
        let visitor = &mut Within(self.span.clone(), visitor);
        self.sorted.for_each(|owned| visitor.record(&owned.record()))?;
        let mut runs = Runs::new(if V::NEEDS_PLAIN_STATES { self.chains.len() } else { 0 });
        self.merge(
            &self.chains,
            #[inline(always)]
            |keyed, block, at, chain| {
                if V::NEEDS_PLAIN_STATES {
                    runs.visit_until(keyed.key, visitor)?;
                }
                visitor.record(&keyed.record(block))?;
                match keyed.may_precede_plain_states() {
                    true if V::NEEDS_PLAIN_STATES => {
                        _ = runs.decode(chain, &self.decoder, (at, block), keyed)
                    }
                    true => self.decoder.skip_plain_states((at, block), keyed),
                    false => {}
                }
                Ok(())
            },
        )?;
        runs.visit_until(SortKey::LAST, visitor)
    }

    /// Calls `visit` with every record, in time order.
    pub fn for_each(&self, mut visit: impl FnMut(&Record<'_>) -> io::Result<()>) -> io::Result<()> {
        let mut visit = |record: &Record<'_>| match &self.span {
            Some(span) if !span.contains(&record.time) => Ok(()),
            _ => visit(record),
        };
        self.sorted.for_each(|owned| visit(&owned.record()))?;
        self.merge(&self.chains, |keyed, block, _, _| visit(&keyed.record(block)))
    }

    /// Reports the blocks and records that couldn't be read.
    pub fn report_damage(&self, findings: &mut Findings) {
        if self.damaged_blocks > 0 {
            findings.add(ProblemKind::DamagedJournal, SiteId::UNKNOWN, || {
                format!("the journal has {}", counted(self.damaged_blocks, "damaged block"))
            });
        }
        if self.undefined_records > 0 {
            findings.add(ProblemKind::UnreadableRecords, SiteId::UNKNOWN, || {
                let records = counted(self.undefined_records, "record");
                format!("the journal has at least {records} that can't be read")
            });
        }
        if self.skipped_records + self.skipped_fields > 0 {
            findings.add(ProblemKind::NewerJournal, SiteId::UNKNOWN, || {
                let records = counted(self.skipped_records, "record");
                let fields = counted(self.skipped_fields, "field");
                format!("this release skipped {records} and {fields} that it doesn't know")
            });
        }
    }

    /// Where to put what doesn't fit in memory.
    pub fn spill_location(&self) -> Location {
        self.source.journal.spill_location()
    }

    /// Calls `visit` with each record of `chains`, in time order, and with its block, the position
    /// after it and the number of its chain. What `visit` reads from there on is left out.
    fn merge(
        &self,
        chains: &[Chain],
        mut visit: impl FnMut(&KeyedRecord, &[u8], &mut ReadPosition, usize) -> io::Result<()>,
    ) -> io::Result<()> {
        let (mut cursors, mut heap) = (Vec::new(), BinaryHeap::new());
        for chain in chains {
            let mut cursor = Cursor::new(chain);
            if let Some(first) = cursor.next_block(self)? {
                heap.push(Reverse((first.key, cursors.len())));
                cursors.push((cursor, first));
            }
        }
        let Some(Reverse((_, mut index))) = heap.pop() else { return Ok(()) };
        loop {
            // One chain is read until another has an earlier record.
            let limit = heap.peek().map_or(SortKey::LAST, |other| other.0.0);
            let (cursor, waiting) = &mut cursors[index];
            let (mut next, mut at) = (waiting.clone(), cursor.at);
            let has_more = loop {
                visit(&next, &cursor.bytes, &mut at, index)?;
                next = match self.decoder.next(&mut at, &cursor.bytes) {
                    Some(next) => next,
                    None => {
                        let Some(next) = cursor.next_block(self)? else { break false };
                        at = cursor.at;
                        next
                    }
                };
                if next.key.is_after(limit) {
                    break true;
                }
            };
            let Some(mut earliest) = heap.peek_mut() else { return Ok(()) };
            index = match has_more {
                true => std::mem::replace(&mut earliest.0, (next.key, index)).1,
                false => PeekMut::pop(earliest).0.1,
            };
            (*waiting, cursor.at) = (next, at);
        }
    }

    fn sort_on_disk(&mut self) -> io::Result<()> {
        let mut sorter = Sorter::in_location(self.spill_location(), SORT_BYTES, OwnedRecord::key);
        for group in std::mem::take(&mut self.chains).chunks(MAX_CHAINS) {
            self.merge(group, |keyed, block, _, _| sorter.push(keyed.to_owned(block)))?;
        }
        self.sorted = sorter.finish()?;
        Ok(())
    }
}

/// Partitions the blocks into as few chains as their first and last keys allow.
fn build_chains(mut spans: Vec<(SortKey, SortKey, ChainBlock)>) -> Vec<Chain> {
    spans.sort_by_key(|&(first, ..)| first);
    let mut chains: Vec<Chain> = Vec::new();
    let mut ends: BinaryHeap<Reverse<(SortKey, usize)>> = BinaryHeap::new();
    for (first, last, block) in spans {
        let ended = ends.peek_mut().filter(|earliest| earliest.0.0 <= first);
        let index = ended.map_or(chains.len(), |ended| PeekMut::pop(ended).0.1);
        if index == chains.len() {
            chains.push(Chain::new());
        }
        chains[index].push(block);
        ends.push(Reverse((last, index)));
    }
    chains
}

struct Cursor<'a> {
    blocks: std::slice::Iter<'a, ChainBlock>,
    bytes: Vec<u8>,
    at: ReadPosition,
}

impl<'a> Cursor<'a> {
    fn new(chain: &'a [ChainBlock]) -> Self {
        Self { blocks: chain.iter(), bytes: Vec::new(), at: ReadPosition::default() }
    }

    /// Reads the next block, if there is one, and returns its first record.
    #[inline(never)]
    fn next_block(&mut self, timeline: &Timeline<'_>) -> io::Result<Option<KeyedRecord>> {
        let Some(ChainBlock { block, is_sorted }) = self.blocks.next() else { return Ok(None) };
        block.read(&timeline.source, &mut self.bytes)?;
        if !is_sorted {
            self.bytes = timeline.decoder.sorted(&block.header, &self.bytes);
        }
        self.at = ReadPosition::start(&block.header);
        Ok(timeline.decoder.next(&mut self.at, &self.bytes))
    }
}
