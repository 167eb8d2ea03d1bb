//! Why a file can't be read at all.

use std::path::PathBuf;
use std::{fmt, io};

use instr_trace::report::shell_word;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// Reading failed, or the sink did.
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Journal(#[from] instr_trace::Error),
    #[error("the journal records nothing: no container, state, link or event")]
    EmptyJournal,
    #[error("it is a folder, and holds no file *.journal and none of instr's tables")]
    NoJournals,
    #[error(
        "it holds the journals of {0} runs; name one journal, or `instr recover` writes them all"
    )]
    SeveralRuns(usize),
    #[error("there is no such file, but its run has left a journal; `instr recover {}` writes it", shell_word(.0))]
    NotWritten(PathBuf),
    #[error("the file is empty")]
    Empty,
    #[error("not a Paje trace: {0}")]
    NotPaje(String),
    #[error("the trace has a header, but records nothing: no container, state, link or event")]
    NoRecords,
    #[error("none of the trace's records can be read; the first fault is on {0}")]
    NoReadableRecords(String),
    #[error("it is JSON, but no trace in Chrome's format: it has no array `traceEvents`")]
    NoTraceEvents,
    /// With the first fault, if there is one.
    #[error("the trace has no event to show{}", .0.as_ref().map(|it| format!("; {it}")).unwrap_or_default())]
    NoEvents(Option<String>),
    #[error("the window misses the trace, which runs from {start} to {end}")]
    WindowMisses { start: f64, end: f64 },
    #[error("{}{limit}", LinePrefix(*line))]
    PastLimit { line: u64, limit: Limit },
}

/// What keeps a broken file from taking all memory, or all stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    LineBytes,
    Fields,
    ContainerDepth,
}

impl Limit {
    pub const fn most(self) -> usize {
        match self {
            Self::LineBytes => 1 << 20,
            Self::Fields | Self::ContainerDepth => 256,
        }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (what, unit) = match self {
            Self::LineBytes => ("the line is longer", "bytes"),
            Self::Fields => ("the %EventDef is longer", "fields"),
            Self::ContainerDepth => ("containers or their types nest deeper", "levels"),
        };
        write!(formatter, "{what} than the limit of {} {unit}", self.most())
    }
}

/// The start of a message about a line.
pub(super) struct LinePrefix(pub u64);

impl fmt::Display for LinePrefix {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 == 0 { Ok(()) } else { write!(formatter, "line {}: ", self.0) }
    }
}
