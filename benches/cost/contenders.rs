//! Builds the programs that are timed, and runs each in a fresh process and an empty folder.

use std::path::Path;
use std::process::Command;
use std::time::Instant;
use std::{env, fmt, fs};

use anyhow::Context;
use instr_benches::Run;
use instr_benches::scenarios::Scenario;

use crate::completeness::{Contents, PAJE_FILE};
use crate::instructions::Instructions;
use crate::threads;
use crate::tools::{built, cargo, output_of, source};
use crate::workloads::Workload;

/// SimGrid keeps its trace in memory, at over a kilobyte a call, so it makes fewer calls.
const SIMGRID_SHARE: u64 = 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Contender {
    Instr(Workload),
    Rust(Peer),
    Untraced(Scenario),
    UnderMain(Scenario),
    Hotpath(Scenario),
    Gtg,
    /// A ping-pong in SimGrid, with and without its tracing. Only the whole process is timed.
    SimGrid {
        traces: bool,
    },
}

/// The workloads of `peers/`, which check their own traces.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Peer {
    Measureme,
    Fastrace,
    Puffin,
    TracingIdle,
    Chrome,
    ChromeWithFields,
}

impl Contender {
    pub fn build(self) -> anyhow::Result<()> {
        let compile = |compiler: &str, name: &str| {
            let mut command = Command::new(compiler);
            command.args(["-O2", "-Wall", "-Wextra", "-Werror", "-o"]).arg(built(name));
            command.arg(source(&format!("benches/peers/c/{name}.c")));
            command
        };
        match self {
            Self::Instr(_) | Self::Untraced(_) | Self::UnderMain(_) => return Ok(()),
            Self::Rust(_) | Self::Hotpath(_) => {
                let mut build = cargo(&source("benches/peers"), "build --release --target-dir");
                output_of(build.arg(built("peers")))?
            }
            Self::Gtg => output_of(compile("cc", "gtg").arg("-lgtg"))
                .context("GTG needs a C compiler, and Debian's libgtg-dev")?,
            Self::SimGrid { .. } => output_of(&mut compile("smpicc", "messages"))
                .context("SimGrid is Debian's libsimgrid-dev")?,
        };
        Ok(())
    }

    /// The program that makes the calls, and writes to its current folder. `None` unless it is
    /// written in Rust, and so has the stopwatch.
    fn program(self, calls: u64) -> Option<Command> {
        let own = |name: String| {
            let mut command = Command::new(env::current_exe().expect("this program's path"));
            command.args(["--one", &name, &calls.to_string(), "."]);
            command
        };
        let peer = |name: String| {
            let mut command = Command::new(built("peers/release/instr-peers"));
            command.env("HOTPATH_METRICS_SERVER_OFF", "1").args([name, calls.to_string()]);
            command
        };
        Some(match self {
            Self::Instr(workload) => own(format!("{workload:?}")),
            Self::Untraced(scenario) => own(format!("untraced:{scenario:?}")),
            Self::UnderMain(scenario) => own(format!("main:{scenario:?}")),
            Self::Rust(name) => peer(format!("{name:?}")),
            Self::Hotpath(scenario) => peer(format!("{scenario:?}")),
            Self::Gtg | Self::SimGrid { .. } => return None,
        })
    }

    /// Fails unless the trace is complete.
    pub fn run(self, calls: u64) -> anyhow::Result<Run> {
        let scratch = tempfile::tempdir()?;
        let folder = scratch.path();
        let measure = |command: &mut Command| {
            let printed = output_of(command.current_dir(folder))?;
            Run::parse(&printed).with_context(|| format!("`{printed}` is no measurement"))
        };
        let run = match (self, self.program(calls)) {
            (_, Some(mut program)) => measure(&mut program)?,
            (Self::SimGrid { traces }, None) => simulate(calls / SIMGRID_SHARE, traces, folder)?,
            (_, None) => measure(Command::new(built("gtg")).arg(calls.to_string()))?,
        };
        self.contents(calls).map_or(Ok(()), |contents| contents.check(folder))?;
        Ok(run)
    }

    /// What its Paje file must hold, if it writes one.
    fn contents(self, calls: u64) -> Option<Contents> {
        match self {
            Self::Instr(workload) => workload.contents(calls),
            Self::UnderMain(scenario) => Some(threads::contents(scenario, calls)),
            Self::Gtg => Some(Contents { states: calls, links: 0, has_ti: false }),
            Self::SimGrid { traces } => {
                let calls = calls / SIMGRID_SHARE;
                // Each rank also has an Init and a Finalize.
                traces.then_some(Contents { states: calls + 4, links: calls / 2, has_ti: false })
            }
            Self::Untraced(_) | Self::Rust(_) | Self::Hotpath(_) => None,
        }
    }

    pub fn instructions(self) -> anyhow::Result<Option<Instructions>> {
        let rounds = |calls| match self {
            Self::Untraced(it) | Self::UnderMain(it) | Self::Hotpath(it) => it.rounds(calls),
            _ => calls,
        };
        let program = |calls| self.program(calls).expect("it has one for any number of calls");
        self.program(0).map(|_| Instructions::count(program, rounds)).transpose()
    }
}

fn simulate(calls: u64, traces: bool, folder: &Path) -> anyhow::Result<Run> {
    fs::copy(source("examples/platform.xml"), folder.join("platform.xml"))?;
    let mut command = Command::new("smpirun");
    command.args(["-np", "2", "-platform", "platform.xml", "--cfg=smpi/simulate-computation:no"]);
    command.args(traces.then_some(["-trace", "-trace-file", PAJE_FILE]).into_iter().flatten());
    let start = Instant::now();
    output_of(command.arg(built("messages")).arg(calls.to_string()).current_dir(folder))?;
    let recording = start.elapsed().as_secs_f64() * 1e9 / calls as f64;
    Ok(Run { recording, finishing: 0.0, megabytes: f64::NAN, thread_cpu: f64::NAN })
}

impl fmt::Display for Contender {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&match self {
            Self::Instr(workload @ (Workload::Bare | Workload::Floor)) => format!("{workload:?}"),
            Self::Instr(workload) => format!("instr {workload:?}"),
            Self::Untraced(scenario) => format!("untraced {scenario:?}"),
            Self::UnderMain(scenario) => format!("instr {scenario:?}"),
            Self::Hotpath(scenario) => format!("hotpath {scenario:?}"),
            Self::Rust(Peer::Measureme) => "measureme".into(),
            Self::Rust(Peer::Fastrace) => "fastrace".into(),
            Self::Rust(Peer::Puffin) => "puffin".into(),
            Self::Rust(Peer::TracingIdle) => "tracing, no subscriber".into(),
            Self::Rust(Peer::Chrome) => "tracing-chrome".into(),
            Self::Rust(Peer::ChromeWithFields) => "tracing-chrome, 3 fields".into(),
            Self::Gtg => "GTG".into(),
            Self::SimGrid { traces: true } => "SimGrid, tracing".into(),
            Self::SimGrid { traces: false } => "SimGrid, not tracing".into(),
        })
    }
}
