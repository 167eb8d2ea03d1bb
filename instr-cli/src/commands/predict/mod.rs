//! `instr predict`

mod built_in;
mod caveats;
mod changes;
mod simgrid;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{bail, ensure};
use serde::Serialize;

use super::shared::arguments::Times;
use super::shared::misuse::{Misuse, format_of, refuse_to_replace};
use crate::analysis::Omission;
use crate::convert::{Conversion, Selection};
use crate::predict::{Setting, is_ti_trace, kind_of_prediction};

const EXAMPLES: &str = "\
Examples:
  instr predict run.trace --faster solve=2 -o predicted.trace
  instr predict run.trace --cores 1,2,4,8
  instr predict run.trace --latency +1us,+10us
  instr predict run.trace --machine tcp.toml --ranks-per-node 8
  instr predict app.ti --speed 2Gf --bandwidth 1Gbps,100Gbps --latency 5us
  instr predict app.ti --platform cluster.xml --hostfile hosts --cfg smpi/allreduce:rab";

/// The flags that describe a machine, as a platform does.
const MACHINE_FLAGS: [&str; 5] = ["speed", "bandwidth", "latency", "ranks_per_node", "machine"];

/// Predict how long a run would take with a faster function, other cores or another network
///
/// instr replays a measured trace itself, and changes only what the flags say.
/// A time-independent (TI) trace goes to SimGrid, whose cluster has 1Gf, 125MBps and 10us by default.
/// Lists of values give a table of all their combinations.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Arguments {
    /// Any trace that `summary` reads, or a TI trace (its index, or one file with all actions)
    #[arg(value_name = "TRACE")]
    trace: PathBuf,
    #[command(flatten)]
    changes: changes::Flags,
    #[command(flatten)]
    times: Times,
    /// A platform for SimGrid to replay on; may be repeated, to compare several
    #[arg(long, value_name = "FILE", conflicts_with_all = MACHINE_FLAGS)]
    platform: Vec<PathBuf>,
    /// The platform's hosts in the order of the ranks, as lines of HOST, HOST:COUNT or HOST slots=COUNT
    #[arg(long, value_name = "FILE", requires = "platform")]
    #[arg(conflicts_with_all = MACHINE_FLAGS)]
    hostfile: Option<PathBuf>,
    /// An option for SimGrid; may be repeated
    #[arg(long, value_name = "NAME:VALUE")]
    cfg: Vec<Setting>,
    /// A replayer built with smpicxx, for a trace with actions of your own
    #[arg(long, value_name = "PROGRAM")]
    replayer: Option<PathBuf>,
    /// Write the predicted run as a trace: .trace or .paje, .pftrace, .csv or .folded
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Predict the recorded part of a run that hung, died or lost records
    #[arg(long)]
    partial: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Input {
    file: String,
    ranks: u32,
    /// A TI trace holds no measured time.
    measured_seconds: Option<f64>,
    omissions: Vec<Omission>,
}

impl Arguments {
    fn conversion(&self, output: &Path) -> anyhow::Result<Conversion> {
        let machines = self.platform.iter().chain(&self.hostfile).chain(&self.changes.machine);
        machines.chain([&self.trace]).try_for_each(|input| refuse_to_replace(input, output))?;
        let format = format_of(output)?;
        Conversion::new(output, format, kind_of_prediction(format), Selection::default())
    }
}

impl Input {
    fn refuse_if_incomplete(&self) -> anyhow::Result<()> {
        if let Some(omission) = self.omissions.iter().find(|it| it.kind.makes_incomplete()) {
            bail!(
                "{} is not the trace of a whole run. {}\n--partial predicts the part that it holds.",
                self.file,
                omission.sentence
            );
        }
        Ok(())
    }
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let all = arguments.changes.combinations();
    let count = all.len() * arguments.platform.len().max(1);
    ensure!(
        arguments.output.is_none() || count == 1,
        Misuse(format!("--output writes one predicted run, and these arguments describe {count}"))
    );
    let conversion = arguments.output.as_deref().map(|output| arguments.conversion(output));
    let needs_simgrid =
        !arguments.platform.is_empty() || !arguments.cfg.is_empty() || arguments.replayer.is_some();
    let engine =
        if needs_simgrid || is_ti_trace(&arguments.trace) { simgrid::run } else { built_in::run };
    engine(&arguments, all, conversion.transpose()?)?;
    Ok(ExitCode::SUCCESS)
}

fn speed_up(before: f64, after: f64) -> String {
    if after > 0.0 { format!("{:.2}", before / after) } else { "-".into() }
}
