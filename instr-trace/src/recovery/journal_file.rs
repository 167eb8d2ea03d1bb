//! A journal on disk that this process only reads.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::live::Captures;
use super::watch;
use crate::Error;
use crate::journal::{Capture, FileHeader, History, Manifest, Output, Reader, Snapshot, Store};
use crate::model::{SiteId, Time};
use crate::order::Sink;
use crate::output::{self, Destination};
use crate::report::{Findings, ProblemKind, Report};
use crate::spill::Location;

/// The journal of a process that died or still runs, or one that was kept. It is only read.
#[derive(Debug)]
pub struct JournalFile {
    pub(crate) store: Store,
    /// As the user named it.
    pub(super) name: PathBuf,
    pub(super) settings: Vec<(String, String)>,
    /// What it had when it was opened, if its process still runs.
    pub(super) capture: Option<Arc<Capture>>,
    pub(super) history: History,
}

impl JournalFile {
    /// Whether a file that starts with `bytes` is a journal. Sixteen are enough.
    pub fn recognizes(bytes: &[u8]) -> bool {
        FileHeader::recognizes(bytes)
    }

    /// Refuses a journal that a process still writes to.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Captures::default().open(path)
    }

    /// Like `open`. A journal that a process still writes to is read as it is now.
    pub fn open_live(path: &Path) -> Result<Self, Error> {
        Captures::of(&[path.into()], History::All)?.open(path)
    }

    /// Overrides an option that the process ran with.
    pub fn set_option(&mut self, name: &str, value: &str) -> Result<(), Error> {
        crate::options::Options::default().set(name, value)?;
        self.settings.push((name.into(), value.into()));
        Ok(())
    }

    /// Sends the trace's events to `sink`, whose errors come back as [`Error::Read`].
    pub fn read(self, sink: &mut impl Sink) -> Result<Report, Error> {
        let (reader, manifest, findings) = self.contents()?;
        output::to_sink(reader, manifest, findings, sink).map_err(|error| self.unreadable(error))
    }

    /// Writes outputs other than the journal's own, each given as a format and a path.
    pub fn write(self, outputs: &[(&str, &Path)]) -> Result<Report, Error> {
        let destinations = self.destinations(outputs)?;
        let journal = self.for_writing(&destinations);
        output::to_files(&journal.store, journal.contents()?, &destinations)
    }

    /// Has the temporary files go to the first output's disk, which must have room for the trace.
    pub(super) fn for_writing(self, destinations: &[Destination]) -> Self {
        let Some(first) = destinations.first() else { return self };
        Self {
            store: self.store.spilling_to(Location::Folder(first.target.folder().into())),
            ..self
        }
    }

    /// Does what `instr_core::recover` does, or with a `folder` what
    /// `instr_core::recover_into` does.
    pub fn recover(self, folder: Option<&Path>) -> Result<Report, Error> {
        let ((_, manifest, _), mut notes) = (self.contents()?, Findings::default());
        let destinations = self.destinations_for_recovery(&manifest, folder, &mut notes)?;
        if !manifest.header.is_delivered {
            notes.add(ProblemKind::RecoveredTrace, SiteId::UNKNOWN, || {
                format!(
                    "the trace comes from {}, whose process didn't write it",
                    self.name.display()
                )
            });
        }
        let journal = self.for_writing(&destinations);
        let (reader, manifest, mut findings) = journal.contents()?;
        findings.merge(notes);
        output::to_files(&journal.store, (reader, manifest, findings), &destinations)
    }

    pub(super) fn destinations(
        &self,
        outputs: &[(&str, &Path)],
    ) -> Result<Vec<Destination>, Error> {
        let mut destinations = Vec::new();
        for &(format, path) in outputs {
            let output = Output { format: format.into(), path: path.into() };
            destinations.push(self.destination(&output, &destinations)?);
        }
        Ok(destinations)
    }

    /// The records, the manifest, and all that is known to have gone wrong so far.
    pub(crate) fn contents(&self) -> Result<(Reader<'_>, Manifest, Findings), Error> {
        let opened = match &self.capture {
            Some(capture) => Reader::of_capture(&self.store, capture),
            None => Snapshot::of_file(&self.store)
                .and_then(|all| Reader::open_part(&self.store, all, self.history)),
        };
        let (reader, mut manifest) = opened.map_err(|error| self.unreadable(error))?;
        let comment_file = manifest.options.comment_file.take();
        for (name, value) in &self.settings {
            manifest.options.set(name, value)?;
        }
        // The text of the process's own file is in the journal, and the file may be gone.
        manifest.options.read_comment_file()?;
        manifest.options.comment_file = manifest.options.comment_file.take().or(comment_file);
        let mut findings = std::mem::take(&mut manifest.findings_at_finish);
        let is_told = findings.iter().any(|(kind, ..)| kind == ProblemKind::LostRecords);
        if let Some(lost) = manifest.header.lost.filter(|_| !is_told) {
            findings.add(ProblemKind::LostRecords, SiteId::UNKNOWN, || match lost {
                0 => "the journal stopped growing, and the records after that were lost".into(),
                _ => format!("the journal stopped growing, and {lost} records were lost"),
            });
        }
        if is_abandoned(&manifest.header) && self.capture.is_some() {
            findings.add(ProblemKind::FlushedTrace, SiteId::UNKNOWN, || {
                "it still records, and this is the trace so far".into()
            });
        } else if is_abandoned(&manifest.header) {
            findings.add(ProblemKind::UnfinishedProcess, SiteId::UNKNOWN, || {
                "the process ended without finishing its trace; open states end with it".into()
            });
            manifest.end = manifest.end.max(self.lifetime(&manifest));
        }
        Ok((reader, manifest, findings))
    }

    /// The time up to which a process that abandoned its journal is known to have run.
    pub(super) fn lifetime(&self, manifest: &Manifest) -> Time {
        let is_of_use =
            is_abandoned(&manifest.header) && !manifest.simulated && self.capture.is_none();
        watch::lifetime_of(&self.name).filter(|_| is_of_use).unwrap_or_default()
    }

    pub(super) fn destination(
        &self,
        output: &Output,
        earlier: &[Destination],
    ) -> Result<Destination, Error> {
        let is_journal = output
            .path
            .canonicalize()
            .is_ok_and(|path| self.name.canonicalize().is_ok_and(|journal| journal == path));
        let checked = match is_journal {
            true => Err(io::Error::other("that is the journal itself")),
            false => Destination::claim(output, earlier),
        };
        checked.map_err(|source| Error::Create { path: output.path.clone(), source })
    }

    pub(super) fn unreadable(&self, source: io::Error) -> Error {
        Error::Read { path: self.name.clone(), source }
    }
}

/// Whether the process never closed the journal. On a full disk, closing gives it no final length,
/// but counts its losses. A damaged header has no streams, and says nothing.
pub(super) fn is_abandoned(header: &FileHeader) -> bool {
    let is_closed = header.final_length.is_some() || header.is_delivered || header.lost > Some(0);
    header.streams > 0 && !is_closed
}
