//! Notes for how long the processes of `instr record` live.
//!
//! A process that hangs records nothing, so its journal can't tell when it was killed. The file
//! `<journal>.alive` does: it holds the milliseconds for which the journal was seen in use. They are
//! measured by the watcher alone, so the hosts' clocks need not agree.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::folder::{journals_in, run_in_name};
use crate::journal::{FileHeader, Store};
use crate::model::Time;
use crate::os::files;

/// Watches a folder of journals.
pub struct Watch {
    folder: PathBuf,
    /// When each was first seen, until its process has let go of it.
    journals: BTreeMap<PathBuf, Option<Instant>>,
}

enum State {
    Starting,
    InUse,
    Abandoned,
    /// Or moved: its own end counts.
    Closed,
}

impl Watch {
    /// One that has seen nothing yet.
    pub fn of(folder: &Path) -> Self {
        Self { folder: folder.into(), journals: BTreeMap::new() }
    }

    /// Looks once. A trace may end too early by twice the time between two looks.
    pub fn look(&mut self) {
        for journal in journals_in(&self.folder).unwrap_or_default() {
            self.journals.entry(journal).or_insert_with(|| Some(Instant::now()));
        }
        // A run lasts as long as any of its ranks, so one is enough.
        let mut living_runs = BTreeSet::new();
        for (journal, seen) in &mut self.journals {
            let run = run_in_name(journal);
            let Some(first) = seen.filter(|_| !living_runs.contains(&run)) else { continue };
            let milliseconds = first.elapsed().as_millis();
            match state_of(journal) {
                State::Starting => {}
                State::InUse => {
                    living_runs.insert(run);
                    // The text never gets shorter, and emptying the file first could lose it.
                    let file = File::options()
                        .write(true)
                        .create(true)
                        .truncate(false)
                        .open(note_of(journal));
                    _ = file.and_then(|mut file| {
                        file.write_all(format!("{milliseconds}\n").as_bytes())
                    });
                }
                State::Abandoned => *seen = None,
                State::Closed => {
                    forget(journal);
                    *seen = None;
                }
            }
        }
    }
}

fn state_of(journal: &Path) -> State {
    // A tracer takes its lock before it writes anything, and must get it.
    if journal.metadata().is_ok_and(|file| file.len() == 0) {
        return State::Starting;
    }
    match Store::open(journal).and_then(|store| FileHeader::read(&store, store.len()?)) {
        Ok(Some(FileHeader { final_length: Some(_), .. })) => State::Closed,
        Err(error) if error.kind() == io::ErrorKind::NotFound => State::Closed,
        Err(error) if error.kind() == io::ErrorKind::ResourceBusy => State::InUse,
        _ => State::Abandoned,
    }
}

const SUFFIX: &str = ".alive";

fn note_of(journal: &Path) -> PathBuf {
    files::with_suffix(journal, SUFFIX)
}

/// Whether `path` is what a watch has noted of a journal.
pub(crate) fn is_note(path: &Path) -> bool {
    path.to_string_lossy().strip_suffix(SUFFIX).is_some_and(|rest| rest.ends_with(".journal"))
}

/// For how long a watch has seen `journal` in use.
pub(crate) fn lifetime_of(journal: &Path) -> Option<Time> {
    let milliseconds: u64 = fs::read_to_string(note_of(journal)).ok()?.trim().parse().ok()?;
    Time::from_seconds(milliseconds as f64 / 1e3)
}

/// Removes what a watch has noted of `journal`.
pub(crate) fn forget(journal: &Path) {
    _ = fs::remove_file(note_of(journal));
}
