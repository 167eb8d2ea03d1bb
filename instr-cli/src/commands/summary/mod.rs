//! `instr summary`

mod text;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use serde::Serialize;

use super::table::{Report, Top};
use crate::analysis::{Analysis, Summary};
use crate::input::{self, Counts};
use crate::terminal;
use crate::units::Count;

const EXAMPLES: &str = "\
Examples:
  instr summary run.trace
  instr summary run.trace.gz --top 20 --depth 3
  instr summary run.trace --json | jq '.waits[0]'

A large trace needs temporary files of about its own size. TMPDIR chooses their folder.";

/// Tell where a trace's time goes: call tree, imbalance, traffic, wait states and critical path
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The trace, or `-` for standard input
    file: PathBuf,
    #[command(flatten)]
    top: Top,
    /// Show at most this many levels of the call tree; 0 shows all
    #[arg(long, value_name = "LEVELS", default_value_t = 6)]
    depth: usize,
    /// Print JSON, which has all rows and levels
    #[arg(long)]
    json: bool,
}

/// What was read, besides what was learned from it.
#[derive(Serialize)]
pub(super) struct Input {
    pub file: String,
    pub counts: Counts,
    pub repairs: u64,
}

impl Input {
    pub fn repairs_note(&self) -> Option<String> {
        let (file, repairs) = (&self.file, Count(self.repairs, "repair"));
        (self.repairs > 0).then(|| {
            format!(
                "{file} needed {repairs}, which may change the figures. `instr check` lists all."
            )
        })
    }
}

pub(super) fn analyse(path: &Path) -> anyhow::Result<(Input, Summary)> {
    let (mut analysis, file) = (Analysis::default(), input::name_of(path));
    let reading = input::read(path, &mut analysis)?;
    reading.repairs.warn(path);
    let finish = || analysis.finish(&reading.catalog);
    let summary =
        terminal::while_busy(format_args!("Analysing {file}"), finish).context(file.clone())?;
    Ok((Input { file, counts: reading.counts, repairs: reading.repairs.total() }, summary))
}

/// Prints the keys of both parts as one object.
pub(super) fn print_json(head: impl Serialize, body: impl Serialize) -> io::Result<()> {
    #[derive(Serialize)]
    struct Document<H, B> {
        /// Rises only if a key changes its meaning.
        version: u32,
        #[serde(flatten)]
        head: H,
        #[serde(flatten)]
        body: B,
    }
    let mut out = terminal::stdout();
    serde_json::to_writer_pretty(&mut out, &Document { version: 1, head, body })?;
    writeln!(out)?;
    out.flush()
}

pub fn run(Arguments { file, top, depth, json }: Arguments) -> anyhow::Result<ExitCode> {
    let (input, summary) = analyse(&file)?;
    if json {
        print_json(input, summary)?;
    } else {
        let mut report = Report { out: terminal::stdout(), top };
        text::write(&mut report, &input, &summary, if depth == 0 { usize::MAX } else { depth })?;
        report.out.flush()?;
    }
    Ok(ExitCode::SUCCESS)
}
