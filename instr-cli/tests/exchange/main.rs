//! The formats of other tools, in and out: Chrome's JSON, Perfetto and OTF2.

mod chrome;
mod eztrace;
mod otf2;
mod own_files;
#[path = "../analysis/program.rs"]
#[allow(dead_code, reason = "the tests of the analysis use the rest")]
mod program;
#[path = "../reading/promises.rs"]
mod promises;
mod runs;

use instr_cli::__private::{Analysis, ReadError, Reading, Summary, read_from};
use instr_tests::{Scratch, Tool, ToolOutput};
use serde_json::Value;

use promises::Promises;

const INSTR: &str = env!("CARGO_BIN_EXE_instr");

fn summary_of(text: &str) -> Summary {
    let mut analysis = Analysis::default();
    let reading = read_from(text.as_bytes(), &mut analysis).unwrap();
    analysis.finish(&reading).unwrap()
}

/// Checks what the reader promises to every sink.
fn read(bytes: impl AsRef<[u8]>) -> Result<Reading, ReadError> {
    let mut promises = Promises::default();
    read_from(bytes.as_ref(), &mut promises).inspect(|_| promises.are_kept())
}

/// The command, with the words of `line` as its arguments.
fn instr(scratch: &Scratch, line: &str) -> Tool {
    Tool::new(INSTR).args(line.split(' ')).in_folder(scratch.path())
}

/// What `instr summary --json` prints, without the name of the file.
#[track_caller]
fn summary(scratch: &Scratch, file: &str) -> Value {
    let output = instr(scratch, "summary --json").arg(file).succeed();
    let mut summary: Value = serde_json::from_str(&output.stdout).unwrap();
    summary["file"].take();
    summary
}

/// These columns of each row of a table, joined by blanks, sorted.
fn rows(table: &Value, columns: &[&str]) -> Vec<String> {
    let cell = |cell: &Value| cell.as_str().map_or(cell.to_string(), String::from);
    let row = |row: &Value| Vec::from_iter(columns.iter().map(|&it| cell(&row[it]))).join(" ");
    let mut rows = Vec::from_iter(table.as_array().unwrap().iter().map(row));
    rows.sort();
    rows
}

#[track_caller]
fn assert_fails(output: &ToolOutput, cause: &str) {
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    assert!(output.stderr.starts_with("instr: ") && output.stderr.contains(cause), "{output:?}");
}
