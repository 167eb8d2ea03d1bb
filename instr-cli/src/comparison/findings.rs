//! Says in sentences what changed most between two sides.

use indicatif::HumanCount;

use super::changes::Comparison;
use super::figure::{Figure, Quantity, Rows};
use super::sample::CONFIDENCE;
use crate::analysis::{Finding, FindingKind, Summary, TrafficKind, within};
use crate::units::{Amount, Bytes, Count, Percent, Seconds};

/// The share of the longer run from which a change of time is worth a sentence.
const NOTABLE: f64 = 0.01;

type Runs<'a> = Rows<'a, 'a, Summary>;

/// The duration, the changes of time with the greatest first, and then the rest.
pub(super) fn of(comparison: &Comparison, runs: Runs<'_>) -> Vec<Finding> {
    let least = NOTABLE * comparison.seconds.before.max(comparison.seconds.after);
    let timed = [state(comparison), path(comparison), container(comparison), wait(comparison)];
    let mut timed: Vec<_> = timed.into_iter().flatten().collect();
    timed.retain(|(seconds, ..)| seconds.change().abs() >= least);
    timed.sort_by(|a, b| b.0.change().abs().total_cmp(&a.0.change().abs()));

    let mut all = vec![(FindingKind::Duration, duration(comparison))];
    all.extend(timed.into_iter().map(|(_, kind, sentence)| (kind, sentence)));
    all.extend(members(runs).map(|sentence| (FindingKind::Contents, sentence)));
    all.extend(traffic(comparison, runs).map(|sentence| (FindingKind::Traffic, sentence)));
    all.extend(variable(comparison).map(|sentence| (FindingKind::Variable, sentence)));
    if !comparison.differs() {
        let sentence = match comparison.has_one_run_a_side() {
            true => "Their states, waits, messages, variables and events come to the same.",
            false => "No state, wait, message, variable or event changes by more than noise.",
        };
        all.push((FindingKind::Contents, sentence.to_owned()));
    }
    all.into_iter().map(|(kind, sentence)| Finding { kind, sentence, place: None }).collect()
}

/// "2.00 s more (1.00 s, then 3.00 s)"
fn more_or_less(seconds: Figure) -> String {
    let way = if seconds.change() > 0.0 { "more" } else { "less" };
    let [change, before, after] =
        [seconds.change().abs(), seconds.before, seconds.after].map(Seconds);
    format!("{change} {way} ({before}, then {after})")
}

fn duration(comparison: &Comparison) -> String {
    let seconds @ Figure { before, after, test } = comparison.seconds;
    let way = if after > before { "longer" } else { "shorter" };
    let by = match before > 0.0 {
        true => format!("{} {way}", Percent(seconds.change().abs(), before)),
        false => way.to_owned(),
    };
    let times = format!("{} against {}", Seconds(after), Seconds(before));
    let Some(test) = test else {
        return match seconds.differs() {
            true => format!("The second run is {by}: {times}."),
            false => format!("Both runs take {}.", Seconds(before)),
        };
    };
    let verdict = match seconds.differs() {
        true => format!("The runs after the change are {by}"),
        false => "The duration changes by no more than noise".to_owned(),
    };
    let [low, high] = [test.change_low, test.change_high].map(|change| {
        let sign = if change < 0.0 { '-' } else { '+' };
        match before > 0.0 {
            true => format!("{sign}{}", Percent(change.abs(), before)),
            false => format!("{sign}{}", Seconds(change.abs())),
        }
    });
    let confidence = Percent(CONFIDENCE, 1.0);
    format!(
        "{verdict}: {times} on average. With {confidence} confidence, the change is between {low} and {high}."
    )
}

type Timed = (Figure, FindingKind, String);

