//! Why a tracer could not start or finish, or a journal not be recovered.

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
        name: String,
        /// Why not.
        source: io::Error,
    },
    /// Two plug-ins have registered hooks under one name.
    #[error("two plug-ins have hooks called `{name}`; rename one, so that their order is fixed")]
    #[non_exhaustive]
    RepeatedHooks {
        /// That name.
        name: String,
    },
    /// A journal can't be read.
    #[error("cannot read the journal {}: {source}", path.display())]
    #[non_exhaustive]
    Read {
        /// The journal.
        path: PathBuf,
        /// Why not.
        source: io::Error,
    },
    /// The outputs could not be written. Earlier files of those names are untouched.
    #[error("cannot write {}: {source}{}", path.display(), kept(journal.as_ref(), *lost))]
    #[non_exhaustive]
    Finish {
        /// The file that failed.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
        /// The journal, which is kept for [`recover`](crate::recover).
        journal: Option<PathBuf>,
        /// How many records the journal had no room for.
        lost: u64,
    },
}

fn kept(journal: Option<&PathBuf>, lost: u64) -> String {
    let Some(journal) = journal else {
        return "; no journal is left to recover the records from".into();
    };
    let but = if lost > 0 { format!(", but for {lost} that didn't fit,") } else { String::new() };
    format!("; the records{but} are kept in {}, for `instr recover`", journal.display())
}

/// Shows the message, because this is what `main` prints when it returns the error.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
