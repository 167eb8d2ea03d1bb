//! `instr predict`

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::ensure;
use serde::Serialize;

use super::convert::is_same_file;
use crate::convert::{Conversion, Format, Selection};
use crate::input::{self, RepairKind};
use crate::predict::{
    Bandwidth, Cluster, Latency, Machine, Outcome, Replay, Request, Setting, Speed,
};
use crate::terminal::{self, HEADING, Plain};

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
    /// A time-independent trace, by instr or SimGrid: its index, or one file with all actions
    trace: PathBuf,
    /// The speeds of a host, in f, Mf, Gf or Tf (flop/s)
    #[arg(long, value_delimiter = ',', default_value = "1Gf")]
    speed: Vec<Speed>,
    /// The bandwidths of a link, in MBps or GBps (bytes/s), or Mbps or Gbps (bits/s)
    #[arg(long, value_delimiter = ',', default_value = "125MBps")]
    bandwidth: Vec<Bandwidth>,
    /// The latencies of a link, in ns, us, ms or s. A message crosses two links
    #[arg(long, value_delimiter = ',', default_value = "10us")]
    latency: Vec<Latency>,
    /// A SimGrid platform to use instead of the cluster. Repeat it to compare several
    #[arg(long, value_name = "FILE", conflicts_with_all = ["speed", "bandwidth", "latency"])]
    platform: Vec<PathBuf>,
    /// The platform's hosts in the order of the ranks, as lines of HOST or HOST:COUNT
    #[arg(long, value_name = "FILE", requires = "platform")]
    #[arg(conflicts_with_all = ["speed", "bandwidth", "latency"])]
    hostfile: Option<PathBuf>,
    /// An option for SimGrid. Repeat it for more
    #[arg(long, value_name = "NAME:VALUE")]
    cfg: Vec<Setting>,
    /// A replayer built with smpicxx, for a trace with actions of your own
    #[arg(long, value_name = "PROGRAM")]
    replayer: Option<PathBuf>,
    /// Write the predicted run as a trace: .trace or .paje, .pftrace, .csv or .folded
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Predictions {
    /// Rises only if a key changes its meaning.
    version: u32,
    ranks: u32,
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
        for &speed in &self.speed {
            for &bandwidth in &self.bandwidth {
                let with = |&latency| Machine::Cluster(Cluster { speed, bandwidth, latency });
                machines.extend(self.latency.iter().map(with));
            }
        }
        machines
    }

    fn conversion<'a>(&self, output: &'a Path) -> anyhow::Result<Conversion<'a>> {
        let mut inputs = self.platform.iter().chain(&self.hostfile).chain([&self.trace]);
        let is_input = inputs.any(|input| is_same_file(input, output));
        ensure!(!is_input, "{} is an input; choose another name", output.display());
        Conversion::new(output, Format::of(output)?, Selection::default())
    }
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let machines = arguments.machines();
    ensure!(
        arguments.output.is_none() || machines.len() == 1,
        "--output writes the run on one machine, and these arguments describe {}",
        machines.len()
    );
    let conversion = arguments.output.as_deref().map(|output| arguments.conversion(output));
    let conversion = conversion.transpose()?;
    let replay = Replay::prepare(Request {
        trace: &arguments.trace,
        settings: &arguments.cfg,
        replayer: arguments.replayer.as_deref(),
        keeps_timeline: arguments.output.is_some(),
    })?;
    let all =
        Predictions { version: 1, ranks: replay.ranks(), predictions: predict(&replay, machines)? };
    if let Some(conversion) = conversion {
        write_run(&replay, conversion)?;
    }
    drop(replay);

    let mut out = terminal::stdout();
    if arguments.json {
        serde_json::to_writer_pretty(&mut out, &all)?;
        writeln!(out)?;
    } else {
        print(&mut out, &all)?;
    }
    out.flush()?;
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

fn write_run(replay: &Replay<'_>, mut conversion: Conversion<'_>) -> anyhow::Result<()> {
    let reading = input::read(&replay.timeline()?, conversion.consumer())?;
    // The other repairs lose nothing, and the user never sees the file that needed them.
    for (_, count) in reading.repairs.counts().filter(|(kind, _)| *kind == RepairKind::HalfLink) {
        terminal::warn(format_args!(
            "SimGrid wrote ends of arrows that match no other; left out: {count}"
        ));
    }
    conversion.write(&reading)?.into_iter().for_each(terminal::warn);
    Ok(())
}

fn print(
    out: &mut impl Write,
    Predictions { ranks, predictions, .. }: &Predictions,
) -> io::Result<()> {
    let ranks = if *ranks == 1 { "1 rank".into() } else { format!("{ranks} ranks") };
    let first = &predictions[0];
    if let [Prediction { machine, seconds }] = &predictions[..] {
        return writeln!(
            out,
            "{HEADING}{seconds:.9} s{HEADING:#} for {ranks} on {}",
            Plain(machine)
        );
    }
    let titles = match first.machine {
        Machine::Cluster(_) => &["speed", "bandwidth", "latency"][..],
        Machine::Described { .. } => &["platform"],
    };
    let titles = titles.iter().chain(&["seconds", "speed-up"]).map(|&title| title.into()).collect();
    let rows = predictions.iter().map(|prediction| cells(prediction, first.seconds));
    let rows: Vec<Vec<String>> = [titles].into_iter().chain(rows).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: Vec<usize> = (0..rows[0].len()).filter_map(width).collect();
    let line = |row: &[String]| {
        let padded = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:>width$}"));
        padded.collect::<Vec<_>>().join("  ")
    };
    writeln!(out, "Predictions for {ranks}\n{HEADING}{}{HEADING:#}", line(&rows[0]))?;
    rows[1..].iter().try_for_each(|row| writeln!(out, "{}", line(row)))
}

fn cells(Prediction { machine, seconds }: &Prediction, first_seconds: f64) -> Vec<String> {
    let mut cells = match machine {
        Machine::Cluster(Cluster { speed, bandwidth, latency }) => {
            vec![speed.to_string(), bandwidth.to_string(), latency.to_string()]
        }
        Machine::Described { .. } => vec![Plain(machine).to_string()],
    };
    let speed_up =
        if *seconds > 0.0 { format!("{:.2}", first_seconds / seconds) } else { "-".into() };
    cells.extend([format!("{seconds:.9}"), speed_up]);
    cells
}
