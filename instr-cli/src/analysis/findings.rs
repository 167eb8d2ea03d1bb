//! Picks from a summary the few things that matter, and says them in sentences.

use std::collections::BTreeMap;

use super::summary::*;
use crate::units::{Amount, Bytes, Count, Percent, Seconds};

/// The share of the time from which waiting is worth a sentence.
const NOTABLE_WAIT: f64 = 0.01;
/// The share of the run from which an imbalance is.
const NOTABLE_IMBALANCE: f64 = 0.05;
/// The share of the time from which communication is, besides its waits.
const NOTABLE_TRANSFER: f64 = 0.2;

/// `containers` is how many the trace has, besides the root.
pub fn of(summary: &Summary, containers: usize) -> Vec<Finding> {
    let mut findings = waits(summary);
    findings.extend(imbalance(summary));
    findings.extend(communication(summary));
    findings.extend(critical_path(summary));
    findings.extend(hottest_state(summary));
    findings.extend(resources(summary));
    // The rest describes more than it explains.
    let lesser = [traffic(summary), variable(summary), events(summary)];
    let room = 5_usize.saturating_sub(findings.len());
    findings.extend(lesser.into_iter().flatten().take(room));
    if findings.is_empty() {
        let containers = Count(containers as u64, "container");
        let sentence = match (summary.states.is_empty(), summary.variables.is_empty()) {
            (true, true) => format!("The trace has {containers}, and nothing happens in it."),
            (true, false) => format!("The trace describes {containers}. No variable changes."),
            (false, _) => format!("The trace has {containers}. None of its states takes any time."),
        };
        findings.push(Finding { kind: FindingKind::Contents, sentence, place: None });
    }
    findings
}

fn finding(kind: FindingKind, sentence: String, place: &Place) -> Finding {
    Finding { kind, sentence, place: Some(place.clone()) }
}

