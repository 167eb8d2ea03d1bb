//! Sorts journals into runs.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::journal_file::is_abandoned;
use super::live::Captures;
use super::{Run, journals_in, watch};
use crate::Error;
use crate::combine::Part;
use crate::journal::{Alignment, History, Member, RunId};
use crate::model::{SiteId, Time};
use crate::os::counter::Reading;
use crate::report::{Affected, Findings, ProblemKind};

/// What is kept of a look at a journal.
struct Found {
    /// As if it were alone.
    run: Run,
    member: Option<Member>,
    alignments: Vec<Alignment>,
    readings: [Reading; 2],
    is_finished: bool,
    lifetime: Time,
    process: Option<u32>,
}

impl Found {
    fn at(path: &Path, captures: &Arc<Captures>) -> Result<Self, Error> {
        let journal = captures.open(path)?;
        let (_, manifest, _) = journal.contents()?;
        Ok(Self {
            lifetime: journal.lifetime(&manifest),
            run: Run {
                lead: path.into(),
                outputs: manifest.outputs,
                keeps_journals: manifest.options.keep_journal,
                parts: Vec::new(),
                findings: Findings::default(),
                settings: Vec::new(),
                captures: Arc::clone(captures),
            },
            member: manifest.member,
            alignments: manifest.alignments,
            readings: manifest.readings,
            is_finished: !is_abandoned(&manifest.header) || journal.capture.is_some(),
            process: manifest.file_identity.map(|identity| identity.process),
        })
    }

    fn part(&self) -> Option<Part> {
        let Self { readings, is_finished, lifetime, .. } = *self;
        let (path, alignments) = (self.run.lead.clone(), self.alignments.clone());
        Some(Part {
            path,
            member: self.member.clone()?,
            alignments,
            readings,
            is_finished,
            lifetime,
        })
    }

    /// Whether `rank` is the same process, where the preloaded library has a tracer beside that of
    /// `#[instr_core::main]`.
    fn encloses(&self, rank: &Self) -> bool {
        let began = rank.readings[0];
        self.process.is_some()
            && self.process == rank.process
            && self.readings[0] < began
            && (!self.is_finished || began < self.readings[1])
    }
}

impl Run {
    /// The runs of these journals, and of those in these folders, the earliest first.
    ///
    /// # Errors
    ///
    /// [`Error::Read`] if one of `paths` can't be read, if a process still writes to a journal, or if
    /// there are journals and none can be read.
    pub fn find(paths: &[PathBuf]) -> Result<Vec<Self>, Error> {
        Self::among(journals_among(paths)?, paths, &Arc::default())
    }

    /// Like `find`. The journals that processes still write to are read as they are now.
    ///
    /// # Errors
    ///
    /// [`Error::Read`] if one of `paths` can't be read, or there are journals and none can be read.
    pub fn find_live(paths: &[PathBuf], history: History) -> Result<Vec<Self>, Error> {
        let journals = journals_among(paths)?;
        let captures = Arc::new(Captures::of(&journals, history)?);
        Self::among(journals, paths, &captures)
    }

    /// `paths` are those that the user has named.
    fn among(
        journals: Vec<PathBuf>,
        paths: &[PathBuf],
        captures: &Arc<Captures>,
    ) -> Result<Vec<Self>, Error> {
        let (mut found, mut unreadable) = (Vec::new(), Vec::new());
        for path in journals {
            match Found::at(&path, captures) {
                Ok(journal) => found.push(journal),
                Err(error) if paths.contains(&path) || Self::is_still_going(&error) => {
                    return Err(error);
                }
                // A rank may die before its journal has a block.
                Err(error) => unreadable.push(error),
            }
        }
        let mut runs = sort_into_runs(found);
        for error in unreadable {
            let Some(first) = runs.first_mut() else { return Err(error) };
            // If it is a rank's, that rank is missing, which explains what follows.
            let (affected, kind) = (Affected::Ranks(&[]), ProblemKind::DamagedJournal);
            first.findings.add_about(affected, kind, SiteId::UNKNOWN, 1, || error.to_string());
        }
        Ok(runs)
    }

    /// Whether `find` failed only because a process has not ended.
    pub fn is_still_going(error: &Error) -> bool {
        matches!(error, Error::Read { source, .. } if source.kind() == io::ErrorKind::ResourceBusy)
    }
}

fn journals_among(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let mut journals = Vec::new();
    for path in paths.iter().filter(|path| !watch::is_note(path)) {
        let unreadable = |source| Error::Read { path: path.clone(), source };
        match path.is_dir() {
            true => journals.extend(journals_in(path).map_err(unreadable)?),
            false => journals.push(path.clone()),
        }
    }
    journals.sort();
    journals.dedup();
    Ok(journals)
}

fn sort_into_runs(found: Vec<Found>) -> Vec<Run> {
    let (mut ranks, mut others): (Vec<_>, Vec<_>) =
        found.into_iter().partition(|journal| journal.member.is_some());
    // Of two copies of a rank's journal, the one that goes further counts.
    let place = |it: &Found| it.member.as_ref().map(|member| (member.run, member.rank));
    ranks.sort_by_key(|rank| (place(rank), std::cmp::Reverse(rank.readings[1])));
    ranks.dedup_by_key(|rank| place(rank));

    let mut runs: BTreeMap<(RunId, u32), (Reading, Run)> = BTreeMap::new();
    for rank in ranks {
        let Some(part) = rank.part() else { continue };
        let guests: Vec<_> = (others.extract_if(.., |other| other.encloses(&rank)))
            .map(|guest| Part { path: guest.run.lead, readings: guest.readings, ..part.clone() })
            .collect();
        let key = (part.member.run, part.member.size);
        let (_, run) = runs.entry(key).or_insert((rank.readings[0], rank.run));
        run.parts.extend([part].into_iter().chain(guests));
    }
    let mut all: Vec<_> = runs.into_values().collect();
    all.extend(others.into_iter().map(|other| (other.readings[0], other.run)));
    all.sort_by_key(|(start, _)| start.nanos);
    all.into_iter().map(|(_, run)| run).collect()
}
