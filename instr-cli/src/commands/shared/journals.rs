//! Finds the journals that `status` and `snapshot` are asked about.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use instr_trace::journal::History;
use instr_trace::recovery::{JournalFile, Run};

use crate::input::head_of;

pub const JOURNAL_HELP: &str =
    "A journal, a folder of journals, or the name of the trace that the run will write";

/// The runs that `path` stands for, the earliest first. If any still records, it is only those.
pub fn runs_at(path: &Path, history: History) -> anyhow::Result<Vec<Run>> {
    let mut runs = Vec::new();
    for journals in journals_at(path)? {
        runs.extend(Run::find_live(&[journals], history)?);
    }
    if runs.iter().any(Run::is_live) {
        runs.retain(Run::is_live);
    }
    if runs.is_empty() {
        let place = if path.is_dir() { "in" } else { "of" };
        bail!(
            "there is no journal {place} `{}`. A run has one until it finishes, beside its trace or in `tracing/journal-dir`",
            path.display()
        );
    }
    Ok(runs)
}

/// Journals and folders of them.
pub fn journals_at(path: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let is_named = |path: &Path, wanted: &str| path.extension().is_some_and(|it| it == wanted);
    if is_named(path, "journal")
        || is_named(path, "journals")
        || JournalFile::recognizes(&head_of(path))
    {
        return Ok(vec![path.into()]);
    }
    let (folder, start) = match (path.is_dir(), path.parent(), path.file_name()) {
        (false, Some(folder), Some(name)) => (folder, [name.as_encoded_bytes(), b"."].concat()),
        _ => (path, Vec::new()),
    };
    let entries =
        Path::new(".").join(folder).read_dir().with_context(|| folder.display().to_string())?;
    let names = entries.flatten().map(|entry| entry.file_name());
    let mut found = Vec::from_iter(
        names.filter(|it| it.as_encoded_bytes().starts_with(&start)).map(|it| folder.join(it)),
    );
    found.retain(|it| is_named(it, "journals") || is_named(it, "journal") && !path.is_dir());
    found.sort();
    // The journals in a folder may be those of one run's ranks.
    found.extend(path.is_dir().then(|| path.into()));
    Ok(found)
}
