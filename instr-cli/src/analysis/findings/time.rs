//! The findings about where the time goes.

use std::collections::{BTreeMap, BTreeSet};

use instr_trace::model::WaitKind;
use rustc_hash::FxHashMap;

use super::finding;
use super::threads::{is_under_lock, shortage};
use crate::analysis::summary::*;
use crate::units::{Bytes, Count, Percent, Seconds};

/// The share of the time from which waiting is worth a sentence.
const NOTABLE_WAIT: f64 = 0.01;
/// The share of the run from which an imbalance is.
const NOTABLE_IMBALANCE: f64 = 0.05;
/// The share of the time from which communication is, besides its waits.
const NOTABLE_TRANSFER: f64 = 0.2;
/// The share of the time from which idleness is.
const NOTABLE_IDLENESS: f64 = 0.1;

/// The most declared waits that a sentence names.
const MAX_NAMES: usize = 3;

/// Any network moves more bytes in a second.
const LEAST_BANDWIDTH: f64 = 10e6;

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

fn advice(kind: WaitKind) -> &'static str {
    match kind {
        WaitKind::LateSender => "sending earlier, or doing other work before the receive",
        WaitKind::LateReceiver => {
            "posting the receive earlier, or doing other work during the send"
        }
        WaitKind::WaitAtBarrier => "evening out the work before the barrier, or removing it",
        WaitKind::WaitAtNxn => "evening out the work before the collective",
        WaitKind::LateBroadcast => "taking work off the root before it broadcasts",
        WaitKind::EarlyReduce => "evening out the work before the reduction",
        WaitKind::EarlyScan => "taking work off the lower ranks before the scan",
        WaitKind::Thread | WaitKind::Task => "shortening the work that is waited for",
    }
}

/// What those who wait are called, and all their time.
fn members(summary: &Summary) -> (&'static str, f64) {
    let has_ranks = summary.containers.iter().any(|row| row.rank.is_some());
    let members = summary.containers.iter().filter(|row| row.rank.is_some() == has_ranks);
    let others = if summary.contention.is_empty() { "container" } else { "thread" };
    (if has_ranks { "rank" } else { others }, members.map(|row| row.seconds).sum())
}

/// The sum of some waits, in which the threads of a rank that wait at once count as one.
fn without_overlap(waiters: &[(&Container, f64)], kind: WaitKind, summary: &Summary) -> f64 {
    let limit = |rank: &ContainerTimes| match kind {
        WaitKind::Thread | WaitKind::Task => rank.seconds,
        _ => rank.communication_seconds,
    };
    let ranks = summary.containers.iter().filter(|row| row.rank.is_some());
    let limits: BTreeMap<_, _> = ranks.map(|it| (it.container.id, limit(it))).collect();
    waiters
        .iter()
        .map(|(it, seconds)| limits.get(&it.id).map_or(*seconds, |it| it.min(*seconds)))
        .sum()
}

/// The names that the program has given the waits for `cause`, and whether no wait has another.
fn declared_names(waits: &[&Wait], cause: &Container) -> Option<(String, bool)> {
    let for_cause = waits.iter().filter(|wait| wait.cause == *cause);
    let names: BTreeSet<_> = for_cause.flat_map(|wait| &wait.names).collect();
    let mut shown: Vec<_> = names.iter().take(MAX_NAMES).map(|it| format!("`{it}`")).collect();
    shown.extend((names.len() > MAX_NAMES).then(|| "others".into()));
    let is_all = waits.iter().flat_map(|wait| &wait.names).all(|name| names.contains(name));
    (!names.is_empty()).then(|| (shown.join(", "), is_all))
}

