//! Opens a journal for reading: its blocks, its manifest, its clock, and what it has lost.

use std::io;

use super::live::{self, Capture};
use super::scan::{Loss, Scan};
use super::source::{Copies, Extent, Source, find_headers};
use super::stretch::{self, History};
use crate::journal::format::block::Stream;
use crate::journal::format::last_seen;
use crate::journal::format::moment::LocalMoment;
use crate::journal::{FileHeader, Manifest, Moment, Store};
use crate::model::{SiteId, Time};
use crate::os::counter::Reading;
use crate::report::{Findings, ProblemKind, counted};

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
    /// Whether the file may change while it is read, so that parts of it must be copied first.
    pub is_live: bool,
}

impl Snapshot {
    /// All that a process which still writes has recorded by the time of reading.
    pub const LIVE: Self = Self { length: u64::MAX, needs_windows: true, is_live: true };

    /// All of a file that no process writes to any more.
    pub fn of_file(store: &Store) -> io::Result<Self> {
        Ok(Self { length: store.len()?, needs_windows: true, is_live: false })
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

    /// By what part of it the length of a tick differs from that in `other`.
    pub fn difference_from(self, other: Self) -> f64 {
        (self.seconds_per_tick / other.seconds_per_tick - 1.0).abs()
    }

    /// What the clocks of a process that started at `first` read at a moment.
    fn reading_at(self, first: Reading, moment: LocalMoment) -> Reading {
        let (LocalMoment::Exact(nanos) | LocalMoment::Estimated(nanos)) = moment;
        let ticks = nanos.saturating_sub(first.nanos) as f64 * 1e-9 / self.seconds_per_tick;
        Reading { ticks: first.ticks.saturating_add(ticks as u64), nanos }
    }

    #[inline]
    pub fn time(self, ticks: u64) -> Time {
        let elapsed = ticks.wrapping_sub(self.start) as i64;
        Time::from_seconds(elapsed as f64 * self.seconds_per_tick).unwrap_or(Time::ZERO)
    }
}

/// The blocks of records of a journal.
pub(crate) struct Reader<'a> {
    pub(super) source: Source<'a>,
    pub(in crate::journal) blocks: Vec<Extent>,
    pub(super) calibration: Calibration,
    /// Whether a later release wrote it.
    pub(super) is_newer: bool,
}

impl<'a> Reader<'a> {
    /// Finds the blocks, and reads the catalog.
    pub fn open(journal: &'a Store, snapshot: Snapshot) -> io::Result<(Self, Manifest)> {
        Self::open_part(journal, snapshot, History::All)
    }

    /// Like `open`, but may leave out the older part of a bounded journal.
    pub fn open_part(
        journal: &'a Store,
        snapshot: Snapshot,
        history: History,
    ) -> io::Result<(Self, Manifest)> {
        if snapshot.is_live {
            let capture =
                Capture::take(journal, &Copies::beside(journal)?, Moment::now(), history)?;
            return Self::of_capture(journal, &capture);
        }
        let header = FileHeader::read(journal, snapshot.length)?;
        let mut found = find_headers(journal, 0, snapshot.length)?;
        stretch::drop_unwanted(&mut found, history, None);
        Self::of_extents(Source { journal, copies: None }, (header, found), snapshot, None)
    }

    /// Opens a live journal as it was when `capture` was taken.
    pub fn of_capture(journal: &'a Store, capture: &Capture) -> io::Result<(Self, Manifest)> {
        let source = Source { journal, copies: Some(capture.copies.clone()) };
        let found = (Some(capture.header), capture.extents.clone());
        Self::of_extents(source, found, Snapshot::LIVE, capture.moment)
    }

    pub(super) fn of_extents(
        mut source: Source<'a>,
        (header, found): (Option<FileHeader>, Vec<Extent>),
        snapshot: Snapshot,
        now: Option<LocalMoment>,
    ) -> io::Result<(Self, Manifest)> {
        // Every window has a reading of the clocks, and the catalog's was taken at the start. So a
        // journal with any record has the two readings that calibration needs.
        let readings = found.iter().map(|extent| extent.header.reading);
        let Some((earliest, last)) = readings.clone().min().zip(readings.max()) else {
            return Err(why_empty(source.journal, snapshot));
        };
        let mut last = last_seen::read(source.journal).map_or(last, |seen| seen.max(last));
        let first = header.map_or(earliest, |header| header.start);
        let calibration = Calibration::between(first, last);

        let is_bounded = header.is_some_and(|header| header.is_bounded)
            || found.iter().any(|extent| extent.header.stream == Stream::CHECKPOINTS);
        let scan = match is_bounded {
            true => stretch::scan(&mut source, &found, snapshot.length)?,
            false => Scan::of(&source, found, snapshot, header.map_or(0, |header| header.streams))?,
        };
        let Scan { mut blocks, mut salvage, catalog_window, losses, since_ticks, forgotten } = scan;
        let catalog_blocks = blocks.partition_point(|block| block.header.stream == Stream::CATALOG);
        salvage.extend(blocks.drain(..catalog_blocks));
        salvage.sort_by_key(|block| (block.header.index, block.header.words));
        let length = if snapshot.is_live { source.journal.len()? } else { snapshot.length };
        let mut manifest = Manifest::read(&source, &salvage, catalog_window, length)?;
        let has_windows = !is_bounded && blocks.iter().any(|block| !block.is_sealed());
        match now.map(|now| (now, calibration.reading_at(first, now))) {
            // All threads and ranks then end at the same moment.
            Some((LocalMoment::Exact(_), now)) if now.ticks > since_ticks => {
                live::trim(&source, &mut blocks, now.ticks)?;
                last = now;
            }
            Some((_, now)) => last = last.max(now),
            None => {}
        }
        manifest.header = header.unwrap_or_default();
        manifest.readings = [first, last];
        if !manifest.simulated {
            manifest.end = calibration.time(last.ticks);
        }
        report_damage(header, snapshot, &losses, has_windows, &mut manifest.findings);
        if forgotten > 0 {
            manifest.findings.add(ProblemKind::ForgottenItems, SiteId::UNKNOWN, || {
                let items = counted(forgotten, "item");
                format!("of the open states, links, requests and counts of messages, {items} found no room")
            });
        }
        Ok((Self { source, blocks, calibration, is_newer: manifest.header.is_newer }, manifest))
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
        Some(_) => (expected > 0 && has_windows && !snapshot.is_live)
            .then(|| "the journal is damaged".into()),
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
