//! The tracer, which starts the steps and finishes them.

mod builder;
mod capture;
mod main_guard;
mod settings;
mod write;

use std::fmt;
use std::io::Write;
use std::path::PathBuf;

pub use builder::Builder;
pub use capture::capture;
pub use main_guard::MainGuard;

use crate::Error;
use crate::journal::Output;
use crate::mpi::Rank;
use crate::record::{Container, Handle};
use crate::registry::{ChildOf, Described, Root};
use crate::report::{ProblemKind, Report};

/// Records a trace, and writes it when it is finished.
///
/// Several tracers can run at once and never mix: a record goes to its container's tracer. A tracer
/// starts no thread.
///
/// Dropping a tracer finishes it, and prints to standard error if something was wrong. Call
/// [`finish`](Self::finish) to get the report instead.
#[must_use = "dropping a tracer finishes its trace"]
pub struct Tracer {
    root: Container<Root>,
    outputs: Vec<Output>,
    /// The outputs as the user named them. `None` if there is nothing to write, or no longer.
    files: Option<Vec<PathBuf>>,
}

impl Tracer {
    /// Describes a tracer. With no other call, it writes the Paje file `instr.trace` in real time.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// Creates a container at the top of the trace. Names may repeat.
    #[track_caller]
    pub fn create<C: ChildOf<Root>>(&self, name: impl AsRef<str>) -> Container<C> {
        self.root.create(name)
    }

    /// The container `rank-<rank>`, which is created the first time it is asked for. The world's
    /// size is the highest rank plus one.
    #[track_caller]
    pub fn rank(&self, rank: usize) -> Container<Rank> {
        Container::new(self.handle().rank(Rank::info().id(), rank))
    }

    /// Hides the states and arrows that begin from now on, until [`resume`](Self::resume). The TI
    /// trace stays whole, and messages still pair as they did.
    pub fn pause(&self) {
        self.handle().session().set_paused(true);
    }

    /// Ends a [`pause`](Self::pause).
    pub fn resume(&self) {
        self.handle().session().set_paused(false);
    }

    /// Stops recording and writes the outputs, each whole or not at all.
    ///
    /// It takes every record made so far, and waits for no thread. States that are still open end
    /// with the trace.
    ///
    /// # Errors
    ///
    /// [`Error::Finish`] if an output can't be written. The journal is then kept.
    pub fn finish(mut self) -> Result<Report, Error> {
        self.finish_once()
    }

    fn handle(&self) -> &Handle {
        &self.root.handle
    }

    fn finish_once(&mut self) -> Result<Report, Error> {
        let (files, session) = (self.files.take(), self.handle().session());
        match files {
            _ if !session.is_recording() => Ok(Report::of_idle_tracer()),
            Some(files) => write::finish(session, &self.outputs, files),
            // A capture whose closure panicked.
            None => {
                session.stop();
                Ok(Report::default())
            }
        }
    }
}

impl Drop for Tracer {
    fn drop(&mut self) {
        let is_empty = |report: &Report| {
            report.notes().iter().any(|note| note.kind() == ProblemKind::EmptyTrace)
        };
        let warning = match self.finish_once() {
            Ok(report) if report.problems().is_empty() && !is_empty(&report) => return,
            Ok(report) => report.to_string(),
            Err(error) => format!("instr: {error}"),
        };
        // `eprintln!` would panic on a closed pipe.
        _ = writeln!(std::io::stderr(), "{warning}");
    }
}

impl fmt::Debug for Tracer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Tracer").field("files", &self.files).finish_non_exhaustive()
    }
}
