//! Why a tracer could not start or finish.

use std::fmt;
use std::io;
use std::path::PathBuf;

/// Why a tracer could not start or finish. Mistakes of the traced program are no errors: they are
/// the problems of a [`Report`](crate::Report).
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An output or the journal can't be created.
    #[error("cannot write {}: {source}", path.display())]
    #[non_exhaustive]
    Create {
        /// The output, or the folder that was chosen for the journal.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// An option has an unknown name or a bad value.
    #[error("option `{name}`: {reason}")]
    #[non_exhaustive]
    Option {
        /// The name as it was given.
        name: String,
        /// What is wrong, and what is allowed.
        reason: String,
    },
    /// A performance counter can't be opened.
    #[error("cannot count `{name}`: {source}")]
    #[non_exhaustive]
    Counter {
        /// The counter.
        name: &'static str,
        /// Why not.
        source: io::Error,
    },
    /// Two plug-ins have registered hooks under one name.
    #[error("two plug-ins have hooks called `{name}`; rename one, so that their order is fixed")]
    #[non_exhaustive]
    RepeatedHooks {
        /// That name.
        name: &'static str,
    },
    /// The outputs could not be written. Earlier files of those names are untouched.
    #[error("cannot write {}: {source}{}", path.display(), kept(journal.as_ref()))]
    #[non_exhaustive]
    Finish {
        /// The file that failed.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
        /// The journal, which is kept and holds all records.
        journal: Option<PathBuf>,
    },
}

fn kept(journal: Option<&PathBuf>) -> String {
    journal.map(|path| format!("; the records are kept in {}", path.display())).unwrap_or_default()
}

/// Shows the message, because this is what `main` prints when it returns the error.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
