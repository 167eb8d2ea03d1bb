//! Predictions by the built-in replay of a measured trace.

use std::io::{self, Write};
use std::num::NonZero;
use std::path::Path;

use anyhow::{Context, bail, ensure};
use instr_trace::model::ContainerId;
use instr_trace::order::Sink;
use serde::Serialize;

use super::changes::Changes;
use super::{Arguments, Input, caveats, speed_up};
use crate::analysis::{Analysis, Summary, Wanted};
use crate::commands::shared::json;
use crate::commands::shared::misuse::Misuse;
use crate::commands::shared::reading::warn_of;
use crate::commands::shared::report::Report;
use crate::convert::Conversion;
use crate::input::{self, ReadOptions, is_standard_stream};
use crate::replay::{
    LEAST_BLOCKING_BYTES, Link, MachineFile, Network, NetworkModel, Outcome, Output, Program,
    Scenario, StateSet, USUAL_EAGER_LIMIT,
};
use crate::terminal::{self, HEADING, Plain};
use crate::units::Seconds;
use crate::units::quantity::Speed;

/// The latency and the bandwidth between the ranks of one node, where no machine file gives them.
const SHARED_MEMORY: (f64, f64) = (150e-9, 10e9);

#[derive(Serialize)]
struct Predictions {
    predictions: Vec<Prediction>,
    /// What the replay can't know.
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Prediction {
    #[serde(flatten)]
    changes: Changes,
    seconds: f64,
}

pub fn run(
    arguments: &Arguments,
    all: Vec<Changes>,
    conversion: Option<Conversion>,
) -> anyhow::Result<()> {
    let read_machine =
        |changes: &Changes| changes.machine.as_deref().map(MachineFile::read).transpose();
    let machines: Vec<_> = all.iter().map(read_machine).collect::<Result<_, _>>()?;
    // The trace is read again for its output.
    let copy = conversion.as_ref().map(|_| copy_of_stream(&arguments.trace)).transpose()?.flatten();
    let path = copy.as_ref().map_or(&*arguments.trace, |copy| copy.path());
    let options = arguments.times.options()?;
    let faster: Vec<&str> = all[0].faster.keys().map(String::as_str).collect();
    let most = StateSet::CAPACITY;
    ensure!(faster.len() <= most, Misuse(format!("--faster takes at most {most} states")));
    if let Some(Speed(times)) = all.iter().find_map(|it| it.speed.filter(|speed| speed.0 < 1e3)) {
        bail!(Misuse(format!("--speed is in flop/s; {times}Gf is {times} times the traced cores")));
    }
    let wanted = Wanted {
        faster: &faster,
        reorders: all.iter().any(|changes| !changes.columns().is_empty()),
        keeps_timeline: conversion.is_some(),
    };
    let limits = all.iter().zip(&machines).map(|(changes, machine)| match machine {
        Some(machine) => machine.least_eager_limit(),
        None if changes.replaces_network() => USUAL_EAGER_LIMIT,
        None => LEAST_BLOCKING_BYTES,
    });
    let (file, mut analysis) =
        (input::name_of(&arguments.trace), Analysis::for_replay(limits.min().unwrap_or(0)));
    let reading = input::read(path, options, &mut analysis)?;
    warn_of(&reading.repairs, &arguments.trace);
    let (summary, program) = terminal::while_busy(format_args!("Analysing {file}"), || {
        analysis.program(&reading, &wanted)
    })
    .context(file.clone())?;
    faster.iter().try_for_each(|name| check_state(name, &summary, &file))?;
    let input = Input {
        file,
        ranks: summary.containers.iter().filter(|it| it.rank.is_some()).count() as u32,
        measured_seconds: Some(summary.seconds),
        omissions: summary.omissions.clone(),
    };
    if !arguments.partial {
        input.refuse_if_incomplete()?;
    }

    let scenarios =
        all.iter().zip(machines).map(|(changes, machine)| scenario(changes, machine, &program));
    let scenarios: Vec<_> = scenarios.collect();
    let mut outcomes = terminal::while_busy("Replaying", || program.replay_all(&scenarios))?;
    let notes = caveats::of(&summary, &all, &program, &outcomes);
    let predictions = all.into_iter().zip(&outcomes);
    let predictions =
        predictions.map(|(changes, it)| Prediction { changes, seconds: it.seconds }).collect();
    if let (Some(conversion), Some(outcome)) = (conversion, outcomes.pop()) {
        write_run((path, options), (&program, outcome), conversion)?;
    }
    let predictions = Predictions { predictions, notes };
    match arguments.json {
        true => Ok(json::print(input, predictions)?),
        false => Ok(print(&input, summary.seconds, predictions)?),
    }
}

/// A copy of an input that can be read only once.
fn copy_of_stream(path: &Path) -> anyhow::Result<Option<tempfile::NamedTempFile>> {
    if !is_standard_stream(path) && (path.is_file() || path.is_dir() || !path.exists()) {
        return Ok(None);
    }
    let mut copy = tempfile::NamedTempFile::new()?;
    match is_standard_stream(path) {
        true => io::copy(&mut io::stdin().lock(), &mut copy)?,
        false => io::copy(&mut std::fs::File::open(path)?, &mut copy)?,
    };
    Ok(Some(copy))
}

fn check_state(name: &str, summary: &Summary, file: &str) -> anyhow::Result<()> {
    let names = || summary.states.iter().map(|row| &*row.state.name);
    if names().any(|known| known == name) {
        return Ok(());
    }
    ensure!(!name.contains('='), "{file} has no state `{name}`; give each state its own --faster");
    let likeness = |known: &&str| strsim::jaro(&known.to_lowercase(), &name.to_lowercase());
    match names().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) => bail!("{file} has no state `{name}`; the nearest is `{nearest}`"),
        None => bail!("{file} has no state to make faster"),
    }
}

