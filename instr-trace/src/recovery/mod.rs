//! Writes the outputs of journals that are on disk: of a process that died or still runs, or of
//! the ranks of a run.

mod destinations;
mod folder;
mod journal_file;
pub mod leftovers;
mod live;
mod progress;
mod recording;
mod run;
mod run_search;
pub mod watch;

use std::io;
use std::path::Path;

pub use folder::{
    create_here, create_here_or_in_temporary, folder_of_run, journal_name, journals_in,
    remove_journal,
};
pub use journal_file::JournalFile;
pub use progress::Progress;
pub use recording::{Recording, Request};
pub use run::Run;
pub use watch::Watch;

pub use crate::formats::staged::with_infix;
use crate::{Error, Report};

/// Writes the outputs of a journal, or of the run whose journals are in a folder. They go into
/// `folder`, if there is one.
pub fn recover(journal: &Path, folder: Option<&Path>) -> Result<Report, Error> {
    if !journal.is_dir() {
        return JournalFile::open(journal)?.recover(folder);
    }
    match Run::find(&[journal.into()])?.as_slice() {
        [run] => run.recover(folder),
        runs => {
            let reason = format!("it is a folder, with the journals of {} runs", runs.len());
            Err(Error::Read { path: journal.into(), source: io::Error::other(reason) })
        }
    }
}
