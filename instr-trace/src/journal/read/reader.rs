//! Opens a journal for reading: its blocks, its manifest, its clock, and what it has lost.

use std::io;

use super::scan::{Loss, Scan};
use crate::journal::format::block::{self, BlockKind, Header, Stream};
use crate::journal::format::last_seen;
use crate::journal::{FileHeader, Manifest, Store};
use crate::model::{SiteId, Time};
use crate::os::counter::Reading;
use crate::report::{Findings, ProblemKind};

/// The report names this many losses, and only counts the others.
const NAMED_LOSSES: usize = 12;

/// The part of a journal that is read.
#[derive(Clone, Copy)]
pub struct Snapshot {
    /// The number of bytes, from the start of the file.
    pub length: u64,
    /// Whether some records may be only in windows, as after a crash or on a full disk. Otherwise
    /// windows are skipped, since threads may still be writing to them.
    pub needs_windows: bool,
}

impl Snapshot {
    /// All of a file that no process writes to any more.
    pub fn of_file(store: &Store) -> io::Result<Self> {
        Ok(Self { length: store.len()?, needs_windows: true })
    }
}

/// Where a block's header and records lie.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub offset: u64,
    pub header: Header,
}

impl Extent {
    pub fn is_sealed(&self) -> bool {
        self.header.kind != BlockKind::Window
    }

    pub fn read(&self, store: &Store, bytes: &mut Vec<u8>) -> io::Result<()> {
        bytes.resize(self.header.bytes() as usize, 0);
        store.read_at(bytes, self.offset)
    }

    /// Reads the block, and returns whether its checksum is right.
    pub fn read_checked(&self, store: &Store, bytes: &mut Vec<u8>) -> io::Result<bool> {
        self.read(store, bytes)?;
        Ok(!self.is_sealed() || block::has_checksum(&bytes[Header::BYTES..], self.header.checksum))
    }
}

/// Turns ticks into trace time.
#[derive(Clone, Copy)]
pub(super) struct Calibration {
    start: u64,
    seconds_per_tick: f64,
}

impl Calibration {
    fn between(first: Reading, last: Reading) -> Self {
        let seconds = last.nanos.saturating_sub(first.nanos) as f64 * 1e-9;
        let ticks = last.ticks.saturating_sub(first.ticks).max(1);
        Self { start: first.ticks, seconds_per_tick: seconds / ticks as f64 }
    }

    #[inline]
    pub fn time(self, ticks: u64) -> Time {
        let elapsed = ticks.wrapping_sub(self.start) as i64;
        Time::from_seconds(elapsed as f64 * self.seconds_per_tick).unwrap_or(Time::ZERO)
    }
}

/// The blocks of records of a journal.
pub(crate) struct Reader<'a> {
    pub(super) store: &'a Store,
    pub(in crate::journal) blocks: Vec<Extent>,
    pub(super) calibration: Calibration,
    /// Whether a later release wrote it.
    pub(super) is_newer: bool,
}

impl<'a> Reader<'a> {
    /// Finds the blocks, and reads the catalog.
    pub fn open(store: &'a Store, snapshot: Snapshot) -> io::Result<(Self, Manifest)> {
        let header = FileHeader::read(store, snapshot.length)?;
        let Scan { mut blocks, mut salvage, catalog_window, losses, readings } =
            Scan::of(store, snapshot, header.map_or(0, |header| header.streams))?;
        // Every window has a reading of the clocks, and the catalog's was taken at the start. So a
        // journal with any record has the two readings that calibration needs.
        let Some([earliest, last]) = readings else { return Err(why_empty(store, snapshot)) };
        let last = last_seen::read(store).map_or(last, |seen| seen.max(last));
        let first = header.map_or(earliest, |header| header.start);
        let calibration = Calibration::between(first, last);

        let catalog_blocks = blocks.partition_point(|block| block.header.stream == Stream::CATALOG);
        salvage.extend(blocks.drain(..catalog_blocks));
        salvage.sort_by_key(|block| (block.header.index, block.header.words));
        let mut manifest = Manifest::read(store, &salvage, catalog_window, snapshot.length)?;
        manifest.header = header.unwrap_or_default();
        manifest.readings = [first, last];
        if !manifest.simulated {
            manifest.end = calibration.time(last.ticks);
        }
        let has_windows = blocks.iter().any(|block| !block.is_sealed());
        report_damage(header, snapshot, &losses, has_windows, &mut manifest.findings);
        Ok((Self { store, blocks, calibration, is_newer: manifest.header.is_newer }, manifest))
    }

    /// Changes the conversion from ticks to time, so that the ticks `start` are time 0. Returns the
    /// time of the ticks `last`.
    pub fn recalibrate(&mut self, start: u64, seconds_per_tick: f64, last: u64) -> Time {
        self.calibration = Calibration { start, seconds_per_tick };
        self.calibration.time(last)
    }
}

fn why_empty(store: &Store, snapshot: Snapshot) -> io::Error {
    let mut start = [0; 16];
    let start = &mut start[..snapshot.length.min(16) as usize];
    let reason = match store.read_at(start, 0) {
        Err(error) => return error,
        Ok(()) if start.is_empty() => "the file is empty",
        Ok(()) if FileHeader::recognizes(start) => "it is cut short or damaged, and has no block",
        Ok(()) => "it is not a journal of instr",
    };
    io::Error::new(io::ErrorKind::InvalidData, reason)
}

fn report_damage(
    header: Option<FileHeader>,
    snapshot: Snapshot,
    losses: &[Loss],
    has_windows: bool,
    findings: &mut Findings,
) {
    let expected = header.and_then(|header| header.final_length).unwrap_or(0);
    let cause = match header {
        // A tracer that still runs may have been writing it.
        None => snapshot.needs_windows.then(|| "the journal's header is damaged".into()),
        Some(_) if snapshot.length < expected => {
            Some(format!("the journal is cut short, at {} of {expected} bytes", snapshot.length))
        }
        Some(_) => (expected > 0 && has_windows).then(|| "the journal is damaged".into()),
    };
    if !losses.is_empty() {
        let mut named: Vec<_> = losses.iter().take(NAMED_LOSSES).map(Loss::to_string).collect();
        let others = losses.len() - named.len();
        named.extend((others > 0).then(|| format!("{others} other parts")));
        let cause = cause.unwrap_or_else(|| "the journal is cut short or damaged".into());
        findings.add(ProblemKind::DamagedJournal, SiteId::UNKNOWN, || {
            format!("{cause}, and lacks {}", named.join(", "))
        });
    } else if let Some(cause) = cause {
        findings.add(ProblemKind::MendedJournal, SiteId::UNKNOWN, || {
            let windows = if has_windows { "; some are copies that have no checksum" } else { "" };
            format!("{cause}, but no block is missing{windows}")
        });
    }
}
