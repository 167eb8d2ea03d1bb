//! Snapshots: traces of what is recorded so far, which are written while recording goes on.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use instr_trace::error::cannot_create;
use instr_trace::journal::{History, Output, SlowState};
use instr_trace::model::SiteId;
use instr_trace::options::{Options, SnapshotRule};
use instr_trace::output::snapshots::{SnapshotSeries, output_at};
use instr_trace::output::{self, Destination};
use instr_trace::recovery::Run;
use instr_trace::report::{ProblemKind, Report};
use instr_trace::{os, sync};

use super::pacing::{Due, Pacing};
use super::{Tracer, idle_report};
use crate::Error;
use crate::record::{self, Session};

/// The time between two looks for slow states.
const LOOK_INTERVAL: Duration = Duration::from_millis(10);

impl Tracer {
    /// Writes what is recorded so far to `path`, and goes on recording. With `tracing/keep-last`,
    /// that is the stretch which the journal has kept. A name that ends in `.pftrace` gets a
    /// Perfetto trace, and any other a Paje file.
    ///
    /// The calling thread does the work, and no thread that records waits for it.
    ///
    /// ```
    /// # let folder = tempfile::tempdir().unwrap();
    /// # std::env::set_current_dir(&folder).unwrap();
    /// let tracer = instr_core::Tracer::builder().option("tracing/keep-last", "64MB").start()?;
    /// tracer.rank(0).run(|| drop(instr_core::scope!("request")));
    /// assert_eq!(tracer.snapshot("now.trace")?.counts().states, 1);
    /// # Ok::<(), instr_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Create`] if `path` is one of the tracer's outputs, or a file of another kind.
    /// [`Error::Finish`] if it can't be written. Recording goes on.
    pub fn snapshot(&self, path: impl AsRef<Path>) -> Result<Report, Error> {
        let session = self.handle().session();
        if !session.is_recording() {
            return Ok(idle_report());
        }
        let output = output_at(path.as_ref());
        let claimed =
            Destination::claim(&output, &self.outputs).map_err(cannot_create(&output.path))?;
        write(session, claimed, "the tracer still records, and this is the trace so far")
    }
}

fn write(session: &Session, destination: Destination, reason: &str) -> Result<Report, Error> {
    let (snapshot, mut findings) = session.live_snapshot();
    findings.add(ProblemKind::FlushedTrace, SiteId::UNKNOWN, || reason.into());
    output::write(&session.journal.store(), (snapshot, findings), &[destination])
}

/// The thread that writes the snapshots of `tracing/snapshot-if`.
#[derive(Default)]
pub(crate) struct SlowStateWatcher {
    thread: Mutex<Option<JoinHandle<()>>>,
    is_stopping: AtomicBool,
    /// The folder of the journals of all ranks, if the process is one.
    pub run_folder: OnceLock<PathBuf>,
}

impl SlowStateWatcher {
    /// It starts no thread if there is no rule or no output.
    pub fn start(session: &Arc<Session>, outputs: &[Destination], options: &Options) -> Arc<Self> {
        let (watcher, rules) = (Arc::<Self>::default(), options.snapshot_if.0.clone());
        let outputs: Vec<Output> = outputs.iter().map(|it| it.output.clone()).collect();
        let series =
            (!rules.is_empty()).then(|| SnapshotSeries::new(&outputs, options.max_snapshots));
        if let Some(series) = series.flatten() {
            let (own, session) = (Arc::clone(&watcher), Arc::clone(session));
            let body = move || record::as_own_thread(|| own.watch(&session, &rules, &series));
            // The program's signals must go to the program's threads.
            let spawn = || thread::Builder::new().name("instr-snapshots".into()).spawn(body);
            match record::unrecorded(|| os::process::with_signals_blocked(spawn)) {
                Ok(thread) => *sync::lock(&watcher.thread) = Some(thread),
                Err(error) => os::print_line(format_args!(
                    "instr: `tracing/snapshot-if` is off, since its thread can't start: {error}"
                )),
            }
        }
        watcher
    }

    /// Waits for a snapshot that is due or under way.
    pub fn stop(&self, session: &Session) {
        let Some(thread) = sync::lock(&self.thread).take() else { return };
        // The end of that thread is no part of the trace.
        session.set_watching(false);
        self.is_stopping.store(true, SeqCst);
        thread.thread().unpark();
        // The format of a plug-in may have panicked, or have called `exit` on that very thread.
        if thread.thread().id() != thread::current().id() {
            _ = thread.join();
        }
    }

    fn watch(&self, session: &Session, rules: &[SnapshotRule], series: &SnapshotSeries) {
        let mut pacing = Pacing::new(Instant::now());
        while session.is_recording() {
            let is_last = self.is_stopping.load(SeqCst);
            let (found, laps) = (session.journal.slow_state(), session.journal.laps());
            let began = Instant::now();
            match pacing.next(found, (began, laps), is_last) {
                Some(Due::Snapshot(slow)) => {
                    self.write_snapshot(session, &describe(slow, &rules[slow.rule]), series);
                    pacing.pause(Instant::now(), began.elapsed());
                }
                Some(Due::Overwritten(slow)) => os::print_line(format_args!(
                    "instr: {}, but was overwritten before a snapshot could be taken; raise `tracing/keep-last`",
                    describe(slow, &rules[slow.rule])
                )),
                None => {}
            }
            if is_last {
                return warn_of_unknown_states(session, rules);
            }
            thread::park_timeout(LOOK_INTERVAL);
        }
    }

    fn write_snapshot(&self, session: &Session, reason: &str, series: &SnapshotSeries) {
        // One snapshot has all ranks, so one that another rank is writing will do.
        let folder = self.run_folder.get().and_then(|folder| File::open(folder).ok());
        if folder
            .as_ref()
            .is_some_and(|it| matches!(it.try_lock(), Err(std::fs::TryLockError::WouldBlock)))
        {
            return;
        }
        let output = series.next_output();
        let written = match self.run_folder.get() {
            Some(folder) => {
                Run::find_live(std::slice::from_ref(folder), History::All).and_then(|runs| {
                    let own = runs.last().map(|run| run.write(&[output.as_pair()]));
                    own.unwrap_or_else(|| Ok(idle_report()))
                })
            }
            None => (Destination::claim(&output, &[]).map_err(cannot_create(&output.path)))
                .and_then(|it| {
                    write(session, it, &format!("this snapshot was taken because {reason}"))
                }),
        };
        series.remove_oldest();
        match written {
            Ok(_) => {
                os::print_line(format_args!("instr: {reason}; wrote {}", output.path.display()))
            }
            Err(error) => {
                os::print_line(format_args!("instr: {reason}, but there is no snapshot: {error}"))
            }
        }
    }
}

fn describe(SlowState { seconds, is_open, .. }: SlowState, rule: &SnapshotRule) -> String {
    let time = Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
    let verb = if is_open { "has been going on for" } else { "took" };
    format!("`{}` {verb} {time:.1?}, over its limit of {:?}", rule.state, rule.limit)
}

fn warn_of_unknown_states(session: &Session, rules: &[SnapshotRule]) {
    for (_, rule) in
        rules.iter().enumerate().filter(|&(index, _)| !session.journal.knows_state_of(index))
    {
        os::print_line(format_args!(
            "instr: `tracing/snapshot-if` names `{}`, but the program has no such state",
            rule.state
        ));
    }
}
