//! Puts pieces in time order, and those of one time in the order of the input.

use std::{io, mem};

use smallvec::SmallVec;

use super::piece::{Edge, Piece};
use crate::terminal;
use instr_trace::spill::{Sorter, Spilled, Words, put, put_bytes, time_key};

/// More is slower: most traces are nearly in order, and this much stays in the cache.
const SORT_BYTES: usize = 2 << 20;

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
    sorter: Sorter<Entry, (i64, u64)>,
    count: u64,
    buffer: Vec<u8>,
}

impl SortedPieces {
    pub fn new() -> Self {
        let sorter = Sorter::new(SORT_BYTES, |entry: &Entry| (time_key(entry.time), entry.place));
        Self { sorter, count: 0, buffer: Vec::new() }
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
        self.sorter.drain(|entry| {
            done += 1;
            if done % 65_536 == 0 {
                progress.set_position(done);
            }
            let (edge, piece) = postcard::from_bytes(&entry.encoded).map_err(io::Error::other)?;
            take(edge, piece)
        })
    }
}