/// Waiting is an effect, and has its own sentence: this is the state whose other time changed most.
fn state(comparison: &Comparison) -> Option<Timed> {
    let changed = comparison.states.iter().filter(|row| row.busy_seconds.differs());
    let row = changed
        .min_by(|a, b| b.busy_seconds.change().abs().total_cmp(&a.busy_seconds.change().abs()))?;
    let unit = if comparison.has_one_run_a_side() { "run" } else { "side" };
    let Figure { before, after, .. } = row.calls;
    let calls = if before == 0 && row.total_seconds.before == 0.0 {
        format!("Only the second {unit} has it")
    } else if after == 0 && row.total_seconds.after == 0.0 {
        format!("Only the first {unit} has it")
    } else if before == after {
        format!("Both have {}", Count(after, "call"))
    } else {
        format!("Its calls go from {} to {}", HumanCount(before), HumanCount(after))
    };
    let aside = if row.wait_seconds.is_zero() { "" } else { ", waits aside" };
    let change = more_or_less(row.busy_seconds);
    let sentence = format!("`{}` takes {change}{aside}. {calls}.", row.state.name);
    Some((row.busy_seconds, FindingKind::State, sentence))
}

fn path(comparison: &Comparison) -> Option<Timed> {
    let row = comparison.critical_path.states.iter().find(|row| row.seconds.differs())?;
    let (change, place) = (more_or_less(row.seconds), within(row.state.as_ref()));
    let sentence = format!("The critical path spends {change} {place}.");
    Some((row.seconds, FindingKind::CriticalPath, sentence))
}

fn container(comparison: &Comparison) -> Option<Timed> {
    // Where nothing communicates, a container's time only repeats the duration.
    comparison.containers.iter().find(|row| !row.communication_seconds.is_zero())?;
    let mut rows = comparison.containers.iter().filter(|row| row.work_seconds.differs());
    let row = rows.find(|row| row.seconds.before > 0.0 && row.seconds.after > 0.0)?;
    let sentence = format!("{} works {}.", row.container, more_or_less(row.work_seconds));
    Some((row.work_seconds, FindingKind::Container, sentence))
}

fn wait(comparison: &Comparison) -> Option<Timed> {
    let row = comparison.waits.iter().find(|row| row.seconds.differs())?;
    let sum = |of: fn(Figure) -> f64| comparison.waits.iter().map(|row| of(row.seconds)).sum();
    let [before, after] = [sum(|it| it.before), sum(|it| it.after)].map(Seconds);
    let mut sentence = format!(
        "{} waits {} for {} {} ({}).",
        row.container,
        more_or_less(row.seconds),
        row.cause,
        row.kind.awaited(),
        row.kind,
    );
    if comparison.waits.len() > 1 {
        sentence += &format!(" All waits go from {before} to {after}.");
    }
    Some((row.seconds, FindingKind::Wait, sentence))
}

fn members(runs: Runs<'_>) -> Option<String> {
    let ranks =
        runs.figure(|run| run.containers.iter().filter(|row| row.rank.is_some()).count() as u64);
    let (what, members) = match ranks {
        Figure { before: 0, after: 0, .. } => {
            ("containers with states", runs.figure(|run| run.containers.len() as u64))
        }
        _ => ("ranks", ranks),
    };
    let Figure { before, after, .. } = members;
    (members.differs())
        .then(|| format!("The {what} go from {before} to {after}, and times are summed over them."))
}

fn traffic(comparison: &Comparison, runs: Runs<'_>) -> Option<String> {
    comparison.traffic.iter().find(|row| row.differs())?;
    let count = runs.figure(|run| run.all_traffic(TrafficKind::Message).0);
    let bytes = runs.figure(|run| run.all_traffic(TrafficKind::Message).1);
    let Figure { before, after, .. } = count;
    let messages = format!("Messages go from {} to {}", HumanCount(before), HumanCount(after));
    match bytes.before.zip(bytes.after).filter(|_| bytes.differs()) {
        Some((bytes_before, bytes_after)) => {
            let bytes = format!("from {} to {}", Bytes(bytes_before), Bytes(bytes_after));
            Some(match before.differs_from(after) {
                true => format!("{messages}, and their size {bytes}."),
                false => format!("The size of the {} goes {bytes}.", Count(after, "message")),
            })
        }
        None => count.differs().then(|| format!("{messages}.")),
    }
}

fn variable(comparison: &Comparison) -> Option<String> {
    let row = comparison.variables.iter().find(|row| row.mean.differs());
    let row = row.filter(|row| row.mean.relative_change().abs() >= NOTABLE)?;
    let (before, after) = (Amount(row.mean.before), Amount(row.mean.after));
    Some(format!(
        "The mean of `{}` on {} goes from {before} to {after}.",
        row.variable, row.container
    ))
}
