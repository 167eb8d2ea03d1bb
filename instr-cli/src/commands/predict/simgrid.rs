//! Predictions by SimGrid.

use std::collections::HashSet;
use std::io::{self, Write};
use std::num::NonZero;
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
use crate::replay::MachineFile;
use crate::terminal::{self, HEADING, Plain};
use crate::units::quantity::{Bandwidth, Latency, Speed};
use crate::units::{Count, Seconds};

const DEFAULT_BANDWIDTH: f64 = 125e6;
const DEFAULT_LATENCY: f64 = 10e-6;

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
    all.into_iter().map(|changes| cluster(changes).map(Machine::Cluster)).collect()
}

/// A flag overrides what the machine file says.
fn cluster(changes: Changes) -> anyhow::Result<Cluster> {
    let file = changes.machine.as_deref().map(MachineFile::read).transpose()?;
    let speed = changes.speed.or(file.as_ref().and_then(|file| file.speed));
    let ranks_per_node = changes.ranks_per_node.or(file.as_ref().and_then(|it| it.ranks_per_node));
    let (link, within_node) = file.map(|file| (file.between_nodes, file.within_node)).unzip();
    let link = match changes.bandwidth {
        Some(bandwidth) => link.map(|link| link.with_bandwidth(bandwidth.0)),
        None => link,
    };
    let (bandwidth, latency) =
        link.as_ref().map_or((DEFAULT_BANDWIDTH, DEFAULT_LATENCY), |it| (it.bandwidth, it.latency));
    Ok(Cluster {
        speed: speed.unwrap_or(Speed::MEASURED),
        bandwidth: changes.bandwidth.unwrap_or(Bandwidth(bandwidth)),
        latency: changes.latency.unwrap_or(Latency(latency)),
        ranks_per_node,
        machine: changes.machine.map(|path| path.display().to_string()),
        measured_link: link,
        within_node: within_node.flatten(),
    })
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
        measured_seconds: replay.measured_seconds,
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
    let titles = columns(&first.machine).into_iter().map(|column| column.0);
    let titles = Vec::from_iter(titles.chain(["time", "speed-up"]));
    let cells = |Prediction { machine, seconds }: &Prediction| {
        let cells = columns(machine).into_iter().map(|column| column.1);
        cells.chain([Seconds(*seconds).to_string(), speed_up(first.seconds, *seconds)]).collect()
    };
    let names = usize::from(matches!(first.machine, Machine::Described { .. }));
    write_table(out, (&titles, names), &Vec::from_iter(predictions.iter().map(cells)))
}

/// The title and the cell of each column that describes the machine.
fn columns(machine: &Machine) -> Vec<(&'static str, String)> {
    let Machine::Cluster(cluster) = machine else { return vec![("platform", machine.to_string())] };
    let all = [
        ("machine", cluster.machine.clone()),
        ("speed", Some(cluster.speed.to_string())),
        ("bandwidth", Some(cluster.bandwidth.to_string())),
        ("latency", Some(cluster.latency.to_string())),
        ("ranks per node", Some(cluster.ranks_per_node.map_or(1, NonZero::get).to_string())),
    ];
    let has_nodes = cluster.ranks_per_node.is_some() || cluster.machine.is_some();
    let shown = all.into_iter().filter(|(title, _)| has_nodes || *title != "ranks per node");
    shown.filter_map(|(title, cell)| Some((title, cell?))).collect()
}
