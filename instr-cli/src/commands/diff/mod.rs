//! `instr diff`

mod text;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;

use super::summary::{analyse, print_json};
use super::table::{Report, Top};
use crate::comparison::{Both, Comparison};
use crate::terminal;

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
    /// Print JSON, which has all rows, changed or not
    #[arg(long)]
    json: bool,
}

pub fn run(Arguments { before, after, top, json }: Arguments) -> anyhow::Result<ExitCode> {
    let from_input = [&before, &after].map(|path| path.as_os_str() == "-");
    ensure!(from_input != [true; 2], "only one of the two traces can come from standard input");
    let ((before, first), (after, second)) = (analyse(&before)?, analyse(&after)?);
    let (inputs, comparison) = (Both { before, after }, Comparison::of(&first, &second));
    if json {
        print_json(inputs, comparison)?;
    } else {
        let mut report = Report { out: terminal::stdout(), top };
        text::write(&mut report, &inputs, &comparison)?;
        report.out.flush()?;
    }
    Ok(ExitCode::SUCCESS)
}
