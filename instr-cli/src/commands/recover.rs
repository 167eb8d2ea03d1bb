//! `instr recover`

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use clap::ValueHint;
use instr_core::__private::tools::JournalFile;

use super::journal_options::JournalOptions;
use crate::terminal::{self, Plain};

const EXAMPLES: &str = "\
Examples:
  instr recover run.trace.4711-0.journal
  instr recover run.trace.4711-0.journal --into rescued/
  instr recover run.trace.4711-0.journal --cfg tracing/smpi/display-sizes:yes

The journal stays, and so does an output that a later run has written.";

/// Write the outputs that a dead process meant to write, from the journal that it left
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The file `<output>.<unique>.journal`, beside the output or in `tracing/journal-dir`
    #[arg(value_hint = ValueHint::FilePath)]
    journal: PathBuf,
    /// Write into this folder, and not where the process meant to
    #[arg(long, value_name = "FOLDER", value_hint = ValueHint::DirPath)]
    into: Option<PathBuf>,
    #[command(flatten)]
    options: JournalOptions,
}

pub fn run(Arguments { journal, into, options }: Arguments) -> anyhow::Result<ExitCode> {
    let mut journal = JournalFile::open(&journal)?;
    options.apply(&mut journal)?;
    if let Some(folder) = &into {
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
    }
    let report = terminal::while_busy("Recovering", || journal.recover(into.as_deref()))?;
    let mut out = terminal::stdout();
    for line in report.to_string().lines() {
        writeln!(out, "{}", Plain(line))?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}
