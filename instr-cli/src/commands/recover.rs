//! `instr recover`

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, bail, ensure};
use clap::ValueHint;
use instr_trace::recovery::Run;

use super::shared::arguments::JournalOptions;
use super::shared::journals::journals_at;
use crate::input::{GZIP_MAGIC, head_of};
use crate::terminal::{self, Plain};

const EXAMPLES: &str = "\
Examples:
  instr recover run.trace
  instr recover run.trace.4711-0.journal
  instr recover run.trace.4711-0.journal --into rescued/
  instr recover run.trace.4711-0.journal --cfg tracing/smpi/display-sizes:yes
  instr recover run.trace.5f3a09c2e1.journals
  instr recover from-node1/ from-node2/

The journals of the ranks of one MPI run give one trace.
The journal is kept, and the output of a later run is never replaced.";

/// Write the trace of a process that crashed or was killed, from its journal
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Journals, folders of them, or the name of the trace that the run did not write. A journal is
    /// named `<output>.<unique>.journal`, and is beside the output or in `tracing/journal-dir`
    #[arg(required = true, value_name = "JOURNAL", value_hint = ValueHint::AnyPath)]
    journals: Vec<PathBuf>,
    /// Write into this folder instead of the original one
    #[arg(long, value_name = "FOLDER", value_hint = ValueHint::DirPath)]
    into: Option<PathBuf>,
    #[command(flatten)]
    options: JournalOptions,
}

pub fn run(Arguments { journals, into, options }: Arguments) -> anyhow::Result<ExitCode> {
    // Its file's place and age decide where the outputs go, so a copy won't do.
    if let Some(path) = journals.iter().find(|path| head_of(path).starts_with(GZIP_MAGIC)) {
        bail!("{} is gzipped; gunzip it, or give it to `instr convert`", path.display());
    }
    let mut found = Vec::new();
    for path in &journals {
        let of_trace =
            if path.is_dir() { Vec::new() } else { journals_at(path).unwrap_or_default() };
        // If there are none, opening the path itself says what is wrong with it.
        found.extend(if of_trace.is_empty() { vec![path.clone()] } else { of_trace });
    }
    let runs = Run::find(&found)?;
    ensure!(!runs.is_empty(), "there is no file *.journal in {}", journals[0].display());
    if let Some(folder) = &into {
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
    }
    let mut out = terminal::stdout();
    for mut run in runs {
        run.set_options(&options.settings);
        let report = terminal::while_busy("Recovering", || run.recover(into.as_deref()))?;
        for line in report.to_string().lines() {
            writeln!(out, "{}", Plain(line))?;
        }
        out.flush()?;
    }
    Ok(ExitCode::SUCCESS)
}
