//! The subcommands: their arguments, and what they print.

mod calibrate;
mod check;
mod completions;
mod convert;
mod diff;
mod predict;
mod record;
mod recover;
mod shared;
mod snapshot;
mod status;
mod summary;
mod view;

use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::terminal::{self, Plain};
use shared::misuse::Misuse;

const MORE_HELP: &str = "\
Commands read Paje, Chrome and OTF2 traces from any tool, and instr's own Perfetto files, Parquet tables and journals. A single file may be gzipped, and `-` is standard input.
`predict` also reads time-independent (TI) traces. `instr help COMMAND` has examples.

Exit status:
  0  Success, or the output pipe was closed
  1  The work failed, `check` found a fault, or `diff --fail-above` did not pass
  2  The command line is wrong";

/// Record and view traces, find why a program waits, and predict what a change would gain
#[derive(Parser)]
#[command(name = "instr", version, after_help = MORE_HELP)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

// Each one's help is on its `Arguments`.
#[derive(Subcommand)]
enum Command {
    Summary(summary::Arguments),
    View(view::Arguments),
    Predict(predict::Arguments),
    Calibrate(calibrate::Arguments),
    Diff(diff::Arguments),
    Record(record::Arguments),
    Status(status::Arguments),
    Snapshot(snapshot::Arguments),
    Check(check::Arguments),
    Convert(convert::Arguments),
    Recover(recover::Arguments),
    Completions(completions::Arguments),
}

/// All subcommands and their arguments.
pub fn command_line() -> clap::Command {
    CommandLine::command()
}

/// Runs the command line of this process.
pub fn run() -> ExitCode {
    crate::allocator::share_heap_among_threads();
    let mut grammar = command_line();
    let matches = grammar.get_matches_mut();
    let parsed = CommandLine::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let outcome = match parsed.command {
        Command::Summary(arguments) => summary::run(arguments),
        Command::Diff(arguments) => diff::run(arguments),
        Command::Record(arguments) => record::run(arguments),
        Command::Status(arguments) => status::run(arguments),
        Command::Snapshot(arguments) => snapshot::run(arguments),
        Command::Check(arguments) => check::run(arguments),
        Command::View(arguments) => view::run(arguments),
        Command::Convert(arguments) => convert::run(arguments),
        Command::Predict(arguments) => predict::run(arguments),
        Command::Calibrate(arguments) => calibrate::run(arguments),
        Command::Recover(arguments) => recover::run(arguments),
        Command::Completions(arguments) => completions::run(arguments),
    };
    match outcome {
        Ok(status) => status,
        Err(_) if terminal::pipe_is_closed() => ExitCode::SUCCESS,
        Err(error) if error.is::<Misuse>() => {
            let used = matches.subcommand_name().and_then(|name| grammar.find_subcommand_mut(name));
            used.expect("it has just run").error(ErrorKind::ValueValidation, Plain(error)).exit()
        }
        Err(error) => {
            terminal::fail(&error);
            ExitCode::FAILURE
        }
    }
}
