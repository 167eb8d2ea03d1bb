//! `instr view`. What happens in the page is tested by `browser/`, in Chromium.
#![cfg(unix)]

mod serve;

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use instr_tests::{Scratch, Tool, ToolOutput};

const INSTR: &str = env!("CARGO_BIN_EXE_instr");
const RING: &str = include_str!("../samples/mpi-sizes.trace");

fn node(arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    assert!(folder.join("node_modules").is_dir(), "run scripts/test, which installs the packages");
    Tool::new("node").args(arguments).in_folder(folder).env("INSTR", INSTR).succeed().stdout
}

/// Opens the page of each trace, and returns what each says that it holds.
fn open_in_chromium(traces: &[PathBuf]) -> Vec<String> {
    let told = node([PathBuf::from("browser/open.js")].iter().chain(traces));
    told.lines().map(|line| line.split_once(" · ").unwrap_or_default().1.to_owned()).collect()
}

/// Runs a line of the shell beside `run.trace`.
fn shell(scratch: &Scratch, line: &str) -> ToolOutput {
    let script = format!("instr() {{ \"$INSTR\" \"$@\"; }}; {line}");
    Tool::new("bash").args(["-c", &script]).env("INSTR", INSTR).in_folder(scratch.path()).run()
}

fn with_trace() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("run.trace", RING);
    scratch
}

#[track_caller]
fn assert_refused(output: &ToolOutput, cause: &str) {
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    assert!(output.stderr.contains(cause), "{}", output.stderr);
}

#[track_caller]
fn assert_misuse(output: &ToolOutput, cause: &str) {
    assert!(output.status.code() == Some(2) && output.stderr.contains(cause), "{output:?}");
}

#[test]
fn the_page_works_in_chromium() {
    node(["--test", "--test-reporter=spec", "browser/page.test.js"]);
}

#[test]
fn the_page_works_in_firefox() {
    node(["--test", "--test-reporter=spec", "browser/firefox.test.js"]);
}

#[test]
fn simgrids_traces_open_in_chromium() {
    let traces = ["actors", "platform", "mpi-grouped"];
    let traces = traces.map(|name| PathBuf::from(format!("tests/samples/{name}.trace")));
    let expected = [
        "7 containers · 11 states · 5 links · 2 events",
        "5 containers · 5 links",
        "9 containers · 20 states · 5 links",
    ];
    assert_eq!(open_in_chromium(&traces), expected);
}

#[test]
#[ignore = "needs the reference material"]
fn shared_traces_of_other_writers_open_in_chromium() {
    let public = Path::new(&std::env::var_os("INSTR_SHARED").unwrap()).join("paje-samples/public");
    let traces = ["g5k", "native_paje", "categories", "multiple_files/root"];
    let expected = [
        "4,797 containers · 6,314 links",
        "33 containers · 66 states · 2 events",
        "15 containers · 17 links",
        "",
    ];
    assert_eq!(open_in_chromium(&traces.map(|it| public.join(format!("{it}.trace")))), expected);
}

#[test]
fn the_page_is_named_after_the_trace_and_others_may_read_it() {
    let scratch = with_trace();
    let output = shell(&scratch, "umask 022; gzip run.trace && instr view run.trace.gz");
    assert_eq!(output.stderr, "instr: wrote run.html\n");
    assert_eq!(scratch.entries(), ["run.html", "run.trace.gz"]);
    assert!(scratch.read("run.html").ends_with("</html>\n"));
    assert_eq!(fs::metadata(scratch.join("run.html")).unwrap().permissions().mode() & 0o777, 0o644);
}

#[test]
fn a_trace_gives_the_same_page_from_any_folder_and_with_any_line_ends() {
    let scratch = with_trace();
    fs::create_dir(scratch.join("saved")).unwrap();
    scratch.write("saved/run.trace", &RING.replace('\n', "\r\n"));
    let piped = shell(&scratch, "instr view saved/run.trace && instr view run.trace -o -");
    assert!(piped.stdout == scratch.read("saved/run.html"));
}

#[test]
fn a_page_of_two_runs_is_named_after_both_and_replaces_neither() {
    let scratch = with_trace();
    scratch.write("next.trace", RING);
    assert_eq!(
        shell(&scratch, "instr view run.trace next.trace").stderr,
        "instr: wrote run-next.html\n"
    );
    assert_misuse(&shell(&scratch, "instr view run.trace next.trace -o next.trace"), "is an input");
    assert_misuse(&shell(&scratch, "instr view - - -o page.html"), "only one trace");
    assert_refused(&shell(&scratch, "instr view run.trace missing.trace"), "missing.trace");
    assert_eq!(scratch.entries(), ["next.trace", "run-next.html", "run.trace"]);
}

#[test]
fn standard_input_needs_a_name_for_the_page() {
    let scratch = with_trace();
    assert_misuse(&shell(&scratch, "instr view - < run.trace"), "choose one with -o");
    assert!(shell(&scratch, "instr view - -o page.html < run.trace").status.success());
    assert_eq!(scratch.entries(), ["page.html", "run.trace"]);
}

const EARLIER_PAGE: &str = r#"<meta name="generator" content="instr 0.1.0">"#;

#[test]
fn what_is_no_trace_gives_an_error_and_no_page() {
    let scratch = Scratch::new();
    scratch.write("empty.trace", "");
    scratch.write("notes.trace", "Dear diary\n");
    scratch.write("earlier.html", EARLIER_PAGE);
    for name in ["empty.trace", "notes.trace", "missing.trace"] {
        assert_refused(&shell(&scratch, &format!("instr view {name}")), name);
        assert_refused(&shell(&scratch, &format!("instr view {name} -o earlier.html")), name);
    }
    assert_eq!(scratch.entries(), ["earlier.html", "empty.trace", "notes.trace"]);
    assert_eq!(scratch.read("earlier.html"), EARLIER_PAGE);
}

#[test]
fn the_input_is_never_replaced() {
    let scratch = with_trace();
    symlink("run.trace", scratch.join("run.html")).unwrap();
    for arguments in ["run.trace -o ./run.trace", "run.trace", "- -o run.trace < run.trace"] {
        assert_misuse(&shell(&scratch, &format!("instr view {arguments}")), "is an input");
    }
    assert_eq!(scratch.read("run.trace"), RING);
}

#[test]
fn a_page_that_cannot_be_finished_leaves_the_earlier_one() {
    let scratch = with_trace();
    scratch.write("run.html", EARLIER_PAGE);
    assert_refused(&shell(&scratch, "trap '' XFSZ; ulimit -f 8; instr view run.trace"), "run.html");
    assert_refused(&shell(&scratch, "instr view run.trace -o nowhere/page.html"), "nowhere");
    assert_eq!(scratch.entries(), ["run.html", "run.trace"]);
    assert_eq!(scratch.read("run.html"), EARLIER_PAGE);
}

#[test]
fn a_page_never_takes_the_name_of_a_trace() {
    let scratch = with_trace();
    scratch.write("other.trace", "kept");
    assert_misuse(&shell(&scratch, "instr view run.trace -o other.trace"), "the name of a trace");
    assert_eq!(scratch.read("other.trace"), "kept");
}
