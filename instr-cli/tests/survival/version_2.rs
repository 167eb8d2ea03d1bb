//! Journals of format version 2, which every later release must open. See `version-2/README.md`.

use std::path::Path;

use instr_core::ProblemKind::{self, *};

fn check(name: &str, problems: &[ProblemKind]) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/survival/version-2").join(name);
    crate::version_1::check_folder(&folder, 2, problems);
}

#[test]
fn a_finished_journal_gives_its_rows() {
    check("finished", &[MissingField, BackwardTime, InvalidColor]);
}

#[test]
fn a_killed_journal_gives_its_rows() {
    check("killed", &[MissingField, BackwardTime, InvalidColor]);
}

#[test]
fn the_journals_of_mpi_runs_give_their_rows() {
    check("polls", &[]);
    check("late_peer", &[]);
    check("two_groups", &[]);
}

#[test]
fn a_journal_of_waits_gives_its_rows() {
    check("waits", &[]);
}
