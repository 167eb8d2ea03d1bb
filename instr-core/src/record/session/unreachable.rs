//! Tells of annotated calls that a running tracer can't record: those of a forked child, and those
//! of another copy of instr-core.

use std::panic::Location;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use instr_trace::model::SiteId;
use instr_trace::os;
use instr_trace::os::copies::{self, Mode, STATUS};
use instr_trace::report::{Findings, ProblemKind};

use super::running::forks;

/// Checks whether the call at `place` misses a tracer, and says so. Later calls don't check again.
#[cold]
#[inline(never)]
pub(in crate::record) fn check_call(place: &Location<'_>) {
    if !STATUS.change_mode(Mode::Unchecked, Mode::Idle) {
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
