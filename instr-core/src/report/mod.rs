//! What `finish` tells the user.

mod findings;
mod problem;
mod shell;

use std::fmt;
use std::path::PathBuf;

pub(crate) use findings::Findings;
pub use problem::{CallSite, Problem, ProblemKind};
pub use shell::shell_word;

/// What a finished trace holds, and anything that was wrong. Print it for a person to read.
#[derive(Clone, Debug, Default)]
pub struct Report {
    pub(crate) files: Vec<PathBuf>,
    pub(crate) counts: Counts,
    pub(crate) problems: Vec<Problem>,
    pub(crate) notes: Vec<Problem>,
    pub(crate) has_ti: bool,
}

/// How much of each kind a trace holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Containers, without the root.
    pub containers: u64,
    /// States.
    pub states: u64,
    /// Arrows, those of messages included.
    pub links: u64,
    /// Changes of variables.
    pub variables: u64,
    /// Events.
    pub events: u64,
    /// Lines of the TI trace.
    pub actions: u64,
}

impl Report {
    /// The report of a tracer that records nothing.
    pub(crate) fn of_idle_tracer() -> Self {
        let (kind, description) = match cfg!(feature = "off") {
            true => (ProblemKind::CompiledOut, "tracing was compiled out"),
            false => (ProblemKind::TracingOff, "tracing is off in this process"),
        };
        let note = Problem { kind, site: None, count: 1, description: description.into() };
        Self { notes: vec![note], ..Self::default() }
    }

    /// The files written, named as they were given. A TI trace is named by its index.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// How much the trace holds.
    pub fn counts(&self) -> Counts {
        self.counts
    }

    /// What was wrong, once for each kind and call site. A correct program has none.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// What is worth knowing, though nothing is wrong.
    pub fn notes(&self) -> &[Problem] {
        &self.notes
    }

    /// Whether a TI trace was written that replays as the program ran.
    pub fn replays(&self) -> bool {
        self.has_ti && !self.problems.iter().any(|problem| problem.kind().spoils_replay())
    }
}

/// `count` and `noun`, in the plural where needed.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl fmt::Display for Counts {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", counted(self.containers, "container"))?;
        write!(formatter, ", {}", counted(self.states, "state"))?;
        for (count, noun) in [
            (self.links, "link"),
            (self.variables, "variable change"),
            (self.events, "event"),
            (self.actions, "TI action"),
        ] {
            if count > 0 {
                write!(formatter, ", {}", counted(count, noun))?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let files: Vec<_> = self.files.iter().map(|file| file.to_string_lossy()).collect();
        let files = if files.is_empty() { "no file".into() } else { files.join(" and ") };
        write!(formatter, "instr wrote {files}: {}", self.counts)?;
        for problem in &self.problems {
            write!(formatter, "\nproblem: {problem}")?;
        }
        for note in &self.notes {
            write!(formatter, "\nnote: {note}")?;
        }
        if self.has_ti && !self.replays() {
            write!(
                formatter,
                "\nUntil this is cured, the TI trace won't replay as the program ran."
            )?;
        }
        Ok(())
    }
}
