//! What instr writes as Perfetto or as Chrome's JSON, it reads back whole.

use std::path::Path;

use instr_cli::__private::RepairKind;
use instr_tests::{Scratch, Tool};
use serde_json::Value;

use crate::program::*;
use crate::runs::{mixed, traced};
use crate::{INSTR, assert_fails, instr, read, rows, summary};

const COPIES: [&str; 3] = ["copy.pftrace", "copy.json", "copy.json.gz"];

/// The counts of a Paje file are those of `pj_dump`, which leaves out some of the last instant.
fn analysis(scratch: &Scratch, file: &str) -> Value {
    let mut summary = summary(scratch, file);
    summary["counts"].take();
    summary
}

#[track_caller]
fn assert_copies_give_the_same_answers(scratch: &Scratch) {
    let original = analysis(scratch, "run.trace");
    for copy in COPIES {
        instr(scratch, "convert run.trace").arg(copy).succeed();
        assert_eq!(analysis(scratch, copy), original, "{copy}");
    }
}

#[test]
fn a_run_has_the_same_summary_in_every_format() {
    let scratch =
        traced(3, |builder, scratch| builder.perfetto(scratch.join("run.pftrace")), mixed);
    let original = analysis(&scratch, "run.trace");
    assert!(original["waits"].as_array().unwrap().len() > 10);
    assert_eq!(analysis(&scratch, "run.pftrace"), original);
    assert_copies_give_the_same_answers(&scratch);
}

#[test]
fn omissions_travel_with_a_copy() {
    let scratch = traced(2, |builder, _| builder, |rank, clock| send(clock.at(0, 1), 1 - rank));
    assert_eq!(rows(&summary(&scratch, "run.trace")["omissions"], &["kind"]), ["unmatched_calls"]);
    assert_copies_give_the_same_answers(&scratch);
}

#[test]
fn other_writers_containers_variables_and_links_come_back() {
    for sample in ["platform.trace", "actors.trace", "mpi-grouped.trace"] {
        let (scratch, samples) = (Scratch::new(), Path::new(env!("CARGO_MANIFEST_DIR")));
        std::fs::copy(samples.join("tests/samples").join(sample), scratch.join("run.trace"))
            .unwrap();
        let table = |file: &str| {
            let csv = instr(&scratch, &format!("convert {file} -")).succeed().stdout;
            // The columns of extra data follow.
            let rows = csv.lines().map(|row| Vec::from_iter(row.split(',').take(12)).join(","));
            let mut rows = Vec::from_iter(rows);
            rows.sort();
            rows
        };
        for copy in &COPIES[..2] {
            instr(&scratch, "convert run.trace").arg(copy).succeed();
            assert_eq!(table(copy), table("run.trace"), "{sample} as {copy}");
        }
    }
}

#[test]
fn the_json_is_valid_whatever_the_names_and_every_flow_lies_in_a_slice() {
    let scratch = Scratch::new();
    let event = r#"{"pid":"a\"\\\n","tid":1,"name":"\u0000</é>","ts":1,"id":1,"args":{"\"":"\t"}"#;
    let events = ["i", "s", "f"].map(|phase| format!(r#"{event},"ph":"{phase}"}}"#));
    scratch.write("odd.json", &format!("[{}]", events.join(",")));
    instr(&scratch, "convert odd.json copy.json").succeed();
    let copy: Value = serde_json::from_str(&scratch.read("copy.json")).unwrap();
    let timed = copy["traceEvents"].as_array().unwrap().iter().filter(|event| event["ph"] != "M");
    assert!(timed.clone().all(|event| event["name"] == "\0</é>"));
    assert_eq!(String::from_iter(timed.map(|event| event["ph"].as_str().unwrap())), "iXsXf");
}

#[test]
fn json_replaces_a_trace_and_no_other_file() {
    let scratch = traced(3, |builder, _| builder, mixed);
    for _ in 0..2 {
        instr(&scratch, "convert run.trace run.json").succeed();
    }
    scratch.write("package.json", r#"{"name": "mine"}"#);
    let refused = instr(&scratch, "convert run.trace package.json").run();
    assert_fails(&refused, "is not a trace in Chrome's format");
    assert_eq!(scratch.read("package.json"), r#"{"name": "mine"}"#);
}

#[test]
fn a_cut_or_damaged_copy_keeps_what_came_before() {
    let scratch = traced(3, |builder, _| builder, mixed);
    let mut random = fastrand::Rng::with_seed(1);
    for copy in COPIES {
        instr(&scratch, "convert run.trace").arg(copy).succeed();
        let bytes = std::fs::read(scratch.join(copy)).unwrap();
        let whole = read(&bytes).unwrap().counts.states;
        let cut = read(&bytes[..bytes.len() * 3 / 4]).unwrap();
        assert!((1..whole).contains(&cut.counts.states), "{copy}");
        assert!(cut.repairs.counts().any(|(kind, _)| kind == RepairKind::CutShort), "{copy}");
        assert!(cut.omissions[0].kind.makes_incomplete());
        for _ in 0..200 {
            let mut damaged = bytes[..random.usize(..=bytes.len())].to_vec();
            damaged.iter_mut().filter(|_| random.u16(..500) == 0).for_each(|byte| *byte ^= 0x15);
            _ = read(damaged);
        }
    }
}

#[test]
fn a_dash_prints_the_csv_that_a_file_would_get() {
    let scratch = traced(3, |builder, _| builder, mixed);
    instr(&scratch, "convert run.trace run.csv --container rank-1").succeed();
    let printed = instr(&scratch, "convert run.trace - --container rank-1").succeed();
    assert_eq!((printed.stdout, printed.stderr), (scratch.read("run.csv"), String::new()));
    assert_eq!(scratch.entries(), ["run.csv", "run.trace"]);

    let shell = |line| Tool::new("bash").args(["-c", line, INSTR]).in_folder(scratch.path());
    assert_eq!(shell("$0 convert - - < run.trace | head -c 5").succeed().stdout, "kind,");
    assert_fails(&shell("$0 convert run.trace - > /dev/full").run(), "standard output");
}
