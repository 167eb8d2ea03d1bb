//! Finds the blocks of a journal, chooses among the copies of each, and notices what is missing.

use std::cmp::Reverse;
use std::fmt;
use std::io;
use std::ops::{Range, RangeInclusive};

use super::reader::Snapshot;
use super::source::{Extent, Source};
use crate::journal::format::block::{BlockKind, FIRST_OFFSET, Header, Stream, WINDOW_BYTES};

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
    /// In a bounded journal, the ticks from which it has all records.
    pub since_ticks: u64,
    /// How many open items a bounded journal had dropped by then for lack of room.
    pub forgotten: u64,
}

impl Scan {
    /// `found` are all headers, and `streams` is how many the file's header knows of.
    pub fn of(
        source: &Source<'_>,
        mut found: Vec<Extent>,
        snapshot: Snapshot,
        streams: u32,
    ) -> io::Result<Self> {
        found.retain(|extent| snapshot.needs_windows || extent.is_sealed());
        // A flush writes partial copies of a block, so several may have one index. The longest
        // comes first.
        found.sort_by_key(|&Extent { header, offset, .. }| {
            (header.stream, header.index, Reverse((header.words, offset)))
        });
        let mut selector =
            BlockSelector { source, snapshot, bytes: Vec::new(), scan: Self::default() };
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
        // The search for a live journal's windows may have missed those that were made meanwhile.
        selector.scan.losses.retain(|loss| !snapshot.is_live || !matches!(loss, Loss::Streams(_)));
        Ok(selector.scan)
    }
}

fn between(first: u32, end: u32) -> Option<RangeInclusive<u32>> {
    (first < end).then(|| first..=end - 1)
}

struct BlockSelector<'a> {
    source: &'a Source<'a>,
    snapshot: Snapshot,
    bytes: Vec<u8>,
    scan: Scan,
}

impl BlockSelector<'_> {
    fn take_stream(&mut self, stream: Stream, extents: &[Extent]) -> io::Result<()> {
        // A window only moves to a larger one, and what it leaves behind is a copy of a block.
        let windows = extents.iter().filter(|extent| !extent.is_sealed());
        let window = windows.clone().max_by_key(|window| window.header.room());
        let sealed: Vec<Extent> = extents.iter().copied().filter(Extent::is_sealed).collect();
        let last_index = sealed.last().map(|block| block.header.index);
        let is_left = |Extent { header, .. }: &&Extent| {
            let has_successor = window.is_some_and(|last| header.index < last.header.index)
                || header.is_replaced() && Some(header.index) < last_index;
            has_successor && header.bytes() <= header.room()
        };
        let left = Vec::from_iter(windows.filter(is_left));
        let is_closed = sealed.iter().any(|block| block.header.kind == BlockKind::LastBlock);
        // The window is ignored if it is older than the stream's blocks, or claims an impossible
        // length.
        let tail = window.filter(|Extent { header, .. }| {
            !is_closed && Some(header.index) >= last_index && header.bytes() <= header.room()
        });
        let mut groups: Vec<_> = (sealed.chunk_by(|a, b| a.header.index == b.header.index))
            .map(|copies| (copies[0].header.index, copies))
            .collect();
        let unsealed = tail.map(|tail| tail.header.index).filter(|&index| Some(index) > last_index);
        let lacks_copy = |index: &u32| sealed.iter().all(|block| block.header.index != *index);
        let only_left = left.iter().map(|window| window.header.index).filter(lacks_copy);
        groups.extend(unsealed.into_iter().chain(only_left).map(|index| (index, [].as_slice())));
        groups.sort_by_key(|&(index, _)| index);

        let mut next = 0;
        for (index, copies) in groups {
            let missing = between(next, index).map(|indices| Loss::Blocks(stream, indices));
            self.scan.losses.extend(missing);
            next = index.saturating_add(1);
            let left = left.iter().copied().find(|window| window.header.index == index);
            let window = left.or(window.filter(|_| Some(index) == last_index));
            let tail = tail
                .filter(|tail| tail.header.index == index)
                .or(left.filter(|_| copies.is_empty()));
            self.take_block(stream, index, copies, window, tail)?;
        }
        if self.snapshot.needs_windows && !self.snapshot.is_live && !is_closed {
            let lacks_end = tail.is_none_or(|tail| tail.header.is_replaced());
            self.scan.losses.extend(lacks_end.then_some(Loss::End(stream)));
            if stream == Stream::CATALOG {
                let end = self.snapshot.length.min(FIRST_OFFSET + WINDOW_BYTES);
                self.scan.catalog_window = Some(FIRST_OFFSET + Header::BYTES as u64..end);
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
        let in_window = |window: &Extent, copy: &Extent| Extent { header: copy.header, ..*window };
        let (mut best, in_file) = (None, window.filter(|window| !window.is_copy));
        for copy in copies {
            for place in [*copy].into_iter().chain(in_file.map(|window| in_window(window, copy))) {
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
        // The blocks of a running tracer need no other copy, and are checked as they are decoded.
        Ok(extent.offset + extent.header.bytes() <= self.snapshot.length
            && (!self.snapshot.needs_windows
                || self.snapshot.is_live
                || extent.read_checked(self.source, &mut self.bytes)?))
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
