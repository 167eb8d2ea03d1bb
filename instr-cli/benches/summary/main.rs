//! `instr summary` beside `pj_dump -q`: `cargo bench -p instr-cli --bench summary [-- --quick]`.
//!
//! The two take turns on each trace, and the median run of each counts. GNU `time` tells their
//! peak memory. The last line is the least ratio on the large traces. The variable `INSTR` names
//! another build of the command.

mod traces;

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use instr_tests::{PajeDump, Scratch};
use serde_json::{Value, json};

use traces::Contents;

/// Writes a trace of about so many lines.
type Make = fn(&Path, u64) -> Contents;

fn instr() -> String {
    std::env::var("INSTR").unwrap_or(env!("CARGO_BIN_EXE_instr").into())
}

#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    megabytes: f64,
}

impl Cost {
    fn of(command: &[&str], trace: &Path) -> Self {
        let started = Instant::now();
        let output = Command::new("time").args(["-f", "%M"]).args(command).arg(trace).output();
        let seconds = started.elapsed().as_secs_f64();
        let output = output.expect("cannot run GNU time, which is the package `time`");
        let stderr = String::from_utf8_lossy(&output.stderr);
        let kibibytes = stderr.trim().parse::<f64>().ok().filter(|_| output.status.success());
        let kibibytes = kibibytes.unwrap_or_else(|| panic!("{command:?} failed: {stderr}"));
        Self { seconds, megabytes: kibibytes * 1024.0 / 1e6 }
    }

    fn median(mut costs: Vec<Self>) -> Self {
        costs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        costs[costs.len() / 2]
    }
}

/// A fast summary only counts if it has seen the whole trace.
fn check(trace: &Path, contents: &Contents) {
    let output = Command::new(instr()).args(["summary", "--json"]).arg(trace).output();
    let summary: Value = serde_json::from_slice(&output.expect("cannot run instr").stdout)
        .expect("the summary is no JSON");
    let sum = |table: &str, key: &str| -> u64 {
        let rows = summary[table].as_array().into_iter().flatten();
        rows.filter(|row| table != "traffic" || row["kind"] == "message")
            .filter_map(|row| row[key].as_u64())
            .sum()
    };
    let (counts, expected) = (&summary["counts"], json!([contents.states, contents.links]));
    assert_eq!(json!([counts["states"], counts["links"]]), expected);
    assert_eq!(json!([sum("states", "calls"), sum("traffic", "messages")]), expected);
    assert!(sum("waits", "calls") >= contents.links / 4);
    assert_eq!(summary["critical_path"].is_object(), contents.links > 0);
}

fn main() {
    let quick = std::env::args().any(|argument| argument == "--quick");
    let (lines, runs) = if quick { (50_000, 2) } else { (400_000, 5) };
    let scratch = Scratch::new();
    let trace = scratch.join("run.trace");
    let kinds: [(&str, Make); 2] = [("states", traces::states), ("messages", traces::messages)];
    let mut least = f64::INFINITY;
    println!("{:23}{:^24}{:^24}", "", "instr summary", "pj_dump -q");
    println!("trace        lines   MB   ns a line  peak MB     ns a line  peak MB    ratio");
    for (name, make) in kinds {
        for scale in [1, 10] {
            let contents = make(&trace, scale * lines);
            check(&trace, &contents);
            if scale == 1 {
                let dump = PajeDump::of(&trace);
                let rows = (dump.states().len() as u64, dump.links().len() as u64);
                assert_eq!(rows, (contents.states, contents.links));
            }
            let turn = |_| {
                (Cost::of(&[&instr(), "summary"], &trace), Cost::of(&["pj_dump", "-q"], &trace))
            };
            let (ours, theirs) = (0..runs).map(turn).unzip();
            let (ours, theirs) = (Cost::median(ours), Cost::median(theirs));
            let (lines, ratio) =
                (2 * (contents.states + contents.links), theirs.seconds / ours.seconds);
            let [ours, theirs] = [ours, theirs].map(|Cost { seconds, megabytes }| {
                format!("{:>12.0}{megabytes:>9.1}", seconds * 1e9 / lines as f64)
            });
            let megabytes = fs::metadata(&trace).expect("the trace is gone").len() / 1_000_000;
            println!("{name:<9}{lines:>9}{megabytes:>5}{ours}  {theirs}{ratio:>9.1}");
            if scale == 10 {
                least = least.min(ratio);
            }
        }
    }
    println!("ratio {least:.3}");
}
