//! Finds what a bounded journal has kept: the oldest checkpoint after which no block is missing.

use std::collections::BTreeMap;
use std::io;

use super::scan::{Loss, Scan};
use super::source::{Extent, Source};
use super::splice;
use crate::journal::format::block::{BlockKind, Header, Stream};
use crate::journal::format::checkpoint::Checkpoint;
use crate::journal::format::moment::LocalMoment;

/// How much of a bounded journal is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum History {
    /// All that it has kept.
    #[default]
    All,
    /// Only what follows its last checkpoint, which is enough to tell what is open at the end.
    Latest,
}

/// What is left of one stream.
#[derive(Default)]
pub(super) struct Remains {
    /// The longest intact version of each block.
    pub blocks: BTreeMap<u32, Extent>,
    /// The windows that its thread has left, which still hold their blocks.
    pub left: BTreeMap<u32, Extent>,
}

impl Remains {
    /// The first run of indices from `first` on that have no block.
    fn gap_after(&self, first: u32) -> Option<std::ops::RangeInclusive<u32>> {
        let mut present = self.blocks.range(first..).map(|(&index, _)| index).zip(first..=u32::MAX);
        present.find(|(found, wanted)| found != wanted).map(|(found, wanted)| wanted..=found - 1)
    }
}

type Streams = BTreeMap<Stream, Remains>;

/// Drops the blocks that `history` has no use for. `moment` is the present, in a live journal.
pub(super) fn drop_unwanted(
    extents: &mut Vec<Extent>,
    history: History,
    moment: Option<LocalMoment>,
) {
    let now = moment.and_then(LocalMoment::exact).unwrap_or(u64::MAX);
    let checkpoints = extents.iter().filter(|it| it.header.stream == Stream::CHECKPOINTS);
    let mut written = Vec::from_iter(checkpoints.map(|it| it.header.reading));
    written.sort();
    // A kill may have torn the very last.
    let first = written.iter().rev().filter(|it| it.nanos <= now).nth(1).copied();
    if let Some(first) = first.filter(|_| history == History::Latest) {
        extents.retain(|it| !it.is_sealed() || it.header.reading >= first);
    }
}

fn intact_streams(source: &Source<'_>, extents: &[Extent], length: u64) -> io::Result<Streams> {
    let (mut streams, mut bytes) = (Streams::new(), Vec::new());
    for extent @ &Extent { header, offset, is_copy } in extents {
        let fits =
            header.bytes() <= header.room() && (is_copy || offset + header.bytes() <= length);
        if fits && (!extent.is_sealed() || extent.read_checked(source, &mut bytes)?) {
            let Remains { blocks, left } = streams.entry(header.stream).or_default();
            let versions = if extent.is_sealed() { blocks } else { left };
            let known = versions.entry(header.index).or_insert(*extent);
            *known = std::cmp::max_by_key(*known, *extent, |it| it.header.words);
        }
    }
    for Remains { blocks, left } in streams.values_mut() {
        let is_closed = blocks.values().any(|it| it.header.kind == BlockKind::LastBlock);
        if let Some((index, window)) = left.pop_last().filter(|_| !is_closed) {
            blocks.entry(index).or_insert(window);
        }
    }
    Ok(streams)
}

/// The blocks that are missing after a checkpoint.
fn losses(streams: &Streams, checkpoint: &Checkpoint<'_>) -> Vec<Loss> {
    let lost = |(&stream, remains): (&Stream, &Remains)| {
        Some(Loss::Blocks(stream, remains.gap_after(checkpoint.position(stream.0).index)?))
    };
    streams.range(..Stream::CHECKPOINTS).filter_map(lost).collect()
}

/// The body of the checkpoint to start from, or `None` for the start of the journal. If blocks are
/// missing after each, it is the last, which is told with what is lost.
fn choose(source: &Source<'_>, streams: &Streams) -> io::Result<(Option<Vec<u8>>, Vec<Loss>)> {
    let mut chosen = (None, losses(streams, &Checkpoint::default()));
    let checkpoints =
        streams.get(&Stream::CHECKPOINTS).into_iter().flat_map(|it| it.blocks.values());
    for extent in checkpoints {
        if chosen.1.is_empty() && (chosen.0.is_some() || streams.contains_key(&Stream::CATALOG)) {
            break;
        }
        let mut bytes = Vec::new();
        extent.read(source, &mut bytes)?;
        let body = bytes.split_off(Header::BYTES);
        if let Some(lost) = Checkpoint::parse(&body).map(|it| losses(streams, &it)) {
            chosen = (Some(body), lost);
        }
    }
    Ok(chosen)
}

/// Whether the copies of a live journal's blocks have a stretch without a gap.
pub(super) fn is_whole(source: &Source<'_>, extents: &[Extent]) -> io::Result<bool> {
    Ok(choose(source, &intact_streams(source, extents, 0)?)?.1.is_empty())
}

/// The blocks of the kept stretch, which `source` is changed to hold. `length` is that of the file.
pub(super) fn scan(source: &mut Source<'_>, extents: &[Extent], length: u64) -> io::Result<Scan> {
    let mut streams = intact_streams(source, extents, length)?;
    let (body, losses) = choose(source, &streams)?;
    streams.remove(&Stream::CHECKPOINTS);
    let checkpoint = body.as_deref().and_then(Checkpoint::parse);
    let blocks = splice::splice(source, checkpoint, &streams)?;
    let checkpoint = checkpoint.unwrap_or_default();
    let (since_ticks, forgotten) = (checkpoint.since.ticks, checkpoint.forgotten);
    Ok(Scan { blocks, losses, since_ticks, forgotten, ..Scan::default() })
}
