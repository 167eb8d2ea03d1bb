//! Reads a journal while its process writes to it, without the help of that process.
//!
//! What could change is copied at once: the windows, and in a bounded journal the blocks too. The
//! windows come first and the catalog last, so each stream is whole and all that it uses is defined.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::source::{Copies, Extent, Source, find_headers};
use super::stretch::{self, History};
use crate::journal::format::block::{BlockKind, Header, Stream};
use crate::journal::format::moment::LocalMoment;
use crate::journal::format::record::RecordCursor;
use crate::journal::{FileHeader, Moment, Stamp, Store};

/// The writer may overtake a reader that loses its core.
const ATTEMPTS: usize = 100;
/// After this many, only the end of a bounded journal is copied, which takes less time.
const WHOLE_ATTEMPTS: usize = 20;

/// A live journal as it was at one moment.
#[derive(Debug)]
pub(crate) struct Capture {
    pub(super) header: FileHeader,
    pub(super) extents: Vec<Extent>,
    pub(super) copies: Arc<Copies>,
    pub(super) moment: Option<LocalMoment>,
}

impl Capture {
    /// `moment` must be past. Later records are left out when the capture is read.
    pub fn take(
        journal: &Store,
        copies: &Arc<Copies>,
        moment: Moment,
        history: History,
    ) -> io::Result<Self> {
        let (start, moment) = (copies.end.load(Relaxed), moment.in_process_of(journal));
        let source = Source { journal, copies: Some(Arc::clone(copies)) };
        for attempt in 0..ATTEMPTS {
            copies.end.store(start, Relaxed);
            let history = if attempt < WHOLE_ATTEMPTS { history } else { History::Latest };
            // The header may be half written, and a process that finishes shortens its file.
            let Some(header) = FileHeader::read(journal, journal.len()?)? else {
                std::thread::sleep(std::time::Duration::from_millis(5));
                continue;
            };
            match copy(&source, copies, header, (history, moment)) {
                Ok(Some(extents)) => {
                    return Ok(Self { header, extents, copies: Arc::clone(copies), moment });
                }
                Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => return Err(error),
                _ => {}
            }
        }
        Err(io::Error::other(match FileHeader::read(journal, journal.len()?)? {
            None => "a process has locked it, and it has no header of a journal",
            Some(_) => {
                "its process overwrites it faster than it can be read; raise `tracing/keep-last`"
            }
        }))
    }
}

/// `None` if the writer got in the way.
fn copy(
    source: &Source<'_>,
    copies: &Copies,
    header: FileHeader,
    (history, moment): (History, Option<LocalMoment>),
) -> io::Result<Option<Vec<Extent>>> {
    let (journal, mut bytes) = (source.journal, Vec::new());
    let (blocks, windows): (Vec<_>, Vec<_>) =
        find_headers(journal, 0, journal.len()?)?.into_iter().partition(Extent::is_sealed);
    let mut copy_windows = |of_catalog: bool| {
        let own = windows.iter().filter(|it| (it.header.stream == Stream::CATALOG) == of_catalog);
        own.map(|window| copy_window(journal, window.offset, copies, &mut bytes)).collect()
    };
    let of_threads: io::Result<Option<Vec<_>>> = copy_windows(false);
    let mut blocks =
        find_headers(journal, blocks.first().map_or(0, |it| it.offset), journal.len()?)?;
    blocks.retain(Extent::is_sealed);
    let (Some(of_threads), Some(of_catalog)) = (of_threads?, copy_windows(true)?) else {
        return Ok(None);
    };
    let is_catalog = |it: &&Extent| it.header.stream == Stream::CATALOG;
    let last_sealed = blocks.iter().filter(is_catalog).map(|it| it.header.index).max();
    let in_window = of_catalog.iter().map(|it| it.header.index).max().unwrap_or_default();
    if !header.is_bounded && in_window > last_sealed.map_or(0, |index| index + 1) {
        return Ok(None);
    }
    let mut extents = [of_catalog, of_threads].concat();
    drop_blocks_after_gaps(&mut blocks, &extents);
    if !header.is_bounded {
        return Ok(Some([extents, blocks].concat()));
    }
    stretch::drop_unwanted(&mut blocks, history, moment);
    // The oldest are the next to be overwritten.
    blocks.sort_by_key(|block| block.header.reading);
    for block in blocks {
        block.read(source, &mut bytes)?;
        extents.push(copies.add(block.header, &bytes)?);
    }
    Ok(stretch::is_whole(source, &extents)?.then_some(extents))
}

