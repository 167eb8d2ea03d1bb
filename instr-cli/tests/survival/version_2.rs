//! Journals of format version 2, which every later release must open. See `version-2/README.md`.

use std::path::{Path, PathBuf};

use instr_core::ProblemKind::{self, *};
use instr_tests::PajeDump;

use crate::version_1::{check_folder, recover_folder};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/survival/version-2").join(name)
}

fn check(name: &str, problems: &[ProblemKind]) {
    check_folder(&fixture(name), 2, problems);
}

#[test]
fn a_finished_journal_gives_its_rows() {
    check("finished", &[MissingField, BackwardTime, InvalidColor]);
    check("short_records", &[MissingField, BackwardTime, InvalidColor]);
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
    check("known_times", &[]);
}

#[test]
fn a_journal_of_waits_gives_its_rows() {
    check("waits", &[]);
}

#[test]
fn bounded_journals_give_the_rows_of_their_last_stretch() {
    let folder = recover_folder(&fixture("kept_stretch"), &[]);
    let dump = PajeDump::of(folder.join("run.trace"));
    assert_eq!((dump.states_and_waits().len(), dump.links().len()), (5703, 1228));
}

#[test]
fn marks_that_have_their_names_in_their_records_give_their_rows() {
    check_folder(&fixture("marks"), 0, &[]);
}

#[test]
fn the_journal_of_deadlocked_threads_gives_its_rows() {
    check_folder(&fixture("deadlock"), 0, &[]);
}
