//! Tells of annotated calls that a running tracer can't record: those of a forked child, those of
//! another copy of instr-core, those that a rank makes before or after its trace, and those of
//! exit handlers.

use std::cell::Cell;
use std::panic::Location;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use instr_trace::model::SiteId;
use instr_trace::os;
use instr_trace::os::copies::{self, Mode, STATUS};
use instr_trace::report::{Findings, ProblemKind};

use super::Session;
use super::running::forks;

/// The first call of the process, if no tracer ran at the time.
static EARLY_CALL: OnceLock<&Location<'_>> = OnceLock::new();
static RANK_HAS_ENDED: AtomicBool = AtomicBool::new(false);
/// Whether an exit of the process has ended a trace.
static IS_EXITING: AtomicBool = AtomicBool::new(false);

thread_local! {
    static RUNS_EXIT_HANDLERS: Cell<bool> = const { Cell::new(false) };
}

/// Checks whether the call at `place` misses a tracer, and says so. Later calls don't check again.
#[cold]
#[inline(never)]
pub(in crate::record) fn check_call(place: &'static Location<'static>) {
    // An exit cuts the other threads short, traced or not.
    let is_exiting = IS_EXITING.load(SeqCst);
    if is_exiting && !RUNS_EXIT_HANDLERS.get() || !STATUS.change_mode(Mode::Unchecked, Mode::Idle) {
        return;
    }
    if is_exiting {
        os::print_line(format_args!(
            "instr: the call at {place} is not traced, nor are later ones, because the exit of the \
             process has ended the trace\n  cure: register the exit handler after the tracer starts"
        ));
        return;
    }
    if forks() > 0 {
        os::print_line(format_args!(
            "instr: the call at {place} is not traced, nor are later ones, because process {} is a \
             fork of the traced process\n  cure: start a tracer after the fork. If the parent \
             ends without finishing its own, as in `daemon`, `instr recover` writes its trace",
            std::process::id()
        ));
        return;
    }
    if RANK_HAS_ENDED.swap(false, Relaxed) {
        os::print_line(format_args!(
            "instr: the call at {place} is not traced, nor are later ones, because the trace ends \
             in MPI_Finalize\n  cure: if they belong in the trace, finalize MPI after them"
        ));
        return;
    }
    _ = EARLY_CALL.set(place);
    let mut is_missed = false;
    copies::for_each_other(|other| {
        if other.mode() == Mode::Recording {
            other.misses.fetch_add(1, Relaxed);
            is_missed = true;
        }
    });
    static HAS_TOLD: AtomicBool = AtomicBool::new(false);
    if (is_missed || copies::first_release_is_recording()) && !HAS_TOLD.swap(true, Relaxed) {
        os::print_line(format_args!(
            "instr: the call at {place} is not traced, nor is any other that uses its copy of \
             instr-core {}, because the running tracer belongs to another copy\n  cure: link the \
             annotated crates into one binary, with one version of instr-core (`cargo tree -d` \
             lists them), or start a tracer in that library",
            env!("CARGO_PKG_VERSION")
        ));
    }
}

impl Session {
    /// Has this thread's next annotated call say that the exit of the process has ended the trace.
    pub fn watch_for_calls_after_exit() {
        RUNS_EXIT_HANDLERS.set(true);
        IS_EXITING.store(true, SeqCst);
        STATUS.change_mode(Mode::Idle, Mode::Unchecked);
    }

    /// Reports the calls that came before this tracer, which has started in `MPI_Init`.
    #[cfg(feature = "__mpi")]
    pub fn report_calls_before_init(&self) {
        if let Some(place) = EARLY_CALL.get() {
            self.report_unplaced(ProblemKind::CallBeforeInit, || {
                format!("the calls before MPI_Init were skipped, of which the first is at {place}")
            });
        }
    }

    /// Has the next annotated call say that it comes after the end of the rank's trace.
    #[cfg(feature = "__mpi")]
    pub fn watch_for_calls_after_finalize() {
        RANK_HAS_ENDED.store(true, Relaxed);
        STATUS.change_mode(Mode::Idle, Mode::Unchecked);
    }
}

/// Has the next annotated call of each other copy notice that this one records.
pub(super) fn alert_other_copies() {
    // In a forked child, a thread that no longer exists may hold the loader's lock.
    if forks() == 0 {
        copies::for_each_other(|other| _ = other.change_mode(Mode::Idle, Mode::Unchecked));
    }
}

/// Tells one tracer whether other copies have made calls since it started.
pub(super) struct OtherCopies {
    misses_at_start: u32,
}

impl OtherCopies {
    pub fn new() -> Self {
        Self { misses_at_start: STATUS.misses.load(Relaxed) }
    }

    pub fn add_to(&self, findings: &mut Findings) {
        if STATUS.misses.load(Relaxed) != self.misses_at_start {
            findings.add(ProblemKind::UntracedLibrary, SiteId::UNKNOWN, || {
                "the calls of a library that has its own copy of instr-core were skipped".into()
            });
        } else if copies::first_release_has_call_sites() {
            findings.add(ProblemKind::UntracedLibrary, SiteId::UNKNOWN, || {
                "the program also holds instr-core 0.1.0, whose annotated calls are skipped".into()
            });
        }
    }
}
