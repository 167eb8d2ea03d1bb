//! `instr summary` and `instr diff`. The expected figures are worked out from the programs' times,
//! which are whole or half seconds, so that all sums are exact.

mod collectives;
mod command;
mod critical_path;
mod declared_waits;
mod delays;
mod diff;
mod event_driven;
mod foreign;
mod hangs;
mod jobs;
mod messages;
mod model;
mod noise;
mod percentiles;
mod profile;
mod program;
mod replications;
mod utilisation;
mod what_if;
mod window;
mod writers;

use std::path::Path;

use instr_cli::__private::{Analysis, Summary, read_from};
use instr_tests::{Scratch, Tool, ToolOutput};
use serde_json::Value;

fn summary_of(text: &str) -> Summary {
    let mut analysis = Analysis::default();
    let reading = read_from(text.as_bytes(), &mut analysis).unwrap();
    analysis.finish(&reading).unwrap()
}

/// Each as `late sender: rank-1 <- rank-0 2.5`, sorted.
fn waits(summary: &Summary) -> Vec<String> {
    let rows = summary.waits.iter();
    let mut rows: Vec<_> = rows
        .map(|wait| format!("{}: {} <- {} {}", wait.kind, wait.container, wait.cause, wait.seconds))
        .collect();
    rows.sort();
    rows
}

/// Each as `rank-0 0..2.5`.
fn stretches(summary: &Summary) -> Vec<String> {
    let stretches = summary.critical_path.as_ref().unwrap().stretches.iter();
    stretches.map(|it| format!("{} {}..{}", it.container, it.start, it.end)).collect()
}

const NONE: [&str; 0] = [];

fn instr(folder: &Path, arguments: &[&str]) -> Tool {
    Tool::new(env!("CARGO_BIN_EXE_instr")).args(arguments).in_folder(folder)
}

fn json(output: ToolOutput) -> Value {
    serde_json::from_str(&output.stdout).unwrap()
}

/// What `instr summary --json` prints for a trace.
fn summary_json(trace: &str, options: &[&str]) -> Value {
    let scratch = Scratch::new();
    scratch.write("run.trace", trace);
    json(instr(scratch.path(), &["summary", "--json", "run.trace"]).args(options).succeed())
}

/// The first row of a table in which `key` is `name`.
#[track_caller]
fn row<'a>(table: &'a Value, key: &str, name: &str) -> &'a Value {
    let found = table.as_array().unwrap().iter().find(|row| row[key] == name);
    found.unwrap_or_else(|| panic!("no {key} `{name}` in {table}"))
}

/// The header of the readers' tests followed by `records`, with `;` for a line break.
fn with_header(records: &str) -> String {
    format!("{}{}\n", include_str!("../reading/header.trace"), records.replace("; ", "\n"))
}

/// The text with single blanks, so that neither wrapping nor alignment matters.
fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
