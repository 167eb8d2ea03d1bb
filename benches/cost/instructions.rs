//! Counts the instructions of a run with callgrind. Unlike times, they hardly depend on the machine.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Context;

use crate::tools::output_of;

/// The calls of two runs. Their difference leaves out what a tracer does only once.
const CALLS: [u64; 2] = [10_000, 20_000];

/// The instructions of all threads for one call. Those of the kernel aren't counted.
#[derive(Clone, Copy)]
pub struct Instructions {
    pub recording: f64,
    /// Until the trace is complete.
    pub total: f64,
}

impl Instructions {
    /// `program` makes the given number of calls, which are `rounds` of what is measured.
    pub fn count(
        program: impl Fn(u64) -> Command,
        rounds: impl Fn(u64) -> u64,
    ) -> anyhow::Result<Self> {
        let [few, many] = [count_run(&program(CALLS[0]))?, count_run(&program(CALLS[1]))?];
        let per_call = |stage: usize| {
            (many[stage] - few[stage]) / (rounds(CALLS[1]) - rounds(CALLS[0])) as f64
        };
        Ok(Self { recording: per_call(0), total: per_call(0) + per_call(1) })
    }
}

/// The instructions until the end of recording, and from there until the trace is complete.
fn count_run(program: &Command) -> anyhow::Result<[f64; 2]> {
    let folder = tempfile::tempdir()?;
    let mut valgrind = Command::new("valgrind");
    valgrind.args(["--tool=callgrind", "--fair-sched=yes", "--callgrind-out-file=counts"]);
    // Some peers calibrate their clocks before `main`, with ever different counts.
    valgrind.arg("--zero-before=instr_benches::Stopwatch::start");
    valgrind.arg("--dump-before=instr_benches::Stopwatch::stop");
    valgrind.arg("--dump-before=instr_benches::Recorded::finished");
    valgrind.arg(program.get_program()).args(program.get_args()).current_dir(&folder);
    valgrind.envs(program.get_envs().filter_map(|(name, value)| Some((name, value?))));
    output_of(&mut valgrind).context("instructions are counted by Debian's valgrind")?;
    Ok([total_in(&folder.path().join("counts.1"))?, total_in(&folder.path().join("counts.2"))?])
}

fn total_in(dump: &Path) -> anyhow::Result<f64> {
    let text = fs::read_to_string(dump).context("callgrind has not met the stopwatch")?;
    let total = text.lines().find_map(|line| line.strip_prefix("totals:")?.trim().parse().ok());
    total.context("callgrind's dump has no total")
}