/// A finding for each of the two kinds that cost most.
pub fn waits(summary: &Summary) -> Vec<Finding> {
    let (noun, all_time) = members(summary);
    let mut kinds: BTreeMap<WaitName, (f64, Vec<&Wait>)> = BTreeMap::new();
    for wait in summary.waits.iter().filter(|wait| wait.kind.0 != WaitKind::Thread) {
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
            _ => format!("other {noun}s"),
        };
        let kind = waits[0].kind;
        let share = Percent(without_overlap(&waiters, kind.0, summary), all_time);
        let advice = advice(kind.0);
        let ((waiter, waited), (cause, caused)) = (waiters[0], causes[0]);
        let (what, place) = match declared_names(&waits, cause) {
            None => (format!(" {} ({kind})", kind.awaited()), String::new()),
            Some((names, true)) => (format!(" in {names}"), String::new()),
            // Where the waits for the others have further names, these go with the main cause.
            Some((names, false)) => (String::new(), format!(", in {names}")),
        };
        let mut sentence =
            format!("{who} for {whom}{what}, which is {share} of the {noun}s' time.");
        if causes.len() > 1 {
            sentence +=
                &format!(" {cause} is waited for most ({}){place}.", Percent(caused, seconds));
        }
        if waiters.len() > 1 && waited > 0.6 * seconds {
            sentence += &format!(" {waiter} does {} of the waiting.", Percent(waited, seconds));
        }
        let shown = waits.iter().find(|wait| wait.cause == *cause).unwrap_or(&waits[0]);
        finding(FindingKind::Wait, format!("{sentence} Try {advice}."), &shown.longest)
    };
    kinds.into_iter().take(2).map(sentence).collect()
}

pub fn root_cause(summary: &Summary) -> Option<Finding> {
    let mut by_state = FxHashMap::<_, f64>::default();
    for delay in &summary.delays {
        *by_state.entry(&delay.state).or_default() += delay.seconds;
    }
    // The rows are sorted, so this is the first of the state that causes most.
    let row =
        summary.delays.iter().min_by(|a, b| by_state[&b.state].total_cmp(&by_state[&a.state]))?;
    let (noun, all_time) = members(summary);
    let waiting: f64 = summary.delays.iter().map(|delay| delay.seconds).sum();
    // The table of root causes also has those of tasks, whose waits overlap their threads'.
    let all = if summary.tasks.is_empty() { "all".into() } else { format!("the {noun}s' waiting") };
    let chained = match row.seconds - row.direct_seconds {
        seconds if seconds < 0.1 * row.seconds => String::new(),
        seconds => format!(
            " {} of that is passed on by {noun}s that wait themselves.",
            Percent(seconds, row.seconds)
        ),
    };
    let advice = match row.is_work {
        true if is_under_lock(summary, row.state.as_ref()) => "making that work faster".into(),
        true => format!("making that work faster, or moving some of it to other {noun}s"),
        false => "fewer such calls, less data in them, or a core for each rank".into(),
    };
    // Where no container stands out, the state is the cause.
    let alike: Vec<_> = summary.delays.iter().filter(|it| it.state == row.state).collect();
    let together: f64 = alike.iter().map(|it| it.seconds).sum();
    if row.seconds <= 0.5 * together && waiting >= NOTABLE_WAIT * all_time {
        let sentence = format!(
            "The main root cause is the time that {} spend {}: it causes {} of waiting, {} of {all}. Try {}.",
            Count(alike.len() as u64, noun),
            within(row.state.as_ref()),
            Seconds(together),
            Percent(together, waiting),
            if row.is_work && !is_under_lock(summary, row.state.as_ref()) {
                "making that work faster, or doing more of it at the same time"
            } else {
                &advice
            },
        );
        return Some(finding(FindingKind::Delay, sentence, &row.place));
    }
    let sentence = format!(
        "The main root cause is the time that {} spends {}: it causes {} of waiting, {} of {all}.{chained} Try {advice}.",
        row.container,
        within(row.state.as_ref()),
        Seconds(row.seconds),
        Percent(row.seconds, waiting),
    );
    (waiting >= NOTABLE_WAIT * all_time).then(|| finding(FindingKind::Delay, sentence, &row.place))
}

