//! What the topics share.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use instr_cli::__private::{ReadError, Reading, read_from};
use instr_core::Counts;
use instr_tests::{PajeDump, Scratch, Tool, ToolOutput};

use crate::promises::Promises;

pub const INSTR: &str = env!("CARGO_BIN_EXE_instr");

/// SimGrid's ids, and 18 to 21 with extra fields; some types; and the containers `a` and `b`.
pub const HEADER: &str = include_str!("header.trace");

pub fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples").join(name)
}

/// The header followed by `records`, with `;` for a line break.
pub fn trace(records: &str) -> String {
    format!("{HEADER}{}\n", records.replace("; ", "\n"))
}

pub fn read(bytes: impl AsRef<[u8]>) -> Result<Reading, ReadError> {
    let mut promises = Promises::default();
    read_from(bytes.as_ref(), &mut promises).inspect(|_| promises.are_kept())
}

/// With the root, as `pj_dump` has it.
pub fn counts(Counts { containers, states, links, variables, events, .. }: Counts) -> [u64; 5] {
    [containers + 1, states, links, variables, events]
}

pub fn counts_of(dump: &PajeDump) -> [u64; 5] {
    let rows = |kind| dump.lines().iter().filter(|line| line.starts_with(kind)).count() as u64;
    ["Container,", "State,", "Link,", "Variable,", "Event,"].map(rows)
}

pub fn instr(scratch: &Scratch, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Tool {
    Tool::new(INSTR).args(arguments).in_folder(scratch.path())
}

/// Runs a line of bash in which `$INSTR` is the command.
pub fn shell(scratch: &Scratch, line: &str) -> ToolOutput {
    let bash = Tool::new("bash").args(["-o", "pipefail", "-c", line]);
    bash.env("INSTR", INSTR).in_folder(scratch.path()).run()
}

/// Converts `input` to the file `output`, in the folder that it returns.
#[track_caller]
pub fn convert(input: impl AsRef<[u8]>, output: &str, flags: &str) -> Scratch {
    let scratch = Scratch::new();
    std::fs::write(scratch.join("input"), input).unwrap();
    instr(&scratch, ["convert", "input", output]).args(flags.split_whitespace()).succeed();
    scratch
}

/// The sorted rows of `pj_dump` but the root's, without the zeros that end numbers.
#[track_caller]
pub fn rows(file: impl AsRef<Path>) -> Vec<String> {
    rows_of(&PajeDump::with_flags(file, &["-n"]))
}

pub fn rows_of(dump: &PajeDump) -> Vec<String> {
    let cell = |cell: &str| cell.parse::<f64>().map_or(cell.into(), |number| number.to_string());
    let lines = dump.lines().iter().filter(|line| !line.starts_with("Container, 0, 0,"));
    let mut rows: Vec<_> =
        lines.map(|line| line.split(", ").map(cell).collect::<Vec<_>>().join(" ")).collect();
    rows.sort();
    rows
}

/// The rows of `input` once it is converted to Paje, without those of containers.
#[track_caller]
pub fn converted_rows(input: impl AsRef<[u8]>, flags: &str) -> Vec<String> {
    let mut rows = rows(convert(input, "out.trace", flags).join("out.trace"));
    rows.retain(|row| !row.starts_with("Container"));
    rows
}

#[track_caller]
pub fn assert_fails(output: &ToolOutput, cause: &str) {
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    assert!(output.stderr.starts_with("instr: ") && output.stderr.contains(cause), "{output:?}");
}

#[track_caller]
pub fn assert_misuse(output: &ToolOutput, cause: &str) {
    assert_eq!(output.status.code(), Some(2), "{output:?}");
    assert!(output.stderr.contains(cause), "{output:?}");
}
