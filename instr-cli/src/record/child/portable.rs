//! What stands in for `unix.rs` where there are no signals.

use std::io;
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus};

pub struct Signals;

impl Signals {
    pub fn catch() -> io::Result<Self> {
        Ok(Self)
    }

    pub fn run(self, command: &mut Command, _journals: &Path) -> io::Result<ExitStatus> {
        command.status()
    }
}

pub fn end_like(status: ExitStatus) -> ExitCode {
    // An `ExitCode` holds only a byte.
    std::process::exit(status.code().unwrap_or(1))
}