/// Of containers inside each other, such as a thread and its workers, the innermost count.
pub fn idle(summary: &Summary) -> Option<Finding> {
    let most = |a: &&ContainerTimes, b: &&ContainerTimes| {
        a.level.cmp(&b.level).then(a.idle_seconds.total_cmp(&b.idle_seconds))
    };
    let is_idle = |row: &&ContainerTimes| row.idle_seconds > 0.0 && !row.is_spawned;
    let idlest = summary.containers.iter().filter(is_idle).max_by(most)?;
    let peers: Vec<_> = summary
        .containers
        .iter()
        .filter(|row| row.container_type == idlest.container_type)
        .collect();
    let idle: f64 = peers.iter().map(|row| row.idle_seconds).sum();
    let all: f64 = peers.iter().map(|row| row.seconds).sum();
    let (name, share) = (&idlest.container, Percent(idlest.idle_seconds, idlest.seconds));
    let sentence = match peers.len() {
        1 => format!("{name} is idle for {share} of its time."),
        count => format!(
            "The {count} containers of type `{}` are idle for {} of their time, and {name} for {share} of its own.",
            idlest.container_type,
            Percent(idle, all),
        ),
    };
    let sentence = sentence + " Try making more tasks ready at once, or using fewer workers.";
    (idle >= NOTABLE_IDLENESS * all).then_some(Finding {
        kind: FindingKind::Idle,
        sentence,
        place: None,
    })
}

pub fn imbalance(summary: &Summary) -> Option<Finding> {
    // A state that one container has to itself is a role, such as a master's, and no imbalance.
    let is_shared = |row: &&Imbalance| row.is_work && (row.present > 1 || row.state.is_none());
    // Work off the critical path costs nothing.
    let is_on_path = |row: &&Imbalance| {
        summary.critical_path.as_ref().is_none_or(|path| {
            let mut there = path.containers.iter().filter(|it| it.container == row.container);
            there.any(|it| it.seconds >= NOTABLE_IMBALANCE * path.seconds)
        })
    };
    let row = summary.imbalance.iter().filter(is_shared).find(is_on_path)?;
    let among = match row.among.as_str() {
        RANKS => Count(row.members as u64, "rank").to_string(),
        other => format!("{} of type `{other}`", Count(row.members as u64, "container")),
    };
    let absent = match row.members - row.present {
        0 => String::new(),
        1 => " (one of them spends none)".into(),
        absent => format!(" ({absent} of them spend none)"),
    };
    let sentence = format!(
        "{} spends {} {}, {:.2} times the mean of the {among}{absent}. Try spreading that work evenly, which would take {} off it.",
        row.container,
        Seconds(row.max_seconds),
        within(row.state.as_ref()),
        row.max_seconds / row.mean_seconds,
        Seconds(row.excess()),
    );
    (row.excess() >= NOTABLE_IMBALANCE * summary.seconds)
        .then(|| finding(FindingKind::Imbalance, sentence, &row.place))
}

pub fn communication(summary: &Summary) -> Option<Finding> {
    let ranks = || summary.containers.iter().filter(|row| row.rank.is_some());
    let all: f64 = ranks().map(|row| row.seconds).sum();
    let in_calls: f64 = ranks().map(|row| row.communication_seconds).sum();
    let waiting: f64 = ranks().map(|row| row.wait_seconds.min(row.communication_seconds)).sum();
    let setup: f64 =
        summary.states.iter().filter(|row| row.is_setup).map(|row| row.self_seconds).sum();
    let transfer = in_calls - waiting - setup;
    let [in_calls, waiting, transferring] =
        [in_calls, waiting, transfer].map(|it| Percent(it, all));
    let setup = (setup >= NOTABLE_WAIT * all)
        .then(|| format!(", {} starting and ending MPI", Percent(setup, all)));
    let bytes = summary.traffic.iter().filter_map(|row| row.bytes).reduce(u64::saturating_add);
    let advice = match bytes.filter(|&bytes| (bytes as f64) < LEAST_BANDWIDTH * transfer) {
        Some(bytes) => format!(
            "They move only {}, so that time is latency, a lack of cores, or waiting that the trace doesn't show. Try fewer messages, and a core for each rank.",
            Bytes(bytes)
        ),
        None => "Try sending fewer or smaller messages, or overlapping them with work.".into(),
    };
    let sentence = format!(
        "Ranks spend {in_calls} of their time in MPI: {waiting} waiting for others{}, and {transferring} in the communication itself. {advice}",
        setup.unwrap_or_default()
    );
    let finding = Finding { kind: FindingKind::Communication, sentence, place: None };
    (transfer > NOTABLE_TRANSFER * all).then_some(finding)
}

