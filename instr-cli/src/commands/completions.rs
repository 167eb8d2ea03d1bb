//! `instr completions`

use std::io::Write;
use std::process::ExitCode;

use clap_complete::Shell;

use crate::terminal;

const EXAMPLES: &str = "\
Examples:
  source <(instr completions bash)
  instr completions zsh > ~/.zfunc/_instr
  instr completions fish > ~/.config/fish/completions/instr.fish";

/// Print a shell completion script
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The shell that will run the script
    shell: Shell,
}

pub fn run(Arguments { shell }: Arguments) -> anyhow::Result<ExitCode> {
    // `generate` panics if its writer fails.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut super::command_line(), "instr", &mut script);
    let mut out = terminal::stdout();
    out.write_all(&script)?;
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}
