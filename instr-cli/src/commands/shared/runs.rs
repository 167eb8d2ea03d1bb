//! Reads several runs, for the subcommands that take them together.

use std::path::PathBuf;

use anyhow::ensure;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::misuse::Misuse;
use super::reading::{Input, analyse};
use crate::analysis::{Note, Omission, Summary};
use crate::input::{ReadOptions, is_standard_stream, name_of};
use crate::terminal;

/// What is said of each run besides its figures.
#[derive(Serialize)]
pub struct Run {
    #[serde(flatten)]
    pub input: Input,
    pub seconds: f64,
    pub notes: Vec<Note>,
    pub complete: bool,
    pub omissions: Vec<Omission>,
}

pub fn check_standard_input<'a>(
    paths: impl IntoIterator<Item = &'a PathBuf>,
) -> anyhow::Result<()> {
    let from_input = paths.into_iter().filter(|path| is_standard_stream(path)).count();
    ensure!(from_input < 2, Misuse("only one of the traces can come from standard input".into()));
    Ok(())
}

/// Reads independent runs of one program.
pub fn analyse_all(
    paths: &[PathBuf],
    options: ReadOptions,
) -> anyhow::Result<(Vec<Run>, Vec<Summary>)> {
    let mut seen = FxHashSet::default();
    for path in paths.iter().filter(|path| path.canonicalize().is_ok_and(|it| !seen.insert(it))) {
        let name = name_of(path);
        terminal::warn(format_args!("{name} is given twice, so the noise seems less than it is"));
    }
    let read = |path: &PathBuf| {
        let (input, summary) = analyse(path, options)?;
        let Summary { seconds, notes, complete, omissions, .. } = summary;
        // The largest tables have no part in what follows, and there may be many runs.
        let (call_tree, slowest) = (Vec::new(), Vec::new());
        let summary =
            Summary { notes: Vec::new(), omissions: Vec::new(), call_tree, slowest, ..summary };
        Ok((Run { input, seconds, notes, complete, omissions }, summary))
    };
    paths.iter().map(read).collect()
}

/// The name of a single run; or the first and the last of several, and their number.
pub fn title(runs: &[Run]) -> String {
    match runs {
        [first, .., last] => {
            format!("{} ... {} ({} runs)", first.input.file, last.input.file, runs.len())
        }
        _ => runs.iter().map(|run| run.input.file.as_str()).collect(),
    }
}

/// The files of the runs that are incomplete, if there are any.
pub fn incomplete(runs: &[Run]) -> Option<String> {
    let files: Vec<_> =
        runs.iter().filter(|run| !run.complete).map(|run| &*run.input.file).collect();
    (!files.is_empty()).then(|| files.join(", "))
}

/// The repairs, omissions and notes of some runs. What all of them share is said once, of `subject`.
pub fn notes(runs: &[Run], subject: &str) -> Vec<String> {
    fn sentences(run: &Run) -> impl Iterator<Item = &String> {
        let omissions = run.omissions.iter().map(|omission| &omission.sentence);
        omissions.chain(run.notes.iter().map(|note| &note.sentence))
    }
    let mut notes: Vec<_> = runs.iter().filter_map(|run| run.input.repairs_note()).collect();
    for (index, run) in runs.iter().enumerate() {
        for sentence in sentences(run) {
            match runs.iter().all(|other| sentences(other).any(|it| it == sentence)) {
                true if index == 0 => notes.push(format!("{subject}: {sentence}")),
                true => {}
                false => notes.push(format!("{}: {sentence}", run.input.file)),
            }
        }
    }
    notes
}
