//! The journals that make one trace: those of a run's ranks, or that of a single process.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::JournalFile;
use super::folder::{remove_journal, remove_partial_journals};
use super::live::Captures;
use super::watch;
use crate::Error;
use crate::combine::{Combiner, Part, missing_ranks};
use crate::journal::{Manifest, Output, Reader};
use crate::order::Sink;
use crate::output::{self, Destination};
use crate::report::{Findings, Report};

/// The journals of one run.
pub struct Run {
    /// The journal of the lowest rank, whose options and outputs count.
    pub(super) lead: PathBuf,
    pub(super) outputs: Vec<Output>,
    pub(super) keeps_journals: bool,
    /// By rank. A process that is no rank has none.
    pub(super) parts: Vec<Part>,
    /// What is wrong with files that were found beside these.
    pub(super) findings: Findings,
    pub(super) settings: Vec<(String, String)>,
    pub(super) captures: Arc<Captures>,
}

impl Run {
    /// The outputs that the run meant to write.
    pub fn outputs(&self) -> &[Output] {
        &self.outputs
    }

    /// Its journal, or for several ranks the folder of the first one's.
    pub fn location(&self) -> &Path {
        if self.parts.is_empty() { &self.lead } else { self.folder() }
    }

    /// Whether a process was still writing to one of its journals when it was found.
    pub fn is_live(&self) -> bool {
        self.parts.iter().map(|part| &part.path).chain([&self.lead]).any(|it| self.captures.has(it))
    }

    /// Overrides options that the run had. A bad one is an error once the run is written.
    pub fn set_options(&mut self, settings: &[(String, String)]) {
        self.settings.extend_from_slice(settings);
    }

    fn open(&self, path: &Path) -> Result<JournalFile, Error> {
        let mut journal = self.captures.open(path)?;
        self.settings.iter().try_for_each(|(name, value)| journal.set_option(name, value))?;
        Ok(journal)
    }

    /// Sends the trace's events to `sink`, whose errors come back as [`Error::Read`].
    pub fn read(&self, sink: &mut impl Sink) -> Result<Report, Error> {
        let lead = self.open(&self.lead)?;
        self.with_contents(&lead, |reader, manifest, findings| {
            output::to_sink(reader, manifest, findings, sink).map_err(|it| lead.unreadable(it))
        })
    }

    /// Writes `outputs`, each given as a format and a path. The journals stay as they are.
    ///
    /// # Errors
    ///
    /// If a journal can't be read or an output written.
    pub fn write(&self, outputs: &[(&str, &Path)]) -> Result<Report, Error> {
        self.write_to(&self.open(&self.lead)?.destinations(outputs)?, Findings::default())
    }

    fn write_to(&self, destinations: &[Destination], notes: Findings) -> Result<Report, Error> {
        let lead = self.open(&self.lead)?.for_writing(destinations);
        self.with_contents(&lead, |reader, manifest, mut findings| {
            findings.merge(notes);
            output::to_files(&lead.store, (reader, manifest, findings), destinations)
        })
    }

    /// Writes outputs that were claimed when the run started. It then removes the journals, unless
    /// an option keeps them, or they are still to be combined with those of other hosts.
    pub fn deliver(&self, destinations: &[Destination]) -> Result<Report, Error> {
        let mut report = self.write_to(destinations, Findings::default())?;
        if self.keeps_journals || missing_ranks(&self.parts).next().is_some() {
            report.files.push(self.folder().into());
        } else {
            for journal in self.parts.iter().map(|part| &part.path).chain([&self.lead]) {
                remove_journal(journal);
                watch::forget(journal);
            }
            _ = fs::remove_dir(self.folder());
        }
        Ok(report)
    }

    /// As [`JournalFile::recover`].
    ///
    /// # Errors
    ///
    /// The same as for `instr_core::recover`.
    pub fn recover(&self, folder: Option<&Path>) -> Result<Report, Error> {
        let lead = self.open(&self.lead)?;
        if self.parts.is_empty() {
            return lead.recover(folder);
        }
        let ((_, own, _), mut moved) = (lead.contents()?, Findings::default());
        let destinations = lead.destinations_for_recovery(&own, folder, &mut moved)?;
        if lead.is_original(&own) {
            remove_partial_journals(self.folder());
        }
        self.write_to(&destinations, moved)
    }

    fn folder(&self) -> &Path {
        self.lead.parent().unwrap_or(Path::new("."))
    }

    /// Lends `work` the records of the whole run.
    fn with_contents(
        &self,
        lead: &JournalFile,
        work: impl FnOnce(Reader<'_>, Manifest, Findings) -> Result<Report, Error>,
    ) -> Result<Report, Error> {
        if self.parts.is_empty() {
            let (reader, manifest, mut findings) = lead.contents()?;
            findings.merge(self.findings.clone());
            return work(reader, manifest, findings);
        }
        let spill = lead.store.spill_location();
        let no_room = |source| Error::Create { path: spill.folder(), source };
        let mut combiner = Combiner::new(&self.parts, &lead.store).map_err(no_room)?;
        for part in &self.parts {
            let mut journal = self.open(&part.path)?;
            journal.store = journal.store.spilling_to(spill.clone());
            combiner.add(part, journal.contents()?).map_err(|error| journal.unreadable(error))?;
        }
        let combined = combiner.finish().map_err(no_room)?;
        let store = combined.journal.store();
        let (reader, _) = Reader::open(&store, combined.snapshot).map_err(no_room)?;
        work(reader, combined.manifest, self.findings.clone())
    }
}
