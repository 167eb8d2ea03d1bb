//! `instr diff`

mod gate;
mod text;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::bail;
use serde::Serialize;

use super::shared::arguments::{Times, Top};
use super::shared::json;
use super::shared::misuse::Misuse;
use super::shared::report::Report;
use super::shared::runs::{Run, analyse_all, check_standard_input};
use crate::comparison::{Both, CONFIDENCE, Comparison};
use crate::terminal;
use gate::{Gate, Verdict};

const USAGE: &str = "\
instr diff [OPTIONS] <BEFORE> <AFTER>
       instr diff [OPTIONS] <BEFORE>... --against <AFTER>...";

const EXAMPLES: &str = "\
Examples:
  instr diff before.trace after.trace
  instr diff real.trace predicted.trace --top 20
  instr diff before/*.trace --against after/*.trace --fail-above 5%

With several runs on each side, only changes that noise doesn't explain are shown. Five runs on each side
is a good start.
Without --fail-above, the exit status is 0 whether or not the runs differ.";

/// Compare runs: duration, states, ranks, traffic, wait states and critical path
#[derive(clap::Args)]
#[command(override_usage = USAGE, after_help = EXAMPLES)]
pub struct Arguments {
    /// Two traces, from before and after a change. With --against, all are from before it
    #[arg(required = true)]
    traces: Vec<PathBuf>,
    /// The traces of the runs after the change
    #[arg(long, value_name = "AFTER", num_args = 1..)]
    against: Vec<PathBuf>,
    /// Exit with 1 if the duration grows by more than this, as in `5%`, or if a run is incomplete
    #[arg(long, value_name = "PERCENT", value_parser = gate::limit)]
    fail_above: Option<f64>,
    #[command(flatten)]
    top: Top,
    #[command(flatten)]
    times: Times,
    /// Print JSON, which includes unchanged rows
    #[arg(long)]
    json: bool,
}

/// The keys of the JSON that are not the comparison's.
#[derive(Serialize)]
struct Head<'a> {
    /// The first run of each side that is incomplete, or else its first.
    #[serde(flatten)]
    sides: Both<&'a Run>,
    runs: Both<&'a [Run]>,
    confidence: f64,
    gate: Option<&'a Gate>,
}

fn sides(mut traces: Vec<PathBuf>, against: Vec<PathBuf>) -> anyhow::Result<Both<Vec<PathBuf>>> {
    check_standard_input(traces.iter().chain(&against))?;
    let after = match (against.is_empty(), traces.len()) {
        (false, _) => against,
        (true, 2) => traces.split_off(1),
        (true, 1) => bail!(Misuse("there is no second trace to compare with".into())),
        (true, count) => {
            bail!(Misuse(format!("put --against between the two sides of the {count} traces")))
        }
    };
    Ok(Both { before: traces, after })
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let Arguments { traces, against, fail_above, top, times, json } = arguments;
    let (paths, options) = (sides(traces, against)?, times.options()?);
    let (before, first) = analyse_all(&paths.before, options)?;
    let (after, second) = analyse_all(&paths.after, options)?;
    let runs = Both { before: &*before, after: &*after };
    let comparison = Comparison::of(Both { before: &first, after: &second });
    let gate = fail_above.map(|limit| Gate::of(limit, runs, comparison.seconds));

    let print = || -> io::Result<()> {
        if json {
            let sides = runs.map(|side| side.iter().find(|run| !run.complete).unwrap_or(&side[0]));
            let head = Head { sides, runs, confidence: CONFIDENCE, gate: gate.as_ref() };
            return json::print(head, &comparison);
        }
        let mut report = Report::new(top.rows());
        text::write(&mut report, runs, &comparison)?;
        report.out.flush()
    };
    // A reader that leaves early, such as `head`, must not hide the verdict.
    print().or_else(|error| if terminal::pipe_is_closed() { Ok(()) } else { Err(error) })?;
    let Some(Gate { verdict, passed, sentence, .. }) = gate else { return Ok(ExitCode::SUCCESS) };
    match verdict {
        Verdict::WithinLimit => terminal::note(sentence),
        Verdict::Inconclusive => terminal::warn(sentence),
        Verdict::Slower | Verdict::Incomplete => terminal::fail(&anyhow::Error::msg(sentence)),
    }
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
