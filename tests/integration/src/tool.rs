//! Running an outside program.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, ExitStatus};

/// Far more than any tool needs. It only turns a hang into a failure.
const TIME_LIMIT: &str = "10m";
/// The exit codes of coreutils' `timeout`.
const TIMED_OUT: i32 = 124;
const NOT_FOUND: i32 = 127;

/// An outside program, about to be run.
#[derive(Debug)]
#[must_use = "a tool does nothing until it is run"]
pub struct Tool {
    name: String,
    command: Command,
}

/// What a [`Tool`] printed, and how it ended.
#[derive(Debug)]
pub struct ToolOutput {
    /// How it ended.
    pub status: ExitStatus,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

impl Tool {
    /// The program `name`, looked up in `PATH` unless it is a path.
    pub fn new(name: impl AsRef<OsStr>) -> Self {
        let mut command = Command::new("timeout");
        // The readers parse and print numbers in the locale's way.
        command.arg(TIME_LIMIT).arg(&name).env("LC_ALL", "C.UTF-8");
        let name = name.as_ref().to_string_lossy().into_owned();
        Self { name, command }
    }

    /// Adds an argument.
    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    /// Adds several arguments.
    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    /// Sets an environment variable.
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Sets the working directory.
    pub fn in_folder(mut self, folder: impl AsRef<Path>) -> Self {
        self.command.current_dir(folder);
        self
    }

    /// Runs the program to its end, whatever its exit status.
    ///
    /// # Panics
    ///
    /// If the program is not installed, or hangs.
    #[track_caller]
    pub fn run(mut self) -> ToolOutput {
        let output = self.command.output().expect("cannot run `timeout`");
        let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        let (name, status) = (self.name, output.status);
        match status.code() {
            Some(NOT_FOUND) => panic!(
                "`{name}` is missing: run scripts/test, which installs the outside tools\n{stderr}"
            ),
            Some(TIMED_OUT) => panic!("`{name}` did not end within {TIME_LIMIT}\n{stderr}"),
            _ => ToolOutput { status, stdout, stderr },
        }
    }

    /// Like [`run`](Self::run), but also panics unless the program exits with 0.
    #[track_caller]
    pub fn succeed(self) -> ToolOutput {
        let command = format!("{:?}", self.command);
        let output = self.run();
        let ToolOutput { status, stdout, stderr } = &output;
        assert!(status.success(), "{command} failed ({status})\n{stdout}{stderr}");
        output
    }
}