/// The containers that `side` gives, each with its sum, the greatest first.
fn by_side<'a>(
    waits: &[&'a Wait],
    side: impl Fn(&'a Wait) -> &'a Container,
) -> Vec<(&'a Container, f64)> {
    let mut sums = BTreeMap::new();
    for wait in waits {
        sums.entry(side(wait).id).or_insert((side(wait), 0.0)).1 += wait.seconds;
    }
    let mut sums: Vec<_> = sums.into_values().collect();
    sums.sort_by(|a, b| b.1.total_cmp(&a.1));
    sums
}

/// A sentence for each of the two kinds that cost most.
fn waits(summary: &Summary) -> Vec<Finding> {
    let has_ranks = summary.containers.iter().any(|row| row.rank.is_some());
    let noun = if has_ranks { "rank" } else { "container" };
    let members = summary.containers.iter().filter(|row| row.rank.is_some() == has_ranks);
    let all_time: f64 = members.map(|row| row.seconds).sum();
    let mut kinds: BTreeMap<WaitKind, (f64, Vec<&Wait>)> = BTreeMap::new();
    for wait in &summary.waits {
        let (seconds, waits) = kinds.entry(wait.kind).or_default();
        *seconds += wait.seconds;
        waits.push(wait);
    }
    let mut kinds: Vec<_> = kinds.into_values().collect();
    kinds.sort_by(|a, b| b.0.total_cmp(&a.0));
    kinds.retain(|&(seconds, _)| seconds >= NOTABLE_WAIT * all_time);
    let sentence = |(seconds, waits): (f64, Vec<&Wait>)| {
        let waiters = by_side(&waits, |wait| &wait.container);
        let causes = by_side(&waits, |wait| &wait.cause);
        let who = match waiters[..] {
            [(only, _)] => format!("{only} waits {}", Seconds(seconds)),
            _ => format!("{} wait {} in all", Count(waiters.len() as u64, noun), Seconds(seconds)),
        };
        let whom = match causes[..] {
            [(only, _)] => only.to_string(),
            _ => "another".to_owned(),
        };
        let (kind, share) = (waits[0].kind, Percent(seconds, all_time));
        let mut sentence =
            format!("{who} for {whom} {} ({kind}): {share} of the {noun}s' time.", kind.awaited());
        let ((waiter, waited), (cause, caused)) = (waiters[0], causes[0]);
        if causes.len() > 1 {
            sentence += &format!(" {cause} causes the most, {}.", Percent(caused, seconds));
        }
        if waiters.len() > 1 && waited > 0.6 * seconds {
            sentence += &format!(" {waiter} bears {} of it.", Percent(waited, seconds));
        }
        let shown = waits.iter().find(|wait| wait.cause == *cause).unwrap_or(&waits[0]);
        finding(FindingKind::Wait, sentence, &shown.longest)
    };
    kinds.into_iter().take(2).map(sentence).collect()
}

fn imbalance(summary: &Summary) -> Option<Finding> {
    // A state that one container has to itself is a role, such as a master's, and no imbalance.
    let is_work = |row: &&Imbalance| !row.communicates && (row.present > 1 || row.state.is_none());
    let row = summary.imbalance.iter().find(is_work)?;
    let among = match row.among.as_str() {
        RANKS => Count(row.members as u64, "rank").to_string(),
        other => format!("{} of type `{other}`", Count(row.members as u64, "container")),
    };
    let absent = match row.members - row.present {
        0 => String::new(),
        absent => format!(", {absent} of them with none"),
    };
    let sentence = format!(
        "{} spends {} {}, {:.2} times the mean of the {among}{absent}. The excess is {}, {} of the run.",
        row.container,
        Seconds(row.max_seconds),
        within(row.state.as_ref()),
        row.max_seconds / row.mean_seconds,
        Seconds(row.excess()),
        Percent(row.excess(), summary.seconds),
    );
    (row.excess() >= NOTABLE_IMBALANCE * summary.seconds)
        .then(|| finding(FindingKind::Imbalance, sentence, &row.place))
}

fn communication(summary: &Summary) -> Option<Finding> {
    let ranks = || summary.containers.iter().filter(|row| row.rank.is_some());
    let all: f64 = ranks().map(|row| row.seconds).sum();
    let in_calls: f64 = ranks().map(|row| row.communication_seconds).sum();
    let waiting: f64 = ranks().map(|row| row.wait_seconds).sum();
    let sentence = format!(
        "The ranks spend {} of their time in MPI calls, and {} is left once waits are taken off.",
        Percent(in_calls, all),
        Percent(in_calls - waiting, all),
    );
    let finding = Finding { kind: FindingKind::Communication, sentence, place: None };
    (in_calls - waiting > NOTABLE_TRANSFER * all).then_some(finding)
}

fn critical_path(summary: &Summary) -> Option<Finding> {
    let path = summary.critical_path.as_ref()?;
    let (state, container) = (path.states.first()?, path.containers.first()?);
    let mut sentence = format!(
        "The critical path spends {} of its {} {}, and {} on {}.",
        Percent(state.seconds, path.seconds),
        Seconds(path.seconds),
        within(state.state.as_ref()),
        Percent(container.seconds, path.seconds),
        container.container,
    );
    // A call that communicates is long where others have made it so.
    let is_work = |row: &&PathState| {
        !summary.imbalance.iter().any(|other| other.communicates && other.state == row.state)
    };
    let notable =
        path.states.iter().filter(|row| row.imbalance_seconds >= NOTABLE_IMBALANCE * path.seconds);
    let uneven =
        notable.filter(is_work).min_by(|a, b| b.imbalance_seconds.total_cmp(&a.imbalance_seconds));
    if let Some(uneven) = uneven {
        sentence += &format!(
            " Spreading the time {} evenly could save up to {}.",
            within(uneven.state.as_ref()),
            Seconds(uneven.imbalance_seconds),
        );
    }
    let there = path.stretches.iter().filter(|stretch| stretch.container == container.container);
    let place = there.min_by(|a, b| (b.end - b.start).total_cmp(&(a.end - a.start))).cloned();
    Some(Finding { kind: FindingKind::CriticalPath, sentence, place })
}

fn hottest_state(summary: &Summary) -> Option<Finding> {
    let row = summary.states.first().filter(|row| row.self_seconds > 0.0)?;
    let all: f64 = summary.states.iter().map(|row| row.self_seconds).sum();
    let mut sentence = format!(
        "`{}` has the most self time: {} in {}, {} of the time in states.",
        row.state.name,
        Seconds(row.self_seconds),
        Count(row.calls, "call"),
        Percent(row.self_seconds, all),
    );
    if row.wait_seconds > 0.0 {
        sentence +=
            &format!(" {} of that is waiting.", Percent(row.wait_seconds, row.self_seconds));
    }
    Some(finding(FindingKind::State, sentence, &row.longest))
}

/// The busiest of each kind of resource.
fn resources(summary: &Summary) -> Vec<Finding> {
    let mut kinds: Vec<&str> = Vec::new();
    let busiest = summary.resources.iter().filter(|row| {
        let is_first = !kinds.contains(&row.variable.as_str());
        kinds.extend(is_first.then_some(row.variable.as_str()));
        is_first && row.mean_use > 0.0
    });
    let sentence = |row: &Resource| {
        let peak = row.max_use.map(|peak| format!(", and {} at the peak", Percent(peak, 1.0)));
        let sentence = format!(
            "{} uses the greatest share of its `{}`: {} on average{}.",
            row.container,
            row.variable,
            Percent(row.mean_use, 1.0),
            peak.unwrap_or_default(),
        );
        finding(FindingKind::Resource, sentence, &row.place)
    };
    busiest.take(2).map(sentence).collect()
}

fn traffic(summary: &Summary) -> Option<Finding> {
    let Traffic { from, to, messages, bytes } = summary.traffic.first()?;
    let (all_messages, all_bytes) = summary.all_traffic();
    let all = Count(all_messages, "message");
    let (all, share) = match (all_bytes, bytes) {
        (Some(total @ 1..), Some(bytes)) => {
            (format!("{all} of {} in all", Bytes(total)), Percent(*bytes as f64, total as f64))
        }
        _ => (all.to_string(), Percent(*messages as f64, all_messages as f64)),
    };
    let sentence = match summary.traffic.len() {
        1 => format!("{from} sends {to} {all}."),
        pairs => format!(
            "{all} pass between {}. The busiest is {from} to {to}, with {share}.",
            Count(pairs as u64, "pair")
        ),
    };
    Some(Finding { kind: FindingKind::Traffic, sentence, place: None })
}

fn when(summary: &Summary, place: &Place) -> String {
    match place.start - summary.start {
        0.0 => "at the start".to_owned(),
        seconds => format!("{} into the run", Seconds(seconds)),
    }
}

/// The variable whose peak stands out most from its mean. Those of resources have had their say.
fn variable(summary: &Summary) -> Option<Finding> {
    let changing = summary.variables.iter().filter(|row| row.min < row.max && !row.is_use);
    let mut highest: BTreeMap<&str, &Variable> = BTreeMap::new();
    for row in changing {
        let best = highest.entry(&row.variable).or_insert(row);
        if (row.max, row.mean) > (best.max, best.mean) {
            *best = row;
        }
    }
    let spike = |row: &Variable| (row.max - row.mean) / (row.max - row.min);
    let row = highest.into_values().max_by(|a, b| spike(a).total_cmp(&spike(b)))?;
    let sentence = format!(
        "`{}` peaks at {} on {}, {}. Its mean there is {}.",
        row.variable,
        Amount(row.max),
        row.container,
        when(summary, &row.place),
        Amount(row.mean),
    );
    Some(finding(FindingKind::Variable, sentence, &row.place))
}

fn events(summary: &Summary) -> Option<Finding> {
    let row = summary.events.first()?;
    let sentence = format!(
        "The event `{}` occurs {} on {}, {}.",
        row.event,
        if row.count == 1 {
            "once,".to_owned()
        } else {
            format!("{}, first", Count(row.count, "time"))
        },
        row.first.container,
        when(summary, &row.first),
    );
    Some(finding(FindingKind::Event, sentence, &row.first))
}
