//! Opens a kept or live journal, or the folder with those of a run's ranks.

mod events;

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use instr_trace::Error;
use instr_trace::journal::History;
use instr_trace::order::Sink;
use instr_trace::recovery::{JournalFile, Run};
use instr_trace::report::{Problem, ProblemKind, Report};
use tempfile::{NamedTempFile, TempPath};

use super::ReadError;
use crate::terminal;
pub(super) use events::{pass_on, read};

pub enum Journal {
    /// A journal is read in several passes, so one from a stream has a copy on disk.
    File {
        file: Box<JournalFile>,
        _copy: Option<TempPath>,
    },
    Folder(Box<Run>),
}

impl Journal {
    pub(super) fn in_file(path: &Path) -> Result<Self, ReadError> {
        Ok(Self::File { file: JournalFile::open_live(path)?.into(), _copy: None })
    }

    pub(super) fn in_stream(mut bytes: impl Read) -> Result<Self, ReadError> {
        let mut copy = NamedTempFile::new()?;
        match io::copy(&mut bytes, &mut copy) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                terminal::warn("the journal's gzip data stops short; what came before is kept");
            }
            copied => _ = copied?,
        }
        Self::in_copy(copy.into_temp_path())
    }

    /// Opens a temporary journal, which goes when it has been read.
    pub(super) fn in_copy(copy: TempPath) -> Result<Self, ReadError> {
        Ok(Self::File { file: JournalFile::open(&copy)?.into(), _copy: Some(copy) })
    }

    pub(super) fn in_folder(folder: &Path) -> Result<Self, ReadError> {
        match <[Run; 1]>::try_from(Run::find_live(&[folder.into()], History::All)?) {
            Ok([run]) => Ok(Self::Folder(Box::new(run))),
            Err(runs) if runs.is_empty() => Err(ReadError::NoJournals),
            Err(runs) => Err(ReadError::SeveralRuns(runs.len())),
        }
    }

    /// Overrides options that the run had.
    pub fn set_options(&mut self, settings: &[(String, String)]) -> Result<(), Error> {
        match self {
            Self::File { file, .. } => {
                settings.iter().try_for_each(|(name, value)| file.set_option(name, value))?;
            }
            Self::Folder(run) => run.set_options(settings),
        }
        Ok(())
    }

    /// Writes one of instr-core's formats, and returns what its user should know about it.
    pub fn write(self, format: &str, output: &Path) -> Result<Vec<String>, Error> {
        let report = match self {
            Self::File { file, _copy } => file.write(&[(format, output)]),
            Self::Folder(run) => run.write(&[(format, output)]),
        };
        Ok(worth_telling(&report?).map(ToString::to_string).collect())
    }

    fn read(self, sink: &mut impl Sink) -> Result<Report, Error> {
        match self {
            Self::File { file, _copy } => file.read(sink),
            Self::Folder(run) => run.read(sink),
        }
    }
}

/// The problems, and the notes that the run was cut short or the output got another name.
fn worth_telling(report: &Report) -> impl Iterator<Item = &Problem> {
    let notes = report.notes().iter();
    notes
        .filter(|it| matches!(it.kind(), ProblemKind::UnfinishedProcess | ProblemKind::MovedOutput))
        .chain(report.problems())
}

/// What a run that meant to write `output` has left beside it: `<output>.<unique>.journal`, or a
/// folder `<output>.<unique>.journals`.
pub(super) fn left_beside(output: &Path) -> Option<PathBuf> {
    let (start, folder) = (format!("{}.", output.file_name()?.to_str()?), output.parent()?);
    let entries = Path::new(".").join(folder).read_dir().ok()?.flatten();
    let left = entries.filter(|entry| {
        let name = entry.file_name().into_string().unwrap_or_default();
        name.starts_with(&start) && (name.ends_with(".journal") || name.ends_with(".journals"))
    });
    let latest = left.max_by_key(|entry| entry.metadata().and_then(|it| it.modified()).ok())?;
    Some(folder.join(latest.file_name()))
}