/// `None` if the window is emptied again and again while it is read.
fn copy_window(
    journal: &Store,
    offset: u64,
    copies: &Copies,
    bytes: &mut Vec<u8>,
) -> io::Result<Option<Extent>> {
    let read_header = || {
        let mut header = [0; Header::BYTES];
        journal.read_at(&mut header, offset).map(|()| Header::parse(&header))
    };
    for _ in 0..ATTEMPTS {
        let Some(header) = read_header()? else { continue };
        bytes.resize(header.bytes().min(header.room()) as usize, 0);
        journal.read_at(bytes, offset)?;
        if read_header()?.is_some_and(|after| after.index == header.index) {
            return copies.add(header, bytes).map(Some);
        }
    }
    Ok(None)
}

/// Of the blocks that were sealed since the `windows` were copied, the search may have missed some.
fn drop_blocks_after_gaps(blocks: &mut Vec<Extent>, windows: &[Extent]) {
    let mut next = BTreeMap::new();
    for Header { stream, index, .. } in windows.iter().map(|window| window.header) {
        next.entry(stream).and_modify(|next| *next = index.max(*next)).or_insert(index);
    }
    blocks.sort_by_key(|block| (block.header.stream, block.header.index));
    blocks.retain(|&Extent { header, .. }| {
        let Some(next) = next.get_mut(&header.stream) else { return true };
        let follows = header.index <= *next;
        *next = (*next).max(if follows { header.index.saturating_add(1) } else { 0 });
        follows
    });
}

/// Cuts off the records that were made after the ticks `last`.
pub(super) fn trim(source: &Source<'_>, blocks: &mut [Extent], last: u64) -> io::Result<()> {
    let mut bytes = Vec::new();
    for block in blocks.iter_mut().filter(|it| !it.is_sealed() || it.header.reading.ticks > last) {
        block.read(source, &mut bytes)?;
        let (mut cursor, mut end) = (RecordCursor::default(), 0);
        while let Some(record) = cursor.next(&bytes[Header::BYTES..])
            && !matches!(record.stamp, Stamp::Ticks(ticks) if ticks > last)
        {
            end = cursor.offset();
        }
        // A window has no checksum that would now be wrong.
        (block.header.words, block.header.kind) =
            ((Header::WORDS + end / 8) as u32, BlockKind::Window);
    }
    Ok(())
}

/// The first word of each window of a live journal, which changes with every record.
#[derive(Default)]
pub(crate) struct WindowMarks(Vec<(u64, [u8; 8])>);

impl WindowMarks {
    /// Reads them again, and returns whether any has changed. If it `searches`, or knows none, it
    /// also finds the new windows.
    pub fn update(&mut self, journal: &Store, searches: bool) -> bool {
        let mut offsets = Vec::from_iter(self.0.iter().map(|&(offset, _)| offset));
        if searches || offsets.is_empty() {
            let found = journal.len().and_then(|length| find_headers(journal, 0, length));
            offsets =
                found.iter().flatten().filter(|it| !it.is_sealed()).map(|it| it.offset).collect();
        }
        let read = |offset| {
            let mut mark = [0; 8];
            journal.read_at(&mut mark, offset).ok().map(|()| (offset, mark))
        };
        let earlier =
            std::mem::replace(&mut self.0, offsets.into_iter().filter_map(read).collect());
        earlier != self.0
    }
}
