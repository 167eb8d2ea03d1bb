//! The subcommands: their arguments, and what they print.

use std::process::ExitCode;

use clap::Parser;

/// See a trace, learn why it is slow, and predict another machine
#[derive(Parser)]
#[command(name = "instr", version)]
struct Arguments {}

/// Runs the command line of this process.
pub fn run() -> ExitCode {
    let Arguments {} = Arguments::parse();
    ExitCode::SUCCESS
}
