//! Says in sentences what changed most between two runs.

use indicatif::HumanCount;

use super::changes::{Both, Comparison};
use crate::analysis::{Finding, FindingKind, Summary, TrafficKind, within};
use crate::units::{Amount, Bytes, Count, Percent, Seconds};

/// The share of the longer run from which a change of time is worth a sentence.
const NOTABLE: f64 = 0.01;

/// The duration, the changes of time with the greatest first, and then the rest.
pub(super) fn of(comparison: &Comparison, runs: Both<&Summary>) -> Vec<Finding> {
    let least = NOTABLE * comparison.seconds.before.max(comparison.seconds.after);
    let timed = [state(comparison), path(comparison), container(comparison), wait(comparison)];
    let mut timed: Vec<_> = timed.into_iter().flatten().collect();
    timed.retain(|(seconds, ..)| seconds.differs() && seconds.change().abs() >= least);
    timed.sort_by(|a, b| b.0.change().abs().total_cmp(&a.0.change().abs()));

    let mut all = vec![(FindingKind::Duration, duration(comparison.seconds))];
    all.extend(timed.into_iter().map(|(_, kind, sentence)| (kind, sentence)));
    all.extend(members(runs).map(|sentence| (FindingKind::Contents, sentence)));
    all.extend(traffic(runs).map(|sentence| (FindingKind::Traffic, sentence)));
    all.extend(variable(comparison).map(|sentence| (FindingKind::Variable, sentence)));
    if !comparison.differs() {
        let sentence = "Their states, waits, messages, variables and events come to the same.";
        all.push((FindingKind::Contents, sentence.to_owned()));
    }
    all.into_iter().map(|(kind, sentence)| Finding { kind, sentence, place: None }).collect()
}

/// "2.00 s more (1.00 s, then 3.00 s)"
fn more_or_less(seconds: Both<f64>) -> String {
    let way = if seconds.change() > 0.0 { "more" } else { "less" };
    let [change, before, after] =
        [seconds.change().abs(), seconds.before, seconds.after].map(Seconds);
    format!("{change} {way} ({before}, then {after})")
}

fn duration(seconds: Both<f64>) -> String {
    let Both { before, after } = seconds;
    if !seconds.differs() {
        return format!("Both runs take {}.", Seconds(before));
    }
    let way = if after > before { "longer" } else { "shorter" };
    let by = match before > 0.0 {
        true => format!("{} {way}", Percent(seconds.change().abs(), before)),
        false => way.to_owned(),
    };
    format!("The second run is {by}: {} against {}.", Seconds(after), Seconds(before))
}

type Timed = (Both<f64>, FindingKind, String);

/// Waiting is an effect, and has its own sentence: this is the state whose other time changed most.
fn state(comparison: &Comparison) -> Option<Timed> {
    let busy = comparison.states.iter().map(|row| {
        let (own, waiting) = (row.self_seconds, row.wait_seconds);
        (row, Both { before: own.before - waiting.before, after: own.after - waiting.after })
    });
    let (row, seconds) = busy.min_by(|a, b| b.1.change().abs().total_cmp(&a.1.change().abs()))?;
    let calls = match row.calls {
        Both { before: 0, .. } => "Only the second run has it".to_owned(),
        Both { after: 0, .. } => "Only the first run has it".to_owned(),
        Both { before, after } if before == after => format!("Both have {}", Count(after, "call")),
        Both { before, after } => {
            format!("Its calls go from {} to {}", HumanCount(before), HumanCount(after))
        }
    };
    let aside = if row.wait_seconds == Both::default() { "" } else { ", waits aside" };
    let sentence = format!("`{}` takes {}{aside}. {calls}.", row.state.name, more_or_less(seconds));
    Some((seconds, FindingKind::State, sentence))
}

fn path(comparison: &Comparison) -> Option<Timed> {
    let row = comparison.critical_path.states.first()?;
    let (change, place) = (more_or_less(row.seconds), within(row.state.as_ref()));
    let sentence = format!("The critical path spends {change} {place}.");
    Some((row.seconds, FindingKind::CriticalPath, sentence))
}

fn container(comparison: &Comparison) -> Option<Timed> {
    // Where nothing communicates, a container's time only repeats the duration.
    comparison.containers.iter().find(|row| row.communication_seconds != Both::default())?;
    let mut rows = comparison.containers.iter();
    let row = rows.find(|row| row.seconds.before > 0.0 && row.seconds.after > 0.0)?;
    let sentence = format!("{} works {}.", row.container, more_or_less(row.work()));
    Some((row.work(), FindingKind::Container, sentence))
}

fn wait(comparison: &Comparison) -> Option<Timed> {
    let row = comparison.waits.first()?;
    let sum = |of: fn(Both<f64>) -> f64| comparison.waits.iter().map(|row| of(row.seconds)).sum();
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

fn members(runs: Both<&Summary>) -> Option<String> {
    let runs = [runs.before, runs.after];
    let ranks = runs.map(|run| run.containers.iter().filter(|row| row.rank.is_some()).count());
    let (what, [before, after]) = match ranks {
        [0, 0] => ("containers with states", runs.map(|run| run.containers.len())),
        _ => ("ranks", ranks),
    };
    (before != after)
        .then(|| format!("The {what} go from {before} to {after}, and times are summed over them."))
}

fn traffic(runs: Both<&Summary>) -> Option<String> {
    let ((before, bytes_before), (after, bytes_after)) = (
        runs.before.all_traffic(TrafficKind::Message),
        runs.after.all_traffic(TrafficKind::Message),
    );
    let messages = format!("Messages go from {} to {}", HumanCount(before), HumanCount(after));
    match bytes_before.zip(bytes_after).filter(|(before, after)| before != after) {
        Some((bytes_before, bytes_after)) => {
            let bytes = format!("from {} to {}", Bytes(bytes_before), Bytes(bytes_after));
            Some(match before == after {
                true => format!("The size of the {} goes {bytes}.", Count(after, "message")),
                false => format!("{messages}, and their size {bytes}."),
            })
        }
        None => (before != after).then(|| format!("{messages}.")),
    }
}

fn variable(comparison: &Comparison) -> Option<String> {
    let row =
        comparison.variables.first().filter(|row| row.mean.relative_change().abs() >= NOTABLE)?;
    let (before, after) = (Amount(row.mean.before), Amount(row.mean.after));
    Some(format!(
        "The mean of `{}` on {} goes from {before} to {after}.",
        row.variable, row.container
    ))
}
