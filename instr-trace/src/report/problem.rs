//! A problem, and the place where it arose.

use std::fmt;

use super::{ProblemKind, Reminder};
use crate::model::SiteDef;

/// One kind of problem, or of note, at one call site. It prints with its site and its cure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub(super) kind: ProblemKind,
    pub(super) site: Option<CallSite>,
    pub(super) cause: Option<ProblemKind>,
    pub(super) count: u64,
    pub(super) description: String,
    pub(super) reminder: Reminder,
}

/// A place in the traced program. For a call of a real MPI library, the file and line are those of
/// the call, and are empty without debug information.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CallSite {
    pub(super) file: String,
    pub(super) line: u32,
    pub(super) function: String,
    /// The function that has called a real MPI library.
    pub(super) caller: Option<String>,
}

impl Problem {
    /// What kind of problem it is.
    pub fn kind(&self) -> ProblemKind {
        self.kind
    }

    /// Where it arose, unless it concerns the whole trace.
    pub fn site(&self) -> Option<&CallSite> {
        self.site.as_ref()
    }

    /// How often it arose there.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// What happened the first time, in words that may change in any release.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// What to do about it. A consequence has no cure of its own, and some notes need none.
    pub fn cure(&self) -> Option<&str> {
        self.kind.cure().filter(|_| self.cause.is_none())
    }

    /// The problem or note of the same report that this one is a consequence of.
    ///
    /// A rank that dies or hangs leaves messages without an end, and so does a journal that loses
    /// records. The calls that made them may be right.
    pub fn cause(&self) -> Option<ProblemKind> {
        self.cause
    }
}

impl CallSite {
    /// The source file.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line of the attribute, or of the call on a handle.
    pub fn line(&self) -> u32 {
        self.line
    }

    /// The path of the annotated function, if it is one.
    pub fn function(&self) -> Option<&str> {
        Some(self.function.as_str()).filter(|function| !function.is_empty())
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.reminder.cancel();
        formatter.write_str(&self.description)?;
        if self.count > 1 {
            write!(formatter, " ({} in all)", self.count)?;
        }
        if let Some(site) = &self.site {
            write!(formatter, "\n  at: {site}")?;
        }
        self.cure().map_or(Ok(()), |cure| write!(formatter, "\n  cure: {cure}"))
    }
}

impl fmt::Display for CallSite {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(name) = self.function.strip_prefix(SiteDef::REAL_MPI) {
            write!(formatter, "a call of `{name}`")?;
            let Some(caller) = &self.caller else { return Ok(()) };
            write!(formatter, " in `{caller}`")?;
            return match self.file.as_str() {
                "" => Ok(()),
                file => write!(formatter, ", {file}:{}", self.line),
            };
        }
        write!(formatter, "{}:{}", self.file, self.line)?;
        self.function().map_or(Ok(()), |function| write!(formatter, ", in `{function}`"))
    }
}
