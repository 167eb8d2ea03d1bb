//! The tracer, which starts the steps and finishes them.

mod builder;
mod by_name;
mod capture;
mod exit;
mod hooks;
mod pacing;
mod snapshots;
mod start;
mod turn;
mod warnings;

use std::fmt;
use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

pub use builder::Builder;
pub use by_name::Declaration;
pub use capture::capture;
pub(crate) use exit::AtExit;
pub use hooks::Hooks;
pub(crate) use start::create_journal;

use instr_trace::journal::Snapshot;
use instr_trace::model::SiteId;
use instr_trace::output::{self, Destination, Flusher};
use instr_trace::recovery::leftovers;
use instr_trace::report::{self, Findings, ProblemKind, Report};
use instr_trace::sync::lock;
use snapshots::SlowStateWatcher;
use turn::Turn;
use warnings::{tell, tell_of_skipped_calls};

use crate::Error;
use crate::mpi::Rank;
use crate::record::{Container, Handle};
use crate::registry::{ChildOf, IS_SUPPORTED, Root, id_of};

/// Records a trace, and writes it when it is finished.
///
/// Several tracers can run at once and never mix: a record goes to its container's tracer. A tracer
/// starts no thread, unless `tracing/snapshot-if` is set.
///
/// Dropping a tracer finishes it, and prints to standard error if something was wrong. Call
/// [`finish`](Self::finish) to get the report instead. On Unix, an exit of the process finishes it
/// too, also if it is kept in a `static`.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// # std::env::set_current_dir(&folder).unwrap();
/// #[instr_core::state]
/// fn solve() {}
///
/// let tracer = instr_core::Tracer::builder().paje("run.trace").env().start()?;
/// tracer.rank(0).run(solve);
/// let report = tracer.finish()?;
/// println!("{report}"); // instr wrote run.trace: 1 container, 1 state
/// assert_eq!(report.counts().states, 1);
/// # Ok::<(), instr_core::Error>(())
/// ```
#[must_use = "dropping a tracer finishes its trace"]
pub struct Tracer {
    root: Container<Root>,
    pub(crate) outputs: Vec<Destination>,
    keeps_journal: bool,
    turns: Arc<Turns>,
    pub(crate) watcher: Arc<SlowStateWatcher>,
    /// Whether it only stands for another, which finishes the trace.
    is_lent: bool,
}

