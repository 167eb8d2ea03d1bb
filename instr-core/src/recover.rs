//! Recovers the trace of a process that died.

use std::path::Path;

use crate::{Error, Report};

/// Writes the trace of a process that died, from the journal that it left behind.
///
/// The journal is the file `<output>.<unique>.journal`. It holds the records up to the instant of
/// death, with the outputs and the options, so any program can recover it. States that were open end
/// with the trace. A damaged journal gives what is intact, and the report says what is missing.
/// For an MPI run, give the folder that holds the journals of its ranks.
///
/// Nothing is lost by calling this. The journal stays, and an output that a later run has written
/// stays too: the recovered one is then called `<name>.recovered.<extension>`. A journal that was
/// moved or copied writes only into its own folder, and replaces nothing there.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// # std::env::set_current_dir(&folder).unwrap();
/// # let builder = instr_core::Tracer::builder().paje("run.trace");
/// # let tracer = builder.option("tracing/keep-journal", "yes").start()?;
/// # tracer.rank(0).run(|| drop(instr_core::scope!("solve")));
/// # std::fs::rename(&tracer.finish()?.files()[1], "run.trace.4711-0.journal").unwrap();
/// # std::fs::remove_file("run.trace").unwrap();
/// let report = instr_core::recover("run.trace.4711-0.journal")?;
/// assert!(report.files()[0].ends_with("run.trace"));
/// assert_eq!(report.counts().states, 1);
/// # Ok::<(), instr_core::Error>(())
/// ```
///
/// # Errors
///
/// [`Error::Read`] if the file is no journal, has a newer format, or its process still runs.
/// [`Error::Create`] or [`Error::Finish`] if an output can't be written; [`recover_into`] takes
/// another folder.
pub fn recover(journal: impl AsRef<Path>) -> Result<Report, Error> {
    instr_trace::recovery::recover(journal.as_ref(), None)
}

/// Like [`recover`], but writes all outputs into `folder`, and replaces nothing there.
///
/// # Errors
///
/// The same as for [`recover`].
pub fn recover_into(journal: impl AsRef<Path>, folder: impl AsRef<Path>) -> Result<Report, Error> {
    instr_trace::recovery::recover(journal.as_ref(), Some(folder.as_ref()))
}
