//! Puts pieces in time order, and those of one time in the order of the input.

use std::{io, mem};

use instr_trace::spill::{Sorter, Spilled, Words, put, put_bytes, time_key};
use smallvec::SmallVec;

use super::piece::{Edge, Piece};
use crate::input::sort_budget;
use crate::pipeline::{Background, read_ahead};
use crate::terminal;

/// Most traces are nearly in order, and this much stays in the cache.
const LEAST_SORT_BYTES: usize = 2 << 20;
/// The edges of a few pieces, twice over.
const SORT_BYTES_PER_CONTAINER: usize = 2 << 10;

struct Entry {
    time: f64,
    place: u64,
    /// An edge and its piece.
    encoded: SmallVec<[u8; 32]>,
}

impl Spilled for Entry {
    fn write(&self, block: &mut Vec<u8>) {
        put(block, [self.time.to_bits(), self.place]);
        put_bytes(block, &self.encoded);
    }

    fn read(words: &mut Words<'_>) -> Self {
        Self {
            time: words.float(),
            place: words.word(),
            encoded: SmallVec::from_slice(words.bytes()),
        }
    }

    fn heap_bytes(&self) -> usize {
        if self.encoded.spilled() { self.encoded.capacity() } else { 0 }
    }
}

pub(super) struct SortedPieces {
    sorter: Background<Sorter<Entry, (i64, u64)>>,
    count: u64,
    buffer: Vec<u8>,
}

fn sorter_for(containers: usize) -> Sorter<Entry, (i64, u64)> {
    let budget = sort_budget(containers, SORT_BYTES_PER_CONTAINER).max(LEAST_SORT_BYTES);
    Sorter::new(budget, |entry| (time_key(entry.time), entry.place))
}

impl SortedPieces {
    pub fn new() -> Self {
        Self { sorter: Background::new(sorter_for(0)), count: 0, buffer: Vec::new() }
    }

    pub fn expect_containers(&mut self, count: usize) {
        self.sorter.replace_if_unstarted(sorter_for(count));
    }

    /// Adds `piece` as it is met at `edge`, which has `place` in the input.
    pub fn add(&mut self, edge: Edge, place: u64, piece: &Piece<'_>) -> io::Result<()> {
        self.buffer.clear();
        let encoded = postcard::to_extend(&(edge, piece), mem::take(&mut self.buffer));
        self.buffer = encoded.map_err(io::Error::other)?;
        self.count += 1;
        let time = piece.times[edge as usize];
        self.sorter.push(Entry { time, place, encoded: SmallVec::from_slice(&self.buffer) })
    }

    /// Hands them all over, and shows the progress on a terminal.
    pub fn drain(self, mut take: impl FnMut(Edge, Piece<'_>) -> io::Result<()>) -> io::Result<()> {
        let (progress, mut done) = (terminal::progress("Writing", Some(self.count)), 0);
        let sorter = self.sorter.join()?;
        read_ahead(
            |feed| sorter.drain(|entry| feed.push(entry)),
            |entry: Entry| {
                done += 1;
                if done % 65_536 == 0 {
                    progress.set_position(done);
                }
                let (edge, piece) =
                    postcard::from_bytes(&entry.encoded).map_err(io::Error::other)?;
                take(edge, piece)
            },
        )
    }
}