pub fn critical_path(summary: &Summary) -> Option<Finding> {
    let path = summary.critical_path.as_ref()?;
    let (state, container) = (path.states.first()?, path.containers.first()?);
    let mut sentence = format!(
        "The critical path, the chain of work that sets the run's length, spends {} of its {} {}, and {} on {}.",
        Percent(state.seconds, path.seconds),
        Seconds(path.seconds),
        within(state.state.as_ref()),
        Percent(container.seconds, path.seconds),
        container.container,
    );
    // A call that communicates is long where others have made it so.
    let is_uneven =
        |row: &&PathState| row.is_work && row.imbalance_seconds >= NOTABLE_IMBALANCE * path.seconds;
    let communicates = |row: &ContainerTimes| row.rank.is_some() || row.communication_seconds > 0.0;
    let uneven = path.states.iter().filter(is_uneven);
    sentence += &match uneven.min_by(|a, b| b.imbalance_seconds.total_cmp(&a.imbalance_seconds)) {
        Some(uneven) if uneven.state != state.state => format!(
            " It spends {} {}. Try spreading that evenly, which could save up to {}.",
            Percent(uneven.seconds, path.seconds),
            within(uneven.state.as_ref()),
            Seconds(uneven.imbalance_seconds),
        ),
        Some(uneven) => format!(
            " Try spreading the time {} evenly, which could save up to {}.",
            within(uneven.state.as_ref()),
            Seconds(uneven.imbalance_seconds),
        ),
        None if state.is_blocked => " That hardly runs: it waits for I/O or a timer, so faster code would gain little. Try overlapping it with other work. If a server waits there for requests, look at the slowest calls instead.".into(),
        None if state.state.is_none() && !summary.containers.iter().any(communicates) => {
            " That is idle time, or code that has no annotation. Try annotating more.".into()
        }
        None => " Try shortening that first, as work off the path gains nothing.".into(),
    };
    let there = path.stretches.iter().filter(|stretch| stretch.container == container.container);
    let place = there.min_by(|a, b| (b.end - b.start).total_cmp(&(a.end - a.start))).cloned();
    Some(Finding { kind: FindingKind::CriticalPath, sentence, place })
}

pub fn hottest_state(summary: &Summary) -> Option<Finding> {
    // A function's wait for another thread is that thread's time.
    let own =
        |row: &StateTimes| row.self_seconds - if row.is_work { row.wait_seconds } else { 0.0 };
    let row = summary.states.iter().min_by(|a, b| own(b).total_cmp(&own(a)))?;
    let row = Some(row).filter(|row| row.self_seconds > 0.0)?;
    let besides = if summary.states[0].state == row.state { "" } else { ", waits aside" };
    let running = row.running_seconds.filter(|&running| running < 0.5 * row.self_seconds);
    // A state that had no core would still gain from faster code.
    let running = running.filter(|_| shortage(summary).is_none());
    let advice = match (running, row.wait_seconds) {
        (Some(running), _) if row.is_work => format!(
            "It only runs for {} of that, so faster code would gain little. Try finding what it is blocked on.",
            Seconds(running)
        ),
        _ if row.is_work => "Try making it faster, or calling it less often.".into(),
        _ if row.is_setup => "Try a longer run, or leave it out with `--from` and `--to`.".into(),
        (_, 0.0) => "Try `instr view` to see when that happens.".into(),
        (_, seconds) => format!(
            "{} of that is waiting, so try the root causes first.",
            Percent(seconds, row.self_seconds)
        ),
    };
    let sentence = format!(
        "`{}` has the most self time{besides}: {} in {}, {} of the time in states. {advice}",
        row.state.name,
        Seconds(row.self_seconds),
        Count(row.calls, "call"),
        Percent(row.share, 1.0),
    );
    Some(finding(FindingKind::State, sentence, &row.longest))
}
