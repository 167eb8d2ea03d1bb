//! The names of the snapshots that `tracing/snapshot-if` causes, and the bound on their number.

use std::fs;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::formats::staged::with_infix;
use crate::journal::Output;
use crate::options::FormatName::{Graphviz, Paje, Perfetto, Ti};

/// The format that a snapshot of this name has.
pub fn output_at(path: &Path) -> Output {
    let is_perfetto = path.extension().is_some_and(|extension| extension == "pftrace");
    Output { format: if is_perfetto { Perfetto } else { Paje }.as_str().into(), path: path.into() }
}

/// The numbered snapshots of a run: `run.snapshot-1.trace` for `run.trace`, and so on.
#[derive(Clone, Debug)]
pub struct SnapshotSeries {
    output: Output,
    most: NonZeroU32,
    /// Older files are those of other runs.
    started: SystemTime,
}

impl SnapshotSeries {
    /// It is named after the first of `outputs` that is a timeline. `None` if there is no output.
    pub fn new(outputs: &[Output], most: NonZeroU32) -> Option<Self> {
        let is_timeline = |it: &&Output| ![Ti.as_str(), Graphviz.as_str()].contains(&&*it.format);
        let first = output_at(&outputs.first()?.path.with_extension("trace"));
        let output = outputs.iter().find(is_timeline).cloned().unwrap_or(first);
        Some(Self { output, most, started: SystemTime::now() })
    }

    fn path(&self, number: u64) -> PathBuf {
        with_infix(&self.output.path, format_args!("snapshot-{number}"))
    }

    /// The numbers of those that exist, lowest first. The ranks of a run share one series.
    fn numbers(&self) -> Vec<u64> {
        let entries = self.output.path.parent().and_then(|folder| folder.read_dir().ok());
        let number_of = |path: PathBuf| {
            let name = path.file_name()?.to_string_lossy();
            let (_, rest) = name.rsplit_once("snapshot-")?;
            rest.split('.').next()?.parse().ok().filter(|&number| self.path(number) == path)
        };
        let mut numbers = Vec::from_iter(
            entries.into_iter().flatten().flatten().filter_map(|it| number_of(it.path())),
        );
        numbers.sort_unstable();
        numbers
    }

    /// Where the next snapshot goes.
    pub fn next_output(&self) -> Output {
        let number = self.numbers().last().map_or(1, |last| last.saturating_add(1));
        Output { path: self.path(number), ..self.output.clone() }
    }

    /// Removes this run's oldest snapshots, so that only as many are left as it may have.
    pub fn remove_oldest(&self) {
        // The clock of a file system may be a tick behind.
        let start = self.started - std::time::Duration::from_millis(10);
        let is_own = |path: &PathBuf| {
            path.symlink_metadata().and_then(|it| it.modified()).is_ok_and(|it| it >= start)
        };
        let own = self.numbers().into_iter().rev().map(|number| self.path(number)).filter(is_own);
        own.skip(self.most.get() as usize).for_each(|path| _ = fs::remove_file(path));
    }
}
