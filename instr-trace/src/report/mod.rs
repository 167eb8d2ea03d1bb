//! What `finish` tells the user.

mod findings;
mod gaps;
mod kinds;
mod omissions;
mod problem;
mod reminder;
mod shell;
mod words;

use std::fmt;
use std::path::PathBuf;

pub use findings::Findings;
pub(crate) use gaps::Affected;
pub use kinds::ProblemKind;
pub(crate) use omissions::Unshown;
pub use problem::{CallSite, Problem};
use reminder::Reminder;
pub use reminder::print_unless_displayed;
pub use shell::shell_word;
pub(crate) use words::{counted, listed};

/// What a finished trace holds, and anything that was wrong. Print it for a person to read.
///
/// ```
/// use instr_core::{ProblemKind, Tracer, mpi_call};
///
/// #[mpi_call(state = "MPI_Send")]
/// fn send(dst: usize, buf: &[u8]) {}
///
/// let ((), trace) = Tracer::builder().capture(|tracer| tracer.rank(0).run(|| send(0, b"hi")))?;
/// let problem = &trace.report().problems()[0];
/// assert_eq!(problem.kind(), ProblemKind::UnreceivedSend);
/// assert!(problem.description().ends_with("was never received"));
/// # Ok::<(), instr_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    pub(crate) files: Vec<PathBuf>,
    pub(crate) counts: Counts,
    pub(crate) problems: Vec<Problem>,
    pub(crate) notes: Vec<Problem>,
    pub(crate) has_ti: bool,
}

/// How much of each kind a trace holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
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

// These are functions, because users see the methods of `Report`.

/// A report that holds one note and nothing else.
pub fn with_note(kind: ProblemKind, description: &str) -> Report {
    let note = Problem {
        kind,
        site: None,
        cause: None,
        count: 1,
        description: description.into(),
        reminder: Reminder::default(),
    };
    Report { notes: vec![note], ..Report::default() }
}

/// Lists one more file as written.
pub fn add_file(report: &mut Report, path: PathBuf) {
    report.files.push(path);
}

impl Report {
    /// The files written, named as they were given unless another file has taken a name. A TI
    /// trace is named by its index. A journal that is kept comes last.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// How much the trace holds.
    pub fn counts(&self) -> Counts {
        self.counts
    }

    /// What was wrong, once for each kind and call site. A correct program has none.
    /// Those that have a [cause](Problem::cause) come last.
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
        let all = || self.problems.iter().chain(&self.notes);
        let mut causes = all().filter(|found| found.cause.is_none()).peekable();
        while let Some(found) = causes.next() {
            let heading = if found.kind.is_note() { "note" } else { "problem" };
            write!(formatter, "\n{heading}: {found}")?;
            if causes.peek().is_none_or(|next| next.kind != found.kind) {
                for consequence in all().filter(|other| other.cause == Some(found.kind)) {
                    write!(formatter, "\nconsequence: {consequence}")?;
                }
            }
        }
        if self.has_ti && !self.replays() {
            let has_cure = self.problems.iter().any(|problem| problem.cause.is_none());
            let start = if has_cure { "Until this is cured, the" } else { "The" };
            write!(formatter, "\n{start} TI trace won't replay as the program ran.")?;
        }
        Ok(())
    }
}
