//! `instr diff`

mod text;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use serde::Serialize;

use super::shared::arguments::{Times, Top};
use super::shared::json;
use super::shared::misuse::Misuse;
use super::shared::reading::{Input, analyse};
use super::shared::report::Report;
use crate::analysis::{Note, Omission, Summary};
use crate::comparison::{Both, Comparison};

const EXAMPLES: &str = "\
Examples:
  instr diff before.trace after.trace
  instr diff real.trace predicted.trace --top 20
  instr diff before.trace after.trace --json | jq -e '.seconds.after < 1.1 * .seconds.before'

The exit status is 0 whether or not the runs differ.";

/// Compare two runs: duration, states, ranks, traffic, wait states and critical path
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The trace of the first run
    before: PathBuf,
    /// The trace of the second run
    after: PathBuf,
    #[command(flatten)]
    top: Top,
    #[command(flatten)]
    times: Times,
    /// Print JSON, which has all rows, changed or not
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Run {
    #[serde(flatten)]
    input: Input,
    notes: Vec<Note>,
    complete: bool,
    omissions: Vec<Omission>,
}

pub fn run(Arguments { before, after, top, times, json }: Arguments) -> anyhow::Result<ExitCode> {
    let from_input = [&before, &after].map(|path| path.as_os_str() == "-");
    ensure!(
        from_input != [true; 2],
        Misuse("only one of the two traces can come from standard input".into())
    );
    let ((before, first), (after, second)) =
        (analyse(&before, times.options()?)?, analyse(&after, times.options()?)?);
    let comparison = Comparison::of(&first, &second);
    let run = |input, Summary { notes, complete, omissions, .. }| Run {
        input,
        notes,
        complete,
        omissions,
    };
    let runs = Both { before: run(before, first), after: run(after, second) };
    if json {
        json::print(runs, comparison)?;
    } else {
        let mut report = Report::new(top.rows());
        text::write(&mut report, &runs, &comparison)?;
        report.out.flush()?;
    }
    Ok(ExitCode::SUCCESS)
}
