//! The flight recorder: bounded journals, snapshots, and what the command reads of a live run.
#![cfg(all(target_os = "linux", target_env = "gnu"))]

mod flushes;
mod kills;
mod live;
mod random_program;
mod sizes;
mod snapshots;
mod stretch;

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use instr_tests::Scratch;
use serde_json::Value;

const PROGRAMS: &str = env!("CARGO_BIN_EXE_flying");

/// A program in a folder of its own. Dropping it kills it.
struct Running {
    child: Child,
    folder: Scratch,
}

impl Running {
    fn start(arguments: &[&str], options: &str) -> Self {
        let (folder, mut command) = (Scratch::new(), Command::new(PROGRAMS));
        command.args(arguments).env("INSTR_CFG", options).current_dir(folder.path());
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { child, folder }
    }

    /// Waits for the program's next line.
    fn ready(mut self) -> Self {
        let (output, mut line) = (self.child.stdout.as_mut().unwrap(), String::new());
        BufReader::with_capacity(1, output).read_line(&mut line).unwrap();
        assert_eq!(line, "ready\n");
        self
    }

    fn go_on(&mut self) {
        self.child.stdin.as_mut().unwrap().write_all(b"\n").unwrap();
    }

    fn finish(&mut self) {
        self.child.stdin = None;
        assert!(self.child.wait().unwrap().success());
    }

    fn kill(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }

    fn journal(&self) -> PathBuf {
        let names = self.folder.entries();
        self.folder.join(names.iter().find(|name| name.ends_with(".journal")).unwrap())
    }

    fn journal_bytes(&self) -> u64 {
        fs::metadata(self.journal()).unwrap().len()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.kill();
    }
}

fn instr_command(folder: &Scratch, arguments: &[&str]) -> Command {
    let mut command = Command::new(PROGRAMS);
    command.arg0("instr").args(arguments).current_dir(folder.path());
    command
}

/// What the command prints, which must succeed.
#[track_caller]
fn instr(folder: &Scratch, arguments: &[&str]) -> String {
    let Output { status, stdout, stderr } = instr_command(folder, arguments).output().unwrap();
    assert!(status.success(), "{}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

#[track_caller]
fn json(folder: &Scratch, arguments: &[&str]) -> Value {
    serde_json::from_str(&instr(folder, &[arguments, &["--json"]].concat())).unwrap()
}

/// The values of one key in the rows of a table.
fn column<'a>(table: &'a Value, key: &str) -> Vec<&'a str> {
    table.as_array().unwrap().iter().map(|row| row[key].as_str().unwrap()).collect()
}

/// Calls `attempt` until it gives something, for as long as even a busy machine may need.
#[track_caller]
fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(began.elapsed() < Duration::from_secs(120), "it never happens");
        thread::sleep(Duration::from_millis(2));
    }
}