#[derive(Default)]
struct Turns {
    /// Has an exit of the process wait for a finish on another thread.
    finishing: Turn,
    /// Keeps an older flush from replacing the files of a newer one.
    writing: Turn,
    /// Only used in the turn for writing.
    flusher: Mutex<Flusher>,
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
    /// size is the highest rank plus one. A rank from 2^24 on is reported, and gets a mere row.
    #[track_caller]
    pub fn rank(&self, rank: usize) -> Container<Rank> {
        Container::new(self.handle().rank(id_of::<Rank>(), rank))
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

    /// Writes the outputs with all that is recorded so far, and goes on recording. Any thread may
    /// call it, so it also shows where a run is stuck.
    ///
    /// Open states end with the trace. Calls and messages that are under way are left out, and this
    /// report has them as consequences of the flush.
    ///
    /// If the only output is an uncompressed Paje file, the cost follows what is new since the last
    /// flush, or since the start of the oldest call, message or link that was under way then. Other
    /// outputs are written anew each time.
    ///
    /// # Errors
    ///
    /// [`Error::Finish`] if an output can't be written. Recording goes on.
    pub fn flush(&self) -> Result<Report, Error> {
        let session = self.handle().session();
        // A forked child takes no lock, and the trace may end while this waits for its turn.
        let in_turn = session.is_recording().then(|| self.turns.writing.take()).flatten();
        if in_turn.is_none() || !session.is_recording() {
            return Ok(idle_report());
        }
        let (snapshot, mut findings) = session.snapshot();
        findings.add(ProblemKind::FlushedTrace, SiteId::UNKNOWN, || {
            "the tracer still records, and this is the trace so far".into()
        });
        // A plug-in may end the tracer in mid-flush, which needs the lock.
        let mut flusher = std::mem::take(&mut *lock(&self.turns.flusher));
        let written = flusher.write(&session.journal.store(), (snapshot, findings), &self.outputs);
        *lock(&self.turns.flusher) = flusher;
        written
    }

    /// Frees what is kept for the next flush.
    fn forget_flushes(&self) {
        *lock(&self.turns.flusher) = Flusher::default();
    }

    /// Stops recording and writes the outputs, each whole or not at all.
    ///
    /// It takes every record made so far, and waits for no thread. States that are still open end
    /// with the trace. If the program never displays the report, the calls that were skipped are
    /// named on standard error when the report is dropped.
    ///
    /// # Errors
    ///
    /// [`Error::Finish`] if an output can't be written. The journal is then kept, for
    /// [`recover`](crate::recover).
    pub fn finish(self) -> Result<Report, Error> {
        self.finish_once().map(tell_of_skipped_calls)
    }

    pub(crate) fn handle(&self) -> &Handle {
        &self.root.handle
    }

    /// A stand-in, to borrow from while `self` is kept where an exit of the process can finish it.
    pub(crate) fn lend(&self) -> Self {
        Self {
            root: self.root.clone(),
            outputs: self.outputs.clone(),
            keeps_journal: self.keeps_journal,
            turns: Arc::clone(&self.turns),
            watcher: Arc::clone(&self.watcher),
            is_lent: true,
        }
    }

    fn finish_once(&self) -> Result<Report, Error> {
        self.end_with(|| self.stop_and_write()).unwrap_or_else(|| Ok(idle_report()))
    }

    /// Runs `end` while no other thread can end the tracer. `None` in a forked child, which takes
    /// no lock.
    fn end_with<R>(&self, end: impl FnOnce() -> R) -> Option<R> {
        let _in_turn =
            (!self.handle().session().is_inherited()).then(|| self.turns.finishing.take())?;
        let ended = end();
        self.forget_exit();
        Some(ended)
    }

    /// Finishes for a caller that can't take the report, and prints it if something was wrong.
    fn finish_and_tell(&self) {
        // A plug-in's format may panic, which would abort a program that is unwinding.
        match catch_unwind(AssertUnwindSafe(|| self.finish_once())) {
            Ok(finished) => tell(finished),
            Err(_) => self.forget_exit(),
        }
    }

    fn stop_and_write(&self) -> Result<Report, Error> {
        let Some((snapshot, mut findings)) = self.stop() else {
            return Ok(idle_report());
        };
        let (session, _in_turn) = (self.handle().session(), self.turns.writing.take());
        self.forget_flushes();
        let journal = session.journal.store().path().map(PathBuf::from);
        journal.iter().for_each(|journal| leftovers::note(journal, &mut findings));
        self.restore_folders(&mut findings);
        let mut report =
            output::write(&session.journal.store(), (snapshot, findings), &self.outputs)
                .inspect_err(|_| session.journal.keep(false))?;
        match journal.filter(|journal| self.keeps_journal && journal.exists()) {
            Some(journal) => {
                session.journal.keep(true);
                report::add_file(&mut report, journal);
            }
            None => session.discard_journal(),
        }
        Ok(report)
    }

    /// Stops recording, and leaves the outputs to another process.
    pub(crate) fn leave_journal(&self) {
        self.end_with(|| {
            if self.stop().is_some() {
                self.handle().session().journal.keep(false);
            }
            let _in_turn = self.turns.writing.take();
            self.forget_flushes();
        });
    }

    /// A folder that was deleted in mid-run took the journal's name with it, but not its records.
    fn restore_folders(&self, findings: &mut Findings) {
        for folder in self.outputs.iter().filter_map(|output| output.output.path.parent()) {
            if !folder.exists() && fs::create_dir_all(folder).is_ok() {
                findings.add(ProblemKind::MovedOutput, SiteId::UNKNOWN, || {
                    format!("the folder {} was gone, and is made again", folder.display())
                });
            }
        }
    }

    /// Runs the end hooks and stops recording. `None` if it doesn't record, or no longer.
    fn stop(&self) -> Option<(Snapshot, Findings)> {
        let session = self.handle().session();
        let recorded = session.is_recording().then(|| {
            hooks::end(self);
            self.watcher.stop(session);
            session.stop()
        });
        session.close_directory();
        recorded
    }
}

/// The report of a tracer that records nothing.
fn idle_report() -> Report {
    match cfg!(feature = "off") || !IS_SUPPORTED {
        true => report::with_note(ProblemKind::CompiledOut, "tracing was compiled out"),
        false => report::with_note(ProblemKind::TracingOff, "tracing is off in this process"),
    }
}

impl Drop for Tracer {
    fn drop(&mut self) {
        if self.is_lent {
            return;
        }
        if self.outputs.is_empty() {
            // A capture, or a tracer that is off. A capture still records if its closure panicked.
            self.stop();
            self.handle().session().discard_journal();
            return;
        }
        self.finish_and_tell();
    }
}

impl fmt::Debug for Tracer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Tracer").field("outputs", &self.outputs).finish_non_exhaustive()
    }
}
