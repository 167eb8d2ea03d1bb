//! `instr record`.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, bail};
use instr_trace::recovery::Recording;
use instr_trace::report::shell_word;

use super::shared::misuse::Misuse;
use crate::record::{
    Change, Preload, StandstillDetector, child, command_with, is_one_of_many_ranks, runs_in,
    watching, why_nothing,
};
use crate::terminal;
use crate::units::parse;

const EXAMPLES: &str = "\
Without an output flag, the program or INSTR_CFG chooses the outputs. The default is instr.trace.

Examples:
  instr record -- mpirun -n 2 ./solver
  instr record --paje run.trace --ti run.ti -- mpirun -n 2 python3 solver.py
  instr record --hang-after 1m -- mpirun -n 64 ./solver
  srun instr record --paje run.trace -- ./solver
  instr record --perfetto run.pftrace -- target/release/app input.txt

Exit status:
  The command's own status, except in these cases:
  1    The command was not started, or it succeeded but left no trace
  2    The command line is wrong
  126  The command can't be run
  127  The command is not found";

/// Run an MPI program, or one with `#[instr_core::main]`, and write its trace even if it fails
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Write a Paje trace
    #[arg(long, value_name = "FILE")]
    paje: Option<PathBuf>,
    /// Write a time-independent trace, for `instr predict` and SimGrid
    #[arg(long, value_name = "FILE")]
    ti: Option<PathBuf>,
    /// Write a Perfetto trace
    #[arg(long, value_name = "FILE")]
    perfetto: Option<PathBuf>,
    /// Write a folder of Parquet tables. If it is the only output, every rank writes its own part
    #[arg(long, value_name = "FOLDER")]
    parquet: Option<PathBuf>,
    /// The libinstr_mpi.so to preload [default: beside instr, or in ../lib from there]
    #[arg(long, value_name = "FILE")]
    library: Option<PathBuf>,
    /// Print what `instr status` shows whenever the run records nothing for this long, as in `30s`.
    /// The run continues
    #[arg(long, value_name = "TIME", value_parser = limit, allow_hyphen_values = true)]
    hang_after: Option<Duration>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let Arguments { paje, ti, perfetto, parquet, library, command: words, .. } = &arguments;
    let outputs = [("paje", paje), ("ti", ti), ("perfetto", perfetto), ("parquet", parquet)];
    let outputs: Vec<(&str, &Path)> =
        outputs.into_iter().filter_map(|(format, path)| Some((format, path.as_deref()?))).collect();
    refuse_misuse(&outputs)?;
    let preload = Preload::find(library.as_deref())?;
    preload.warn_if_missed_by(words);

    let signals = child::Signals::catch()?;
    let recording = Recording::prepare(&outputs, is_one_of_many_ranks(&words[0]))?;
    let asked = recording.variables().map(|(name, path)| (name.into(), path.into()));
    let mut command = command_with(words, asked.chain(preload.variables()).collect());
    let folder = recording.folder();
    let status = match watching(folder, hang_alarm(&recording, arguments.hang_after), || {
        signals.run(&mut command, folder)
    }) {
        Ok(status) => status,
        Err(error) => {
            // As in a shell.
            let status = if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 };
            let program = words[0].display();
            terminal::fail(&anyhow::Error::new(error).context(format!("cannot run {program}")));
            return Ok(ExitCode::from(status));
        }
    };
    let written = write(&recording, status.success(), || why_nothing(words, status, &preload));
    drop(recording);
    match written {
        Err(error) if status.success() => return Err(error),
        Err(error) => terminal::fail(&error),
        Ok(()) => {}
    }
    Ok(child::end_like(status))
}

fn limit(text: &str) -> Result<Duration, String> {
    let time =
        Duration::try_from_secs_f64(parse::duration(text)?).ok().filter(|time| !time.is_zero());
    time.ok_or_else(|| "expected a time above 0, such as 30s".into())
}

/// What to do now and then, to tell when the run stands still for longer than `limit`.
fn hang_alarm(recording: &Recording, limit: Option<Duration>) -> impl FnMut() + Send {
    let mut detector = limit.map(StandstillDetector::new);
    move || {
        let Some(detector) = &mut detector else { return };
        // Behind a launcher, the ranks have a folder of their own, which one of them tells.
        let folder = recording.rank_note().unwrap_or_else(|| recording.folder().into());
        match detector.look(&folder) {
            Some(Change::Stopped(quiet)) => {
                super::status::tell_of_standstill(&folder, quiet)
                    .unwrap_or_else(|it| terminal::fail(&it));
            }
            Some(Change::Resumed) => terminal::note("the run goes on"),
            None => {}
        }
    }
}

fn refuse_misuse(outputs: &[(&str, &Path)]) -> Result<(), Misuse> {
    for (index, (format, path)) in outputs.iter().enumerate() {
        if let Some((other, _)) = outputs[..index].iter().find(|(_, other)| other == path) {
            return Err(Misuse(format!("--{other} and --{format} both name {}", path.display())));
        }
    }
    Ok(())
}

fn write(
    recording: &Recording,
    succeeded: bool,
    why_nothing: impl FnOnce() -> String,
) -> anyhow::Result<()> {
    let kept = || {
        let folder = shell_word(recording.folder());
        format!("the records are kept for `instr recover {folder}`")
    };
    let (mut runs, reports) =
        (runs_in(recording.folder()).with_context(kept)?, recording.reports_left());
    runs.retain(|run| !recording.is_written(run));
    // The ranks know the outputs by their absolute paths.
    let here = std::env::current_dir().map(|here| format!("wrote {}", here.join("").display()));
    for report in &reports {
        let report = report.replacen(here.as_deref().unwrap_or("wrote "), "wrote ", 1);
        terminal::note(report.strip_prefix("instr ").unwrap_or(&report));
    }
    if runs.is_empty() && reports.is_empty() {
        match (recording.reason_left(), recording.rank_note()) {
            (Some(reason), _) => {
                let cause = reason.strip_prefix("the run is not traced: ").unwrap_or(&reason);
                bail!("nothing was recorded: {cause}")
            }
            (None, None) => bail!("nothing was recorded: {}", why_nothing()),
            // The ranks write the trace themselves, and then remove their journals.
            (None, Some(journals)) if !succeeded && journals.exists() => {
                terminal::note(format_args!(
                    "if the run has left no trace, `instr recover {}` writes it",
                    shell_word(&journals)
                ))
            }
            (None, Some(_)) => {}
        }
    }
    for (index, run) in (reports.len() as u32..).zip(&runs) {
        let report = terminal::while_busy("Writing", || recording.deliver(run, index));
        let report = report.with_context(kept)?.to_string();
        terminal::note(report.strip_prefix("instr ").unwrap_or(&report));
    }
    Ok(())
}
