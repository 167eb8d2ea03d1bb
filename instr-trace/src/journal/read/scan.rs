//! Finds the blocks of a journal, chooses among the copies of each, and notices what is missing.

use std::cmp::Reverse;
use std::fmt;
use std::io;
use std::ops::{Range, RangeInclusive};

use super::reader::{Extent, Snapshot};
use crate::journal::Store;
use crate::journal::format::block::{ALIGNMENT, BlockKind, Header, Stream, WINDOW_BYTES};
use crate::os::counter::Reading;

/// A part of a stream that can't be read.
pub(super) enum Loss {
    Blocks(Stream, RangeInclusive<u32>),
    /// The end of the block at that index.
    Part(Stream, u32),
    /// The records that were still in the stream's window.
    End(Stream),
    Streams(RangeInclusive<u32>),
}

#[derive(Default)]
pub(super) struct Scan {
    /// The chosen blocks, sorted by stream and index.
    pub blocks: Vec<Extent>,
    /// The catalog's blocks that have no intact copy. Each entry has a checksum of its own.
    pub salvage: Vec<Extent>,
    /// The catalog's whole window, unless the catalog was closed. Its offset is fixed, so its
    /// entries are found even if its header is damaged.
    pub catalog_window: Option<Range<u64>>,
    pub losses: Vec<Loss>,
    /// The earliest and the latest reading of the clocks in any intact header.
    pub readings: Option<[Reading; 2]>,
}

impl Scan {
    /// `streams` is how many the file's header knows of.
    pub fn of(store: &Store, snapshot: Snapshot, streams: u32) -> io::Result<Self> {
        let mut found = find_headers(store, snapshot.length)?;
        let readings = found.iter().map(|extent| extent.header.reading);
        let readings = readings.clone().min().zip(readings.max()).map(<[_; 2]>::from);
        found.retain(|extent| snapshot.needs_windows || extent.is_sealed());
        // A flush writes partial copies of a block, so several may have one index. The longest
        // comes first.
        found.sort_by_key(|&Extent { header, offset }| {
            (header.stream, header.index, Reverse((header.words, offset)))
        });
        let scan = Self { readings, ..Self::default() };
        let mut selector = BlockSelector { store, snapshot, bytes: Vec::new(), scan };
        let in_catalog = found.partition_point(|extent| extent.header.stream == Stream::CATALOG);
        selector.take_stream(Stream::CATALOG, &found[..in_catalog])?;
        let mut next = 1;
        for extents in found[in_catalog..].chunk_by(|a, b| a.header.stream == b.header.stream) {
            let stream = extents[0].header.stream;
            selector.scan.losses.extend(between(next, stream.0).map(Loss::Streams));
            selector.take_stream(stream, extents)?;
            next = stream.0.saturating_add(1);
        }
        // A tracer that still runs may have made windows since the snapshot.
        let known = if snapshot.needs_windows { streams } else { 0 };
        selector.scan.losses.extend(between(next, known).map(Loss::Streams));
        Ok(selector.scan)
    }
}

fn between(first: u32, end: u32) -> Option<RangeInclusive<u32>> {
    (first < end).then(|| first..=end - 1)
}

/// Finds every intact header. Only such a header is trusted to say how far to skip, so damage to
/// one block hides no other.
fn find_headers(store: &Store, length: u64) -> io::Result<Vec<Extent>> {
    let (mut found, mut offset, mut bytes) = (Vec::new(), ALIGNMENT, [0; Header::BYTES]);
    while offset + Header::BYTES as u64 <= length {
        store.read_at(&mut bytes, offset)?;
        let header = Header::parse(&bytes);
        found.extend(header.map(|header| Extent { offset, header }));
        offset += match header {
            Some(Header { kind: BlockKind::Window, .. }) => WINDOW_BYTES,
            Some(header) => header.bytes().next_multiple_of(ALIGNMENT),
            None => ALIGNMENT,
        };
    }
    Ok(found)
}

struct BlockSelector<'a> {
    store: &'a Store,
    snapshot: Snapshot,
    bytes: Vec<u8>,
    scan: Scan,
}

