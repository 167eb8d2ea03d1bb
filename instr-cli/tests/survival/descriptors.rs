//! Journals whose descriptor the program closes, and file systems that have no shared mappings.

use instr_core::{ProblemKind, recover};
use instr_tests::Scratch;

use crate::doomed::*;

#[test]
fn a_program_that_closes_all_descriptors_keeps_its_files_and_gets_its_trace() {
    let scratch = Scratch::new();
    assert_eq!(unruly(scratch.path(), &["close-descriptors"]).succeed().stderr, "");
    assert_eq!(scratch.read("own.txt"), "precious\n");
    assert_eq!(count_states(&scratch, "step"), 80_005);
    assert_eq!(scratch.entries(), ["own.txt", "run.trace"]);
}

#[test]
fn without_shared_mappings_a_finish_has_all_records() {
    let scratch = Scratch::new();
    assert_eq!(unruly(scratch.path(), &["unmapped", "40000"]).succeed().stderr, "");
    assert_eq!(count_states(&scratch, "step"), 40_000);
    assert_eq!(scratch.entries(), ["run.trace"]);
}

#[test]
fn without_shared_mappings_a_kill_loses_only_the_last_window_and_says_so() {
    let scratch = Scratch::new();
    let mut running = Running::unruly(scratch.path(), &["unmapped", "40000"]);
    running.line();
    running.kill();
    let report = recover(journal_in(scratch.path()).unwrap()).unwrap();
    // A window holds at most 16,384 calls.
    assert!((40_000 - 16_384..40_000).contains(&count_states(&scratch, "step")), "{report}");
    assert_eq!(report.problems()[0].kind(), ProblemKind::DamagedJournal);
}
