//! Several copies of instr-core in one process: two versions, and a shared library's own.
#![cfg(target_os = "linux")]

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use instr_tests::{PajeDump, Scratch, Tool, ToolOutput};

const NOT_TRACED: &str = "the running tracer belongs to another copy";

/// The folder of the programs in `fixtures/copies`.
static PROGRAMS: LazyLock<PathBuf> = LazyLock::new(|| {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures");
    let root = fixtures.join("../../..");
    // Both are copies, since Cargo would take one inside the real workspace for a part of that.
    copy_crates(&root, &fixtures.join("this-version"), env!("CARGO_PKG_VERSION"));
    copy_crates(&root, &fixtures.join("other-version"), "99.0.0");
    fs::copy(root.join("Cargo.lock"), fixtures.join("copies/Cargo.lock")).unwrap();

    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("fixtures");
    let cargo = Tool::new(env!("CARGO")).args(["build", "--offline"]);
    cargo.env("CARGO_TARGET_DIR", &target).in_folder(fixtures.join("copies")).succeed();
    target.join("debug")
});

fn copy_crates(root: &Path, copy: &Path, version: &str) {
    _ = fs::remove_dir_all(copy);
    fs::create_dir(copy).unwrap();
    let crates = ["instr-common", "instr-core", "instr-macros", "instr-trace"];
    Tool::new("cp").arg("-a").args(crates.map(|name| root.join(name))).arg(copy).succeed();
    let manifest = fs::read_to_string(root.join("Cargo.toml")).unwrap();
    let own_version = concat!(env!("CARGO_PKG_VERSION"), "\"");
    let manifest = manifest.replace(own_version, &format!("{version}\""));
    fs::write(copy.join("Cargo.toml"), manifest).unwrap();
}

fn run(program: &str, case: &str) -> (Scratch, ToolOutput) {
    let scratch = Scratch::new();
    let output = Tool::new(PROGRAMS.join(program)).arg(case).in_folder(scratch.path()).succeed();
    (scratch, output)
}

fn states(trace: PathBuf) -> Vec<String> {
    PajeDump::of(trace).states().into_iter().map(|state| state.value).collect()
}

#[test]
fn nothing_is_printed_where_no_call_is_missed() {
    for (program, case) in
        [("host", "untraced"), ("host", "not called"), ("first_release", "untraced")]
    {
        let (_, output) = run(program, case);
        assert_eq!(output.stderr, "", "{case}");
        assert!(!output.stdout.contains("note"), "{}", output.stdout);
    }
}

#[test]
fn the_first_call_of_another_copy_is_named() {
    for (case, place, version) in [
        ("version", "src/bin/host.rs:8:", "99.0.0"),
        ("called before", "src/bin/host.rs:8:", "99.0.0"),
        ("library", "src/lib.rs:3:", env!("CARGO_PKG_VERSION")),
    ] {
        let (scratch, ToolOutput { stdout, stderr, .. }) = run("host", case);
        assert_eq!(stderr.matches(NOT_TRACED).count(), 1, "{case}: {stderr}");
        assert!(stderr.contains(place) && stderr.contains(version), "{case}: {stderr}");
        assert!(stdout.contains("has its own copy of instr-core"), "{case}: {stdout}");
        assert_eq!(states(scratch.join("run.trace")), ["own"]);
    }
}

#[test]
fn each_version_can_run_its_own_tracer() {
    let (scratch, output) = run("host", "both traced");
    assert_eq!(states(scratch.join("run.trace")), ["own"]);
    assert_eq!(states(scratch.join("other.trace")), ["of_other_version"]);
    assert_eq!(output.stderr, "");
}

#[test]
fn the_first_release_is_reported_whichever_of_the_two_records() {
    let (scratch, output) = run("first_release", "traced");
    assert_eq!(states(scratch.join("run.trace")), ["own"]);
    assert!(output.stderr.contains("also holds instr-core 0.1.0"), "{}", output.stderr);
    let printed = run("first_release", "with its journal").1.stderr;
    assert!(printed.contains(NOT_TRACED), "{printed}");
}