impl BlockSelector<'_> {
    fn take_stream(&mut self, stream: Stream, extents: &[Extent]) -> io::Result<()> {
        let window = extents.iter().find(|extent| !extent.is_sealed());
        let sealed: Vec<Extent> = extents.iter().copied().filter(Extent::is_sealed).collect();
        let last_index = sealed.last().map(|block| block.header.index);
        let is_closed = sealed.iter().any(|block| block.header.kind == BlockKind::LastBlock);
        // The window is ignored if it is older than the stream's blocks, or claims an impossible
        // length.
        let tail = window.filter(|Extent { header, .. }| {
            !is_closed && Some(header.index) >= last_index && header.bytes() <= WINDOW_BYTES
        });
        let mut groups: Vec<_> = (sealed.chunk_by(|a, b| a.header.index == b.header.index))
            .map(|copies| (copies[0].header.index, copies))
            .collect();
        let unsealed = tail.map(|tail| tail.header.index).filter(|&index| Some(index) > last_index);
        groups.extend(unsealed.map(|index| (index, [].as_slice())));

        let mut next = 0;
        for (index, copies) in groups {
            let missing = between(next, index).map(|indices| Loss::Blocks(stream, indices));
            self.scan.losses.extend(missing);
            next = index.saturating_add(1);
            let window = window.filter(|_| Some(index) == last_index);
            let tail = tail.filter(|tail| tail.header.index == index);
            self.take_block(stream, index, copies, window, tail)?;
        }
        if self.snapshot.needs_windows && !is_closed {
            self.scan.losses.extend(tail.is_none().then_some(Loss::End(stream)));
            if stream == Stream::CATALOG {
                let end = self.snapshot.length.min(ALIGNMENT + WINDOW_BYTES);
                self.scan.catalog_window = Some(ALIGNMENT + Header::BYTES as u64..end);
            }
        }
        Ok(())
    }

    /// Chooses the longest intact version of a block, from its sealed `copies` (longest first) and
    /// the unsealed `tail`. If a copy is damaged, the `window` may still hold the same bytes.
    fn take_block(
        &mut self,
        stream: Stream,
        index: u32,
        copies: &[Extent],
        window: Option<&Extent>,
        tail: Option<&Extent>,
    ) -> io::Result<()> {
        let in_window = |window: &Extent, copy: &Extent| Extent { offset: window.offset, ..*copy };
        let mut best = None;
        for copy in copies {
            for place in [*copy].into_iter().chain(window.map(|window| in_window(window, copy))) {
                if best.is_none() && self.is_intact(place)? {
                    best = Some(place);
                }
            }
        }
        let words = |extent: Option<&Extent>| extent.map_or(0, |extent| extent.header.words);
        if let Some(tail) = tail.filter(|_| words(tail) > words(best.as_ref())) {
            let start = copies.iter().find(|copy| copy.header.words <= tail.header.words);
            if start.map_or(Ok(true), |start| self.is_intact(in_window(tail, start)))? {
                best = Some(self.clamp_to_file(*tail));
            }
        }
        let known = words(copies.first()).max(words(tail));
        if stream == Stream::CATALOG && words(best.as_ref()) < known {
            let damaged = tail.or(copies.first());
            self.scan.salvage.extend(damaged.map(|&extent| self.clamp_to_file(extent)));
        } else if best.is_none() && known as usize > Header::WORDS {
            self.scan.losses.push(Loss::Blocks(stream, index..=index));
        } else if best.is_some() && words(best.as_ref()) < known {
            self.scan.losses.push(Loss::Part(stream, index));
        }
        self.scan.blocks.extend(best);
        Ok(())
    }

    fn is_intact(&mut self, extent: Extent) -> io::Result<bool> {
        // A running tracer's own blocks have no other copy, and are checked as they are decoded.
        Ok(extent.offset + extent.header.bytes() <= self.snapshot.length
            && (!self.snapshot.needs_windows
                || extent.read_checked(self.store, &mut self.bytes)?))
    }

    fn clamp_to_file(&self, mut extent: Extent) -> Extent {
        let room = (self.snapshot.length - extent.offset) / 8;
        extent.header.words = room.min(extent.header.words.into()) as u32;
        extent
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let some = |noun: &str, range: &RangeInclusive<u32>| match (range.start(), range.end()) {
            (first, last) if first == last => format!("{noun} {first}"),
            (first, last) => format!("{noun}s {first} to {last}"),
        };
        let (part, stream) = match self {
            Self::Streams(streams) => {
                return write!(formatter, "all of {}", some("stream", streams));
            }
            Self::Blocks(stream, indices) => (some("block", indices), stream),
            Self::Part(stream, index) => (format!("the end of block {index}"), stream),
            Self::End(Stream::CATALOG) => ("perhaps the end".into(), &Stream::CATALOG),
            Self::End(stream) => ("the end".into(), stream),
        };
        match *stream {
            Stream::CATALOG => write!(formatter, "{part} of the catalog"),
            Stream(number) => write!(formatter, "{part} of stream {number}"),
        }
    }
}
