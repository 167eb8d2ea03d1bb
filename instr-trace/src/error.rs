//! Why a tracer could not start or finish, or a journal not be recovered.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

/// Why a tracer could not start or finish. Mistakes of the traced program are no errors: they are
/// the problems of a [`Report`](crate::Report).
#[non_exhaustive]
pub enum Error {
    /// An output or the journal can't be created.
    #[non_exhaustive]
    Create {
        /// The output, or the folder that was chosen for the journal.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// An option has an unknown name or a bad value.
    #[non_exhaustive]
    Option {
        /// The name as it was given.
        name: String,
        /// What is wrong, and what is allowed.
        reason: String,
    },
    /// A performance counter can't be opened.
    #[non_exhaustive]
    Counter {
        /// The counter.
        name: String,
        /// Why not.
        source: io::Error,
    },
    /// Two plug-ins have registered hooks under one name.
    #[non_exhaustive]
    RepeatedHooks {
        /// That name.
        name: String,
    },
    /// A journal can't be read.
    #[non_exhaustive]
    Read {
        /// The journal.
        path: PathBuf,
        /// Why not.
        source: io::Error,
    },
    /// The outputs could not be written. Earlier files of those names are untouched.
    #[non_exhaustive]
    Finish {
        /// The file that failed.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
        /// The journal, which is kept for `recover`.
        journal: Option<PathBuf>,
        /// How many records the journal had no room for.
        lost: u64,
    },
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Create { path, source } => {
                write!(formatter, "cannot write {}: {source}", path.display())
            }
            Self::Option { name, reason } => write!(formatter, "option `{name}`: {reason}"),
            Self::Counter { name, source } => write!(formatter, "cannot count `{name}`: {source}"),
            Self::RepeatedHooks { name } => write!(
                formatter,
                "two plug-ins have hooks called `{name}`; rename one, so that their order is fixed"
            ),
            Self::Read { path, source } => {
                write!(formatter, "cannot read the journal {}: {source}", path.display())
            }
            Self::Finish { path, source, journal, lost } => {
                let kept = kept(journal.as_ref(), *lost);
                write!(formatter, "cannot write {}: {source}{kept}", path.display())
            }
        }
    }
}

// Written out, because a derive would make this crate wait for `syn`.
impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::Create { source, .. }
            | Self::Counter { source, .. }
            | Self::Read { source, .. }
            | Self::Finish { source, .. } => Some(source),
            Self::Option { .. } | Self::RepeatedHooks { .. } => None,
        }
    }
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

// Other crates can't build the variants, which are non-exhaustive.

/// Turns an I/O error into an [`Error::Create`].
pub fn cannot_create(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |source| Error::Create { path: path.into(), source }
}

/// Makes an [`Error::Option`].
pub fn bad_option(name: &str, reason: String) -> Error {
    Error::Option { name: name.into(), reason }
}

/// Makes an [`Error::Counter`].
pub fn cannot_count(name: &str, source: io::Error) -> Error {
    Error::Counter { name: name.into(), source }
}

/// Makes an [`Error::RepeatedHooks`].
pub fn repeated_hooks(name: &str) -> Error {
    Error::RepeatedHooks { name: name.into() }
}
