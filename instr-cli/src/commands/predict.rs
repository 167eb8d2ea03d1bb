//! `instr predict`

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{bail, ensure};
use serde::Serialize;

use super::shared::json;
use super::shared::misuse::{Misuse, format_of, refuse_to_replace};
use super::shared::report::write_table;
use crate::analysis::Omission;
use crate::convert::{Conversion, Selection};
use crate::input::{self, RepairKind};
use crate::predict::{
    Bandwidth, Cluster, Latency, List, Machine, Outcome, Replay, Request, Setting, Speed,
    kind_of_prediction,
};
use crate::terminal::{self, HEADING, Plain};
use crate::units::{Count, Seconds};

const EXAMPLES: &str = "\
Examples:
  instr predict app.ti --speed 2Gf --bandwidth 10Gbps --latency 5us
  instr predict app.ti --bandwidth 1Gbps,10Gbps,100Gbps --latency 1us,50us
  instr predict app.ti --platform cluster.xml --hostfile hosts -o predicted.trace
  instr predict app.ti --cfg smpi/allreduce:rab --json";

/// Predict how long a run would take on another machine, by replaying it in SimGrid
///
/// The machine is a platform file, or a cluster that has a host for each rank and a link from each
/// host to one switch. Lists of values give a table of all their combinations.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Arguments {
    /// A time-independent trace, by instr or SimGrid, plain or gzipped: its index, or one file with all actions
    #[arg(value_name = "TI_TRACE")]
    trace: PathBuf,
    /// The speeds of a host, in f, Mf, Gf or Tf (flop/s)
    #[arg(long, default_value = "1Gf")]
    speed: Vec<List<Speed>>,
    /// The bandwidths of a link, in MBps or GBps (bytes/s), or Mbps or Gbps (bits/s)
    #[arg(long, default_value = "125MBps")]
    bandwidth: Vec<List<Bandwidth>>,
    /// The latencies of a link, in ns, us, ms or s. A message crosses two links
    #[arg(long, value_name = "TIME", default_value = "10us")]
    latency: Vec<List<Latency>>,
    /// A SimGrid platform to use instead of the cluster; may be repeated, to compare several
    #[arg(long, value_name = "FILE", conflicts_with_all = ["speed", "bandwidth", "latency"])]
    platform: Vec<PathBuf>,
    /// The platform's hosts in the order of the ranks, as lines of HOST or HOST:COUNT
    #[arg(long, value_name = "FILE", requires = "platform")]
    #[arg(conflicts_with_all = ["speed", "bandwidth", "latency"])]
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

#[derive(Serialize)]
struct Predictions {
    predictions: Vec<Prediction>,
}

#[derive(Serialize)]
struct Prediction {
    #[serde(flatten)]
    machine: Machine,
    seconds: f64,
}

impl Arguments {
    fn machines(&self) -> Vec<Machine> {
        if !self.platform.is_empty() {
            let on = |platform| Machine::Described { platform, hostfile: self.hostfile.clone() };
            return self.platform.iter().cloned().map(on).collect();
        }
        let mut machines = Vec::new();
        for speed in List::join(&self.speed) {
            for bandwidth in List::join(&self.bandwidth) {
                let with = |latency| Machine::Cluster(Cluster { speed, bandwidth, latency });
                machines.extend(List::join(&self.latency).into_iter().map(with));
            }
        }
        machines
    }