fn scenario(changes: &Changes, machine: Option<MachineFile>, program: &Program) -> Scenario {
    let speed = changes.speed.or(machine.as_ref().and_then(|machine| machine.speed));
    let added = changes.added_latency.map_or(0.0, |added| added.0);
    let mut network = Network::Measured(added);
    if changes.replaces_network() {
        let ranks_per_node =
            changes.ranks_per_node.or(machine.as_ref().and_then(|it| it.ranks_per_node));
        let (mut link, within_node) = match machine {
            Some(machine) => (machine.between_nodes, machine.within_node),
            None => (program.call_times.link.clone(), None),
        };
        link.latency = changes.latency.map_or(link.latency, |latency| latency.0) + added;
        if let Some(bandwidth) = changes.bandwidth {
            link = link.with_bandwidth(bandwidth.0);
        }
        let (latency, bandwidth) = SHARED_MEMORY;
        let usual = Link::new(latency.min(link.latency), bandwidth.max(link.bandwidth));
        network = Network::Model(Box::new(NetworkModel {
            between_nodes: link,
            within_node: within_node.unwrap_or(usual),
            ranks_per_node: ranks_per_node.unwrap_or(NonZero::<u32>::MIN),
        }));
    }
    Scenario {
        faster: changes.faster.values().copied().collect(),
        speed: speed.map_or(1.0, |speed| speed.0 / Speed::MEASURED.0),
        cores: changes.cores,
        network,
    }
}

impl Output for Conversion {
    fn sink(&mut self) -> &mut dyn Sink {
        self.sink()
    }

    fn move_states(&mut self, from: ContainerId, to: ContainerId) {
        self.move_states(from, to);
    }
}

fn write_run(
    (path, options): (&Path, ReadOptions),
    (program, outcome): (&Program, Outcome),
    mut conversion: Conversion,
) -> anyhow::Result<()> {
    let mut retimed = outcome.timeline.in_front_of(&mut conversion, (program, outcome.seconds));
    let mut reading =
        input::read(path, ReadOptions { infers_waits: false, ..options }, &mut retimed)?;
    drop(retimed);
    reading.end = reading.start + outcome.seconds;
    conversion.write(&reading)?.into_iter().for_each(terminal::warn);
    Ok(())
}

fn print(
    input: &Input,
    measured: f64,
    Predictions { predictions, notes }: Predictions,
) -> io::Result<()> {
    let (mut report, file) = (Report::new(usize::MAX), Plain(&input.file));
    if let [Prediction { changes, seconds }] = &*predictions {
        let columns: Vec<_> =
            changes.columns().iter().map(|(name, value)| format!("{name} {value}")).collect();
        write!(report.out, "{HEADING}{}{HEADING:#} for {file}", Seconds(*seconds))?;
        match columns.is_empty() {
            true => writeln!(
                report.out,
                ", as measured. `instr help predict` lists what can be changed."
            )?,
            false => {
                let (changes, gain) = (Plain(columns.join(", ")), speed_up(measured, *seconds));
                writeln!(
                    report.out,
                    " with {changes}; measured {}, speed-up {gain}",
                    Seconds(measured)
                )?;
            }
        }
    } else {
        writeln!(report.out, "Predictions for {file}, which took {}", Seconds(measured))?;
        let names: Vec<_> =
            predictions[0].changes.columns().iter().map(|it| Plain(&it.0).to_string()).collect();
        let titles: Vec<_> = names.iter().map(String::as_str).chain(["time", "speed-up"]).collect();
        let rows = predictions.iter().map(|Prediction { changes, seconds }| {
            let values = changes.columns().into_iter().map(|column| column.1);
            values.chain([Seconds(*seconds).to_string(), speed_up(measured, *seconds)]).collect()
        });
        report.whole_table((&titles, 0), rows.collect())?;
    }
    let omissions = input.omissions.iter().map(|omission| omission.sentence.clone());
    report.notes(&Vec::from_iter(omissions.chain(notes)))?;
    report.out.flush()
}
