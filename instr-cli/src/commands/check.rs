//! `instr check`

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use instr_trace::model::{Catalog, Event, Time};
use instr_trace::order::Sink;

use super::shared::arguments::TRACE_HELP;
use crate::input::{self, Reading, Repair, Severity};
use crate::terminal::{self, BAD, DOUBTFUL, FAINT, GOOD, Plain};
use crate::units::Count;

const EXAMPLES: &str = "\
Examples:
  instr check run.trace
  instr check --brief run.trace.gz
  instr check run.trace || instr convert run.trace repaired.trace

The exit status is 0 for a valid trace, and 1 for any other file.";

/// Check that a trace is valid, and list each fault with its line
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[arg(help = TRACE_HELP)]
    trace: PathBuf,
    /// List only the first few faults of each kind
    #[arg(long)]
    brief: bool,
}

/// Stops the reading when nobody listens any more.
struct Discard;

impl Sink for Discard {
    fn event(&mut self, _: &Catalog, _: Time, _: &Event<'_>) -> io::Result<()> {
        if terminal::pipe_is_closed() { Err(io::ErrorKind::BrokenPipe.into()) } else { Ok(()) }
    }
}

pub fn run(Arguments { trace, brief }: Arguments) -> anyhow::Result<ExitCode> {
    let (mut out, name) = (terminal::stdout(), Plain(input::name_of(&trace)).to_string());
    let (mut is_valid, mut is_portable, mut written) = (true, true, Ok(()));
    let reading = input::inspect(&trace, &mut Discard, &mut |repair| {
        is_valid &= repair.kind.severity() != Severity::Fault;
        is_portable &= repair.kind.severity() != Severity::Remark;
        if written.is_ok() && (!brief || repair.kind.severity() == Severity::Remark) {
            written = list(&mut out, &name, repair);
        }
    });
    let is_read = reading.is_ok();
    let outcome = reading.and_then(|reading| {
        written?;
        for repair in reading.repairs.iter().filter(|_| brief) {
            list(&mut out, &name, repair)?;
        }
        conclude(&mut out, &name, &reading, is_portable)?;
        Ok(out.flush()?)
    });
    // A closed pipe must not make a file pass.
    match outcome {
        Err(error) if !terminal::pipe_is_closed() => Err(error),
        _ if is_valid && is_read => Ok(ExitCode::SUCCESS),
        _ => Ok(ExitCode::FAILURE),
    }
}

fn list(out: &mut impl Write, name: &str, repair: &Repair) -> io::Result<()> {
    let style = if repair.kind.severity() == Severity::Fault { DOUBTFUL } else { FAINT };
    writeln!(out, "{style}{name}:{style:#} {repair}")
}

fn conclude(
    out: &mut impl Write,
    name: &str,
    reading: &Reading,
    is_portable: bool,
) -> io::Result<()> {
    let counts = reading.counts;
    let faults = reading.repairs.counts().filter(|(kind, _)| kind.severity() == Severity::Fault);
    let faults: Vec<_> = faults.collect();
    if faults.is_empty() {
        let but = if is_portable { "" } else { ", but not for every reader" };
        return writeln!(out, "{name} is {GOOD}valid{GOOD:#}{but}: {counts}");
    }
    let total = Count(faults.iter().map(|(_, count)| count).sum(), "fault");
    writeln!(out, "{name} is {BAD}invalid{BAD:#}: {total}")?;
    for (kind, count) in faults {
        writeln!(out, "{count:>8}  {kind}")?;
    }
    writeln!(out, "Repaired, it has {counts}. `instr convert` writes it so.")
}