    fn conversion(&self, output: &Path) -> anyhow::Result<Conversion> {
        let mut inputs = self.platform.iter().chain(&self.hostfile).chain([&self.trace]);
        inputs.try_for_each(|input| refuse_to_replace(input, output))?;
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
    let machines = arguments.machines();
    ensure!(
        arguments.output.is_none() || machines.len() == 1,
        Misuse(format!(
            "--output writes the run on one machine, and these arguments describe {}",
            machines.len()
        ))
    );
    let conversion = arguments.output.as_deref().map(|output| arguments.conversion(output));
    let conversion = conversion.transpose()?;
    let replay = Replay::prepare(Request {
        trace: &arguments.trace,
        settings: &arguments.cfg,
        replayer: arguments.replayer.as_deref(),
        keeps_timeline: arguments.output.is_some(),
    })?;
    let input = Input {
        file: input::name_of(&arguments.trace),
        ranks: replay.ranks(),
        measured_seconds: None,
        omissions: replay.omissions().iter().map(Omission::from).collect(),
    };
    if !arguments.partial {
        input.refuse_if_incomplete()?;
    }
    let predictions = predict(&replay, machines)?;
    if let Some(conversion) = conversion {
        write_run(&replay, conversion)?;
    }
    drop(replay);

    if arguments.json {
        json::print(input, Predictions { predictions })?;
    } else {
        print(&input, &predictions)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn predict(replay: &Replay<'_>, machines: Vec<Machine>) -> anyhow::Result<Vec<Prediction>> {
    let total = Some(machines.len() as u64).filter(|&total| total > 1);
    let progress = terminal::progress("Replaying", total);
    progress.enable_steady_tick(Duration::from_millis(200));
    let mut told = HashSet::new();
    let predict_one = |machine| {
        let Outcome { seconds, warnings } = replay.run(&machine)?;
        for warning in warnings.into_iter().filter(|warning| told.insert(warning.clone())) {
            terminal::warn(warning);
        }
        Ok(Prediction { machine, seconds })
    };
    progress.wrap_iter(machines.into_iter()).map(predict_one).collect()
}

fn write_run(replay: &Replay<'_>, mut conversion: Conversion) -> anyhow::Result<()> {
    let reading = input::read(&replay.timeline()?, Default::default(), conversion.sink())?;
    // The other repairs lose nothing, and the user never sees the file that needed them.
    for (_, count) in reading.repairs.counts().filter(|(kind, _)| *kind == RepairKind::HalfLink) {
        terminal::warn(format_args!(
            "SimGrid wrote ends of links that match no other; left out: {count}"
        ));
    }
    conversion.write(&reading)?.into_iter().for_each(terminal::warn);
    Ok(())
}

fn print(input: &Input, predictions: &[Prediction]) -> io::Result<()> {
    let (mut out, ranks) = (terminal::stdout(), Count(input.ranks.into(), "rank"));
    if let [Prediction { machine, seconds }] = predictions {
        let time = Seconds(*seconds);
        writeln!(out, "{HEADING}{time}{HEADING:#} for {ranks} on {}", Plain(machine))?;
    } else {
        writeln!(out, "Predictions for {ranks}")?;
        print_table(&mut out, predictions)?;
    }
    for omission in &input.omissions {
        writeln!(out, "{}", Plain(&omission.sentence))?;
    }
    out.flush()
}

fn print_table(out: &mut impl Write, predictions: &[Prediction]) -> io::Result<()> {
    let first = &predictions[0];
    let head: (&[_], _) = match first.machine {
        Machine::Cluster(_) => (&["speed", "bandwidth", "latency", "time", "speed-up"], 0),
        Machine::Described { .. } => (&["platform", "time", "speed-up"], 1),
    };
    let rows: Vec<_> = predictions.iter().map(|it| cells(it, first.seconds)).collect();
    write_table(out, head, &rows)
}

fn cells(Prediction { machine, seconds }: &Prediction, first_seconds: f64) -> Vec<String> {
    let mut cells = match machine {
        Machine::Cluster(Cluster { speed, bandwidth, latency }) => {
            vec![speed.to_string(), bandwidth.to_string(), latency.to_string()]
        }
        Machine::Described { .. } => vec![machine.to_string()],
    };
    let speed_up =
        if *seconds > 0.0 { format!("{:.2}", first_seconds / seconds) } else { "-".into() };
    cells.extend([Seconds(*seconds).to_string(), speed_up]);
    cells
}
