//! `instr snapshot`

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::bail;
use clap::ValueHint;
use instr_trace::journal::History;

use super::shared::arguments::JournalOptions;
use super::shared::journals::{JOURNAL_HELP, runs_at};
use super::shared::misuse::{Misuse, format_of};
use crate::terminal::{self, Plain};

const EXAMPLES: &str = "\
Examples:
  instr snapshot run.trace.4711-0.journal -o now.trace
  instr snapshot run.trace.5f3a09c2e1.journals -o now.pftrace
  instr snapshot run.trace -o now.trace

The program keeps running. With the option tracing/keep-last, the snapshot has only the latest records.";

/// Write what a running program has recorded so far
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[arg(help = JOURNAL_HELP, default_value = ".", value_hint = ValueHint::AnyPath)]
    journal: PathBuf,
    /// A Paje file (.trace or .paje) or a Perfetto trace (.pftrace). An added .gz compresses it
    #[arg(short, long, value_name = "FILE", default_value = "snapshot.trace")]
    output: PathBuf,
    #[command(flatten)]
    options: JournalOptions,
}

pub fn run(Arguments { journal, output, options }: Arguments) -> anyhow::Result<ExitCode> {
    let format = format_of(&output).ok().and_then(|format| format.name_in_core()).ok_or_else(|| {
        let name = output.display();
        Misuse(format!("the name {name} must end in .trace, .paje or .pftrace; `instr convert` writes other formats"))
    })?;
    let mut runs = terminal::while_busy("Reading", || runs_at(&journal, History::All))?;
    let [run] = &mut runs[..] else {
        let names = Vec::from_iter(runs.iter().map(|run| run.location().display().to_string()));
        bail!("there are {} runs; choose one of {}", runs.len(), names.join(", "));
    };
    run.set_options(&options.settings);
    let report = terminal::while_busy("Writing", || run.write(&[(format, &output)]))?;
    let mut out = terminal::stdout();
    report.to_string().lines().try_for_each(|line| writeln!(out, "{}", Plain(line)))?;
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}
