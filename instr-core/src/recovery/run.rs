//! The journals that make one trace: those of a run's ranks, or that of a single process.

use std::fs;
use std::path::{Path, PathBuf};

use super::JournalFile;
use crate::Error;
use crate::combine::{Combiner, Part, missing_ranks};
use crate::journal::{Output, Reader};
use crate::report::{Findings, Report};
use crate::tracer::{self, Destination};

/// The journals of one run. No process writes to them any more.
pub struct Run {
    /// That of the lowest rank, whose options and outputs count.
    pub(super) lead: PathBuf,
    pub(super) outputs: Vec<Output>,
    pub(super) keeps_journals: bool,
    /// By rank. A process that is no rank has none.
    pub(super) parts: Vec<Part>,
    /// What is wrong with files that were found beside these.
    pub(super) findings: Findings,
    pub(super) settings: Vec<(String, String)>,
}

impl Run {
    /// The outputs that the run meant to write, each as a format and a path.
    pub fn outputs(&self) -> Vec<(&str, &Path)> {
        self.outputs.iter().map(Output::as_pair).collect()
    }

    /// Overrides options that the run had. A bad one is an error once the run is written.
    pub fn set_options(&mut self, settings: &[(String, String)]) {
        self.settings.extend_from_slice(settings);
    }

    fn open(&self, path: &Path) -> Result<JournalFile, Error> {
        let mut journal = JournalFile::open(path)?;
        self.settings.iter().try_for_each(|(name, value)| journal.set_option(name, value))?;
        Ok(journal)
    }

    /// Writes `outputs`. The journals are then removed, unless an option keeps them, or they are
    /// still to be combined with those of other hosts.
    ///
    /// # Errors
    ///
    /// If a journal can't be read or an output written. The journals then stay.
    pub fn deliver(&self, outputs: &[(&str, &Path)]) -> Result<Report, Error> {
        let lead = self.open(&self.lead)?;
        let mut report = match self.parts.is_empty() {
            true => self.open(&self.lead)?.write(outputs)?,
            false => self.write_combined(&lead.destinations(outputs)?, Findings::default())?,
        };
        let folder = self.lead.parent().unwrap_or(Path::new("."));
        if self.keeps_journals || missing_ranks(&self.parts).next().is_some() {
            // So that recovering them replaces these outputs.
            lead.store.touch();
            report.files.push(folder.into());
        } else {
            let journals = self.parts.iter().map(|part| &part.path).chain([&self.lead]);
            journals.for_each(|journal| _ = fs::remove_file(journal));
            _ = fs::remove_dir(folder);
        }
        Ok(report)
    }

    /// As [`JournalFile::recover`].
    ///
    /// # Errors
    ///
    /// Those of [`recover`](crate::recover).
    pub fn recover(&self, folder: Option<&Path>) -> Result<Report, Error> {
        let lead = self.open(&self.lead)?;
        if self.parts.is_empty() {
            return lead.recover(folder);
        }
        let ((_, manifest, _), mut findings) = (lead.contents()?, Findings::default());
        let (destinations, is_as_meant) =
            lead.places_for_recovery(&manifest, folder, &mut findings)?;
        let report = self.write_combined(&destinations, findings)?;
        if is_as_meant {
            lead.store.touch();
        }
        Ok(report)
    }

    fn write_combined(
        &self,
        destinations: &[Destination],
        mut findings: Findings,
    ) -> Result<Report, Error> {
        let folder = self.lead.parent().unwrap_or(Path::new("."));
        let no_room = |source| Error::Create { path: folder.into(), source };
        let lead = self.open(&self.lead)?;
        let mut combiner = Combiner::new(&self.parts, &lead.store).map_err(no_room)?;
        for part in &self.parts {
            let journal = self.open(&part.path)?;
            combiner.add(part, journal.contents()?).map_err(|error| journal.unreadable(error))?;
        }
        let combined = combiner.finish().map_err(no_room)?;
        let store = combined.journal.store();
        let (reader, _) = Reader::open(&store, combined.snapshot).map_err(no_room)?;
        findings.merge(self.findings.clone());
        tracer::to_files(reader, combined.manifest, findings, destinations)
    }
}
