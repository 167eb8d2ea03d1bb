//! The subcommands: their arguments, and what they print.

mod check;
mod completions;
mod convert;
mod diff;
mod journal_options;
mod labels;
mod predict;
mod record;
mod recover;
mod summary;
mod table;
mod view;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::terminal;

const MORE_HELP: &str = "\
A trace is a Paje file from any writer, plain or gzipped, or a kept journal. `-` is standard input.
`predict` takes a TI trace in plain files. `instr help COMMAND` has examples.

Exit status:
  0  Done, or the reader of the output has left
  1  The work failed, or `check` found a fault
  2  A flag or its value can't be understood";

/// See a trace, learn why it is slow, and predict another machine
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
    Diff(diff::Arguments),
    Record(record::Arguments),
    Check(check::Arguments),
    View(view::Arguments),
    Convert(convert::Arguments),
    Predict(predict::Arguments),
    Recover(recover::Arguments),
    Completions(completions::Arguments),
}

/// All subcommands and their arguments.
pub fn command_line() -> clap::Command {
    CommandLine::command()
}

/// Runs the command line of this process.
pub fn run() -> ExitCode {
    let outcome = match CommandLine::parse().command {
        Command::Summary(arguments) => summary::run(arguments),
        Command::Diff(arguments) => diff::run(arguments),
        Command::Record(arguments) => record::run(arguments),
        Command::Check(arguments) => check::run(arguments),
        Command::View(arguments) => view::run(arguments),
        Command::Convert(arguments) => convert::run(arguments),
        Command::Predict(arguments) => predict::run(arguments),
        Command::Recover(arguments) => recover::run(arguments),
        Command::Completions(arguments) => completions::run(arguments),
    };
    match outcome {
        Ok(status) => status,
        Err(_) if terminal::pipe_is_closed() => ExitCode::SUCCESS,
        Err(error) => {
            terminal::fail(&error);
            ExitCode::FAILURE
        }
    }
}
