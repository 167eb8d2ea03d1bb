//! `instr summary`

mod replications;
mod statistics;
mod tasks;
mod text;
mod threads;
mod what_if;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use super::shared::arguments::{TRACE_HELP, Times, Top};
use super::shared::json;
use super::shared::reading::analyse;
use super::shared::report::Report;
use super::shared::runs::{analyse_all, check_standard_input};
use crate::comparison::Replications;

const EXAMPLES: &str = "\
Examples:
  instr summary run.trace
  instr summary run.trace.gz --top 20 --depth 3
  instr summary run.trace --from 2s --to 5s
  instr summary run.trace --json | jq '.waits[0]'
  instr summary seed-*.trace

Several traces are treated as independent runs of one program, and give means with confidence intervals.
A large trace needs temporary files of about its own size. TMPDIR chooses their folder.";

/// Show where a trace's time goes: call tree, imbalance, traffic, waits, root causes and critical path
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[arg(help = TRACE_HELP, value_name = "TRACE", required = true)]
    traces: Vec<PathBuf>,
    #[command(flatten)]
    top: Top,
    #[command(flatten)]
    times: Times,
    /// Show at most this many levels of the call tree; 0 shows all
    #[arg(long, value_name = "LEVELS", default_value_t = 6)]
    depth: usize,
    /// Print JSON, which has all rows and levels
    #[arg(long)]
    json: bool,
}

pub fn run(Arguments { traces, top, times, depth, json }: Arguments) -> anyhow::Result<ExitCode> {
    check_standard_input(&traces)?;
    let mut report = Report::new(top.rows());
    if let [trace] = &*traces {
        let (input, summary) = analyse(trace, times.options()?)?;
        let depth = if depth == 0 { usize::MAX } else { depth };
        match json {
            true => json::print(input, summary)?,
            false => text::write(&mut report, &input, &summary, depth)?,
        }
    } else {
        let (runs, summaries) = analyse_all(&traces, times.options()?)?;
        let all = Replications::of(&summaries);
        match json {
            true => replications::print_json(&runs, &all)?,
            false => replications::write(&mut report, &runs, &all)?,
        }
    }
    report.out.flush()?;
    Ok(ExitCode::SUCCESS)
}
