//! Merges the blocks of a journal into one stream in time order, in bounded memory.
//!
//! Blocks that don't overlap are strung into chains, and each chain has one block in memory at a
//! time. Ordered input gives a chain for each thread. Where there are too many chains, groups of
//! them are first merged into longer ones on disk.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::io;

use super::Store;
use super::block::{Header, WINDOW_BYTES};
use super::decode::{BlockDecoder, Place, Placed};
use super::reader::{Extent, Reader};
use super::record::{self, Record, Stamp};
use crate::model::Catalog;

/// A decoded block takes up to 1.3 MB.
const MAX_CHAINS: usize = 24;

type Chain = Vec<Extent>;

/// The records of a journal, ready to be read in order any number of times.
pub(crate) struct Timeline<'a> {
    journal: &'a Store,
    /// Holds the chains instead of the journal, once they had to be merged.
    spill: Option<Store>,
    decoder: BlockDecoder,
    chains: Vec<Chain>,
    /// Blocks that failed their checksum.
    pub damaged_blocks: u64,
    /// Records that refer to a definition that was lost.
    pub undefined_records: u64,
}

impl<'a> Timeline<'a> {
    /// Reads every record once, in no particular order, and shows it to `survey`.
    pub fn new(
        reader: Reader<'a>,
        catalog: &Catalog,
        mut survey: impl FnMut(&Record<'_>),
    ) -> io::Result<Self> {
        let mut timeline = Self {
            journal: reader.store,
            spill: None,
            decoder: BlockDecoder::new(reader.calibration, catalog),
            chains: Vec::new(),
            damaged_blocks: 0,
            undefined_records: 0,
        };
        let (mut spans, mut bytes) = (Vec::new(), Vec::new());
        for block in reader.blocks {
            if !block.read_checked(reader.store, &mut bytes)? {
                timeline.damaged_blocks += 1;
                continue;
            }
            let mut span: Option<(Place, Place)> = None;
            timeline.undefined_records += timeline.decoder.visit(&block.header, &bytes, |placed| {
                let (first, last) = span.get_or_insert((placed.place, placed.place));
                if placed.place > *last {
                    *last = placed.place;
                } else if placed.place < *first {
                    *first = placed.place;
                }
                survey(&placed.record(&bytes));
            });
            spans.extend(span.map(|(first, last)| (first, last, block)));
        }
        timeline.chains = string_together(spans);
        while timeline.chains.len() > MAX_CHAINS {
            timeline.merge_groups()?;
        }
        Ok(timeline)
    }

    pub fn for_each<E: From<io::Error>>(
        &self,
        mut visit: impl FnMut(&Record<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.merge(&self.chains, |placed, block| visit(&placed.record(block)))
    }

    /// An empty store for what doesn't fit in memory.
    pub fn scratch(&self) -> io::Result<Store> {
        self.journal.scratch()
    }

    fn merge<E: From<io::Error>>(
        &self,
        chains: &[Chain],
        mut visit: impl FnMut(&Placed, &[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut cursors: Vec<_> = chains.iter().map(|chain| Cursor::new(chain)).collect();
        let mut heap = BinaryHeap::new();
        for (index, cursor) in cursors.iter_mut().enumerate() {
            heap.extend(cursor.peek(self)?.map(|place| Reverse((place, index))));
        }
        while let Some(Reverse((_, index))) = heap.pop() {
            let (cursor, rival) = (&mut cursors[index], heap.peek().copied());
            while let Some(place) = cursor.peek(self)? {
                if rival.is_some_and(|Reverse(rival)| rival < (place, index)) {
                    heap.push(Reverse((place, index)));
                    break;
                }
                visit(&cursor.records[cursor.next], &cursor.bytes)?;
                cursor.next += 1;
            }
        }
        Ok(())
    }

    fn merge_groups(&mut self) -> io::Result<()> {
        let (spill, mut end) = (self.scratch()?, 0);
        let mut merged = Vec::new();
        for group in self.chains.chunks(MAX_CHAINS) {
            let mut chain = Chain::new();
            let mut save = |block: &mut Vec<u8>| {
                let header = Header { words: (block.len() / 8) as u32, ..group[0][0].header };
                chain.push(Extent { offset: end, header });
                spill.write_at(block, end)?;
                end += header.bytes();
                block.truncate(Header::BYTES);
                io::Result::Ok(())
            };
            let (mut block, mut context) = (vec![0; Header::BYTES], None);
            self.merge(group, |placed, bytes| {
                if block.len() as u64 >= WINDOW_BYTES {
                    save(&mut block)?;
                    context = None;
                }
                let Record { head, time, context: own, payload, .. } = placed.record(bytes);
                if context.replace(own) != Some(own) {
                    record::append_to(&mut block, &own.words(), &[]);
                }
                let stamp = Stamp::Given(time, placed.place.sequence);
                record::frame(head, stamp, payload.len(), |words| {
                    record::append_to(&mut block, words, payload);
                });
                io::Result::Ok(())
            })?;
            save(&mut block)?;
            merged.push(chain);
        }
        (self.chains, self.spill) = (merged, Some(spill));
        Ok(())
    }
}

/// Makes as few chains as the blocks' first and last places allow.
fn string_together(mut spans: Vec<(Place, Place, Extent)>) -> Vec<Chain> {
    spans.sort_by_key(|&(first, ..)| first);
    let mut chains: Vec<Chain> = Vec::new();
    let mut ends: BinaryHeap<Reverse<(Place, usize)>> = BinaryHeap::new();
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
    blocks: std::slice::Iter<'a, Extent>,
    bytes: Vec<u8>,
    records: Vec<Placed>,
    next: usize,
}

impl<'a> Cursor<'a> {
    fn new(chain: &'a [Extent]) -> Self {
        Self { blocks: chain.iter(), bytes: Vec::new(), records: Vec::new(), next: 0 }
    }

    #[inline]
    fn peek(&mut self, timeline: &Timeline<'_>) -> io::Result<Option<Place>> {
        if self.next == self.records.len() {
            self.load(timeline)?;
        }
        Ok(self.records.get(self.next).map(|record| record.place))
    }

    #[inline(never)]
    fn load(&mut self, timeline: &Timeline<'_>) -> io::Result<()> {
        if let Some(block) = self.blocks.next() {
            block.read(timeline.spill.as_ref().unwrap_or(timeline.journal), &mut self.bytes)?;
            timeline.decoder.sort_into(&block.header, &self.bytes, &mut self.records);
            self.next = 0;
        }
        Ok(())
    }
}
