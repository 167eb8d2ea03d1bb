//! A TI trace as SimGrid replays it.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::scratch::{absolute, folder_of};
use crate::{Scratch, TiTrace, Tool, ToolOutput};

/// A replay by SimGrid, on a cluster with a 1 Gflop/s host for each rank.
#[derive(Clone, Debug)]
#[must_use = "a replay does nothing until it is run"]
pub struct Replay {
    index: PathBuf,
    simulate_compute: bool,
    replayer: Option<PathBuf>,
}

/// Why a replay did not reach its end. Each case holds SimGrid's log.
#[derive(Debug)]
pub enum ReplayFailure {
    /// SimGrid refused a line, or crashed.
    Aborted(String),
    /// Some ranks wait for ever.
    Deadlock(String),
}

impl Replay {
    /// The replay of the trace that the file `index` lists. It skips `compute` lines, which differ
    /// from run to run, but neither `sleep` lines nor the flops of a reduction.
    pub fn of(index: impl AsRef<Path>) -> Self {
        Self { index: absolute(index.as_ref()), simulate_compute: false, replayer: None }
    }

    /// Makes `compute` lines take their time too.
    pub fn with_compute(self) -> Self {
        Self { simulate_compute: true, ..self }
    }

    /// Has the program `replayer`, built with `smpicxx`, replay instead of SimGrid's own.
    pub fn by(self, replayer: impl AsRef<Path>) -> Self {
        Self { replayer: Some(absolute(replayer.as_ref())), ..self }
    }

    /// Runs the replay, and returns the simulated time in seconds.
    ///
    /// # Panics
    ///
    /// If it aborts or deadlocks.
    #[track_caller]
    pub fn seconds(&self) -> f64 {
        match self.run() {
            Ok(seconds) => seconds,
            Err(failure) => panic!("{}: {failure}", self.index.display()),
        }
    }

    /// Runs the replay, and returns the simulated time in seconds.
    ///
    /// # Errors
    ///
    /// If it aborts or deadlocks.
    pub fn run(&self) -> Result<f64, ReplayFailure> {
        // SimGrid does not check the number of ranks, so it comes from the trace itself.
        let ranks = TiTrace::read(&self.index).ranks();
        let scratch = Scratch::new();
        let hosts: String = (0..ranks).map(|rank| format!("node{rank}\n")).collect();
        let compute = if self.simulate_compute { "yes" } else { "no" };

        let output = Tool::new("smpirun")
            .args(["-np", &ranks.to_string()])
            .arg("-platform")
            .arg(scratch.write("platform.xml", &cluster(ranks)))
            .arg("-hostfile")
            .arg(scratch.write("hostfile", &hosts))
            .arg(format!("--cfg=smpi/simulate-computation:{compute}"))
            .args(["--cfg=smpi/display-timing:yes", "--log=root.fmt:%.9r%e%m%n"])
            .arg("-replay")
            .arg(&self.index)
            .args(&self.replayer)
            // SimGrid looks for the index's entries from its working directory.
            .in_folder(folder_of(&self.index))
            .run();
        Self::judge(&output)
    }

    /// The simulated seconds of a run of `smpirun` with `--cfg=smpi/display-timing:yes`.
    ///
    /// # Errors
    ///
    /// If it aborted or deadlocked. A deadlock exits with 0, so only the log tells.
    pub fn judge(output: &ToolOutput) -> Result<f64, ReplayFailure> {
        let log = format!("{}{}", output.stdout, output.stderr);
        if log.contains("Deadlock detected") {
            return Err(ReplayFailure::Deadlock(log));
        }
        match simulated_seconds(&log) {
            Some(seconds) if output.status.success() => Ok(seconds),
            _ => Err(ReplayFailure::Aborted(log)),
        }
    }
}

impl fmt::Display for ReplayFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Aborted(log) => write!(f, "the replay aborted\n{log}"),
            Self::Deadlock(log) => write!(f, "the replay deadlocked\n{log}"),
        }
    }
}

impl std::error::Error for ReplayFailure {}

/// The log's own time stamp, since the message rounds the time to six digits. The default log
/// format puts it in brackets.
fn simulated_seconds(log: &str) -> Option<f64> {
    let line = log.lines().find(|line| line.contains("Simulated time:"))?;
    line.split(' ').next()?.trim_matches(['[', ']']).parse().ok()
}

/// Hosts that each have a full-duplex link to one switch. The reference times of the replay
/// tests were measured on this platform.
fn cluster(hosts: usize) -> String {
    let last = hosts.saturating_sub(1);
    format!(
        r#"<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="cases" prefix="node" suffix="" radical="0-{last}" speed="1Gf"
           bw="125MBps" lat="10us" sharing_policy="SPLITDUPLEX"
           loopback_bw="1GBps" loopback_lat="1us"/>
</platform>
"#
    )
}
