//! Journals of format version 1, which every later release must open. See `version-1/README.md`.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use instr_core::ProblemKind::{self, InvalidColor, MissingField, TimeWentBack};
use instr_tests::{PajeDump, Scratch, draw_with_vite};

fn fixture(name: &str, extension: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/survival/version-1");
    folder.join(name).with_extension(extension)
}

pub fn bytes(name: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    let packed = File::open(fixture(name, "journal.gz")).unwrap();
    GzDecoder::new(packed).read_to_end(&mut bytes).unwrap();
    bytes
}

fn check(name: &str, problems: &[ProblemKind]) {
    let scratch = Scratch::new();
    fs::write(scratch.join("a.journal"), bytes(name)).unwrap();
    let report = instr_core::recover(scratch.join("a.journal")).unwrap();
    let found: Vec<_> = report.problems().iter().map(|problem| problem.kind()).collect();
    assert_eq!(found, problems, "{report}");

    let expected = |extension| fs::read_to_string(fixture(name, extension)).unwrap();
    let mut rows = PajeDump::of(scratch.join("run.trace")).lines().to_vec();
    rows.sort();
    assert_eq!(rows, expected("rows").lines().collect::<Vec<_>>());
    let actions = [0, 1].map(|rank| scratch.read(format!("run.ti_files/rank-{rank}.txt")));
    assert_eq!(actions.concat(), expected("actions"));
    draw_with_vite(scratch.join("run.trace"));
}

#[test]
fn a_finished_journal_gives_its_rows() {
    check("finished", &[MissingField, TimeWentBack, InvalidColor]);
}

#[test]
fn a_killed_journal_gives_its_rows() {
    check("killed", &[MissingField, TimeWentBack]);
}
