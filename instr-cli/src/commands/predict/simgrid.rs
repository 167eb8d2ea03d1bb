//! Predictions by SimGrid.

use std::collections::HashSet;
use std::io::{self, Write};
use std::time::Duration;

use anyhow::ensure;
use serde::Serialize;

use super::changes::Changes;
use super::{Arguments, Input, speed_up};
use crate::analysis::Omission;
use crate::commands::shared::json;
use crate::commands::shared::report::write_table;
use crate::convert::Conversion;
use crate::input::{self, RepairKind};
use crate::predict::{Cluster, Machine, Outcome, Replay, Request};
use crate::terminal::{self, HEADING, Plain};
use crate::units::quantity::{Bandwidth, Latency, Speed};
use crate::units::{Count, Seconds};

const DEFAULT_CLUSTER: Cluster =
    Cluster { speed: Speed::MEASURED, bandwidth: Bandwidth(125e6), latency: Latency(10e-6) };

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

fn machines(arguments: &Arguments, all: Vec<Changes>) -> anyhow::Result<Vec<Machine>> {
    for changes in &all {
        let flags = [
            ("--faster", !changes.faster.is_empty()),
            ("--cores", changes.cores.is_some()),
            ("--latency with a +", changes.added_latency.is_some()),
            ("--from, --to or --time-unit", arguments.times != Default::default()),
            ("--machine", changes.machine.is_some()),
            ("--ranks-per-node", changes.ranks_per_node.is_some()),
        ];
        for (flag, is_given) in flags {
            ensure!(
                !is_given,
                "{flag} is for the built-in replay of a measured trace, and not for SimGrid"
            );
        }
    }
    if !arguments.platform.is_empty() {
        let on = |platform| Machine::Described { platform, hostfile: arguments.hostfile.clone() };
        return Ok(arguments.platform.iter().cloned().map(on).collect());
    }
    let cluster = |changes: Changes| Cluster {
        speed: changes.speed.unwrap_or(DEFAULT_CLUSTER.speed),
        bandwidth: changes.bandwidth.unwrap_or(DEFAULT_CLUSTER.bandwidth),
        latency: changes.latency.unwrap_or(DEFAULT_CLUSTER.latency),
    };
    Ok(all.into_iter().map(cluster).map(Machine::Cluster).collect())
}

pub fn run(
    arguments: &Arguments,
    all: Vec<Changes>,
    conversion: Option<Conversion>,
) -> anyhow::Result<()> {
    let machines = machines(arguments, all)?;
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

    match arguments.json {
        true => Ok(json::print(input, Predictions { predictions })?),
        false => Ok(print(&input, &predictions)?),
    }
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
    cells.extend([Seconds(*seconds).to_string(), speed_up(first_seconds, *seconds)]);
    cells
}
