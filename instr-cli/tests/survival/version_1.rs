//! Journals of format version 1, which every later release must open. See `version-1/README.md`.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use expect_test::expect_file;
use flate2::read::GzDecoder;
use instr_core::ProblemKind::{self, *};
use instr_tests::{PajeDump, Scratch, draw_with_vite};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/survival/version-1").join(name)
}

fn unpack(path: &Path) -> Vec<u8> {
    let mut bytes = Vec::new();
    GzDecoder::new(File::open(path).unwrap()).read_to_end(&mut bytes).unwrap();
    bytes
}

pub fn bytes(name: &str) -> Vec<u8> {
    unpack(&fixture(name).join("0.journal.gz"))
}

fn check(name: &str, ranks: usize, problems: &[ProblemKind]) {
    check_folder(&fixture(name), ranks, problems);
}

/// Recovers the journals in `folder` into a new one.
pub fn recover_folder(folder: &Path, problems: &[ProblemKind]) -> Scratch {
    let scratch = Scratch::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        if let Some(journal) = entry.file_name().to_str().unwrap().strip_suffix(".gz") {
            fs::write(scratch.join(journal), unpack(&entry.path())).unwrap();
        }
    }
    let report = instr_core::recover(scratch.path()).unwrap();
    let found: Vec<_> = report.problems().iter().map(|problem| problem.kind()).collect();
    assert_eq!(found, problems, "{report}");
    scratch
}

/// Recovers the journals in `folder`, and compares the outputs with its `rows` and `actions`.
pub fn check_folder(folder: &Path, ranks: usize, problems: &[ProblemKind]) {
    let scratch = recover_folder(folder, problems);
    let mut rows = PajeDump::of(scratch.join("run.trace")).lines().to_vec();
    rows.sort();
    expect_file![folder.join("rows")].assert_eq(&(rows.join("\n") + "\n"));
    let actions = (0..ranks).map(|rank| scratch.read(format!("run.ti_files/rank-{rank}.txt")));
    expect_file![folder.join("actions")].assert_eq(&actions.collect::<String>());
    draw_with_vite(scratch.join("run.trace"));
}

#[test]
fn a_finished_journal_gives_its_rows() {
    check("finished", 2, &[MissingField, BackwardTime, InvalidColor]);
}

#[test]
fn a_killed_journal_gives_its_rows() {
    check("killed", 2, &[MissingField, BackwardTime]);
}

#[test]
fn a_full_journal_gives_its_rows() {
    check("full", 2, &[LostRecords, UnreceivedSend, IncompleteRequest]);
}

#[test]
fn the_journals_of_a_hung_run_give_its_rows() {
    check("hung", 3, &[UnfinishedRank, UnfinishedCall]);
}

#[test]
fn the_journals_of_two_hosts_give_their_rows() {
    for (name, ranks) in [("inter", 3), ("pcontrol", 2), ("polls", 2)] {
        check(name, ranks, &[]);
    }
}

#[test]
fn the_journals_of_mpi_runs_give_their_rows() {
    for (name, ranks) in [("any_source_waitall", 4), ("cancel_recv", 2), ("mprobe", 2)] {
        check(name, ranks, &[]);
    }
}
