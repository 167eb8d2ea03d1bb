//! Paje files that `instr convert` turns into Perfetto traces.

use std::fs;
use std::path::{Path, PathBuf};

use instr_tests::{PajeDump, Scratch, Tool};

use crate::compare::assert_same;
use crate::tables::Reader;
use crate::{decoder, processor};

/// Where `pj_dump` refuses the file itself, its rows come from the file as `convert` repairs it.
fn check(read: Reader, paje: &Path) {
    println!("{}", paje.display());
    let scratch = Scratch::new();
    let convert = |name| {
        let instr = Tool::new(env!("CARGO_BIN_EXE_instr"));
        instr.arg("convert").arg(paje).arg(scratch.join(name)).succeed();
        scratch.join(name)
    };
    let verdict = Tool::new("pj_dump").arg("-q").arg(paje).run();
    let is_accepted = verdict.status.success() && (verdict.stdout + &verdict.stderr).is_empty();
    let judged = if is_accepted { paje.into() } else { convert("repaired.trace") };
    // Without a later end, it lists only the first of the things that begin at the last instant.
    let dump = PajeDump::with_flags(judged, &["-e", "1e9"]);
    assert_same(&read(&convert("converted.pftrace")), &dump);
}

fn check_examples(read: Reader) {
    let manifest = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("Cargo.toml");
    // The folder in which this test was built, so that little has to be built again.
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    for name in ["conjugate_gradient", "master_worker", "ping", "site", "stencil"] {
        let scratch = Scratch::new();
        let cargo =
            Tool::new(env!("CARGO")).args(["run", "--quiet", "--offline", "--example", name]);
        let cargo = cargo.arg("--manifest-path").arg(&manifest).env("CARGO_TARGET_DIR", target);
        cargo.in_folder(scratch.path()).succeed();
        check(read, &scratch.join(name).with_extension("trace"));
    }
}

fn traces_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let below = |path: PathBuf| if path.is_dir() { traces_in(&path) } else { vec![path] };
    paths.flat_map(below).filter(|path| path.extension().is_some_and(|it| it == "trace")).collect()
}

#[test]
fn the_examples_are_decoded() {
    check_examples(decoder::read);
}

#[test]
#[ignore = "needs Perfetto's trace processor"]
fn shared_examples() {
    check_examples(processor::read);
}

#[test]
fn simgrids_traces_are_decoded() {
    let traces = traces_in(Path::new(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../tests/integration/tests/platform"
    )));
    assert!(!traces.is_empty());
    traces.iter().for_each(|trace| check(decoder::read, trace));
}

#[test]
#[ignore = "needs Perfetto's trace processor and the sample traces"]
fn shared_samples() {
    let traces = traces_in(&processor::shared_folder().join("paje-samples"));
    assert!(traces.len() >= 26, "{traces:?}");
    traces.iter().for_each(|trace| check(processor::read, trace));
}
