//! The folder of a run's journals, and the names of a run's files.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use crate::journal::RunId;
use crate::model::WorldRank;
use crate::os::access::Mode;
use crate::os::files;

/// `<stem>.<run>.journals`.
pub fn folder_of_run(stem: &Path, run: RunId) -> PathBuf {
    files::with_suffix(stem, format!(".{run}.journals"))
}

/// Creates `folder` unless it exists. A host that lacks the place for it takes a private folder
/// among its temporary files.
pub fn create_here_or_in_temporary(folder: &Path, mode: Mode) -> io::Result<PathBuf> {
    let temporary = || env::temp_dir().join(folder.file_name().unwrap_or_default());
    create_here(folder, mode)
        .or_else(|error| create_here(&temporary(), Mode::PRIVATE).map_err(|_| error))
}

/// Creates `folder` unless it exists: the other ranks of the host try at the same time.
pub fn create_here(folder: &Path, mode: Mode) -> io::Result<PathBuf> {
    match mode.create_folder(folder) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(folder.into()),
    }
}

/// The name of a rank's journal.
pub fn journal_name(run: RunId, rank: WorldRank) -> String {
    format!("rank-{rank}.{run}.journal")
}

/// What the names of a run's journals share, and those of other runs don't.
pub fn run_in_name(journal: &Path) -> Option<&OsStr> {
    Path::new(journal.file_stem()?).extension()
}

/// The journals in `folder`, in no order.
pub fn journals_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths: Vec<_> =
        fs::read_dir(folder)?.map(|it| Ok(it?.path())).collect::<io::Result<_>>()?;
    paths.retain(|path| path.extension().is_some_and(|it| it == "journal"));
    Ok(paths)
}

/// Removes a journal from a run's folder, so that the folder can be removed too.
///
/// NFS and FUSE keep a deleted file under a hidden name in its folder until no process has it open
/// or mapped. So the journal leaves the folder first.
pub fn remove_journal(journal: &Path) {
    let name = journal.file_name().unwrap_or_default();
    let outside = journal.parent().map(|folder| files::with_suffix(folder, "."));
    let outside = outside.map(|start| files::with_suffix(&start, name));
    let moved = outside.filter(|outside| fs::rename(journal, outside).is_ok());
    _ = fs::remove_file(moved.as_deref().unwrap_or(journal));
}

/// Removes the copies of other hosts' journals that a killed rank had only partly received.
pub(super) fn remove_partial_journals(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name().into_string().unwrap_or_default();
        if name.starts_with("rank-") && name.ends_with(".part") {
            _ = fs::remove_file(entry.path());
        }
    }
}
