//! The findings about threads: what holds them up, and whether they had cores.

use instr_trace::model::WaitKind;

use super::finding;
use crate::analysis::summary::*;
use crate::units::{Count, Percent, Seconds};

/// The share of the run from which lost time is worth a sentence.
const NOTABLE_LOSS: f64 = 0.1;
/// The share of the time that threads want a core from which they are short of cores.
const NOTABLE_SHORTAGE: f64 = 0.2;
/// From this many times the mean, a thread has too much of the work.
const UNEVEN: f64 = 1.3;
const MAX_CONTENTIONS: usize = 3;

/// A finding, and the seconds that threads lose to it.
type Scored = (f64, Finding);

/// The findings that matter more than the waits of MPI calls, and the others.
pub fn findings(summary: &Summary) -> (Vec<Finding>, Vec<Finding>) {
    let has_ranks = summary.containers.iter().any(|row| row.rank.is_some());
    let notable = || summary.contention.iter().filter(|row| is_notable(summary, row));
    // The main thread waits for the whole of most programs, so that only matters if no other does.
    let (of_main, of_workers): (Vec<_>, Vec<_>) = notable().partition(|row| row.is_main);
    let explain = |row: &&Contention| (row.seconds, contention(summary, row));
    let mut scored: Vec<Scored> = of_workers.iter().take(MAX_CONTENTIONS).map(explain).collect();
    scored.extend(idle_workers(summary, &of_workers));
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let is_telling =
        |row: &&&Contention| !has_ranks && (scored.is_empty() || row.kind == ContentionKind::Lock);
    // Its wait for code outside all states is often one for a thread that has no core.
    let weight = |row: &Contention| if row.held_by.is_some() { row.seconds } else { 0.0 };
    let of_main = of_main.iter().find(is_telling);
    scored.extend(of_main.map(|row| (weight(row), contention(summary, row))));
    if let Some(shortage) = shortage(summary) {
        let is_first = scored.first().is_none_or(|first| first.0 < shortage.0);
        scored.insert(usize::from(!is_first), shortage);
    }
    let in_mpi = summary.waits.iter().filter(|wait| wait.kind.0 < WaitKind::Thread);
    let in_mpi = in_mpi.map(|wait| wait.seconds).sum::<f64>();
    let leads = scored.first().is_some_and(|first| first.0 >= 0.5 * in_mpi);
    let findings = scored.into_iter().map(|(_, finding)| finding).collect();
    if leads { (findings, Vec::new()) } else { (Vec::new(), findings) }
}

fn is_notable(summary: &Summary, row: &Contention) -> bool {
    // Workers that wait for a thread outside all states are only known to be idle.
    let is_explained = row.kind != ContentionKind::Idle || row.held_by.is_some();
    is_explained && row.seconds >= NOTABLE_LOSS * summary.seconds
}

/// Whether a thread shuts others out during the state, so that spreading it saves nothing.
pub fn is_under_lock(summary: &Summary, state: Option<&State>) -> bool {
    use ContentionKind::{Exclusive, Lock};
    let mut locks = summary.contention.iter().filter(|row| matches!(row.kind, Lock | Exclusive));
    locks.any(|row| row.held_by.as_ref() == state && is_notable(summary, row))
}

/// Takes back the savings that the tables promise for states that threads wait or take turns in.
pub fn withdraw_savings(summary: &mut Summary) {
    let is_no_gain = |summary: &Summary, state: Option<&State>| {
        let rows = summary.contention.iter().filter(|row| row.state.as_ref() == state);
        let waiting: f64 = rows.map(|row| row.seconds).sum();
        let times = summary.states.iter().find(|row| Some(&row.state) == state);
        is_under_lock(summary, state) || times.is_some_and(|it| waiting > 0.5 * it.self_seconds)
    };
    if summary.contention.is_empty() {
        return;
    }
    let (mut imbalance, mut path) =
        (std::mem::take(&mut summary.imbalance), summary.critical_path.take());
    imbalance.iter_mut().for_each(|row| row.is_work &= !is_no_gain(summary, row.state.as_ref()));
    for row in path.iter_mut().flat_map(|path| &mut path.states) {
        if is_under_lock(summary, row.state.as_ref()) {
            row.imbalance_seconds = 0.0;
        }
    }
    (summary.imbalance, summary.critical_path) = (imbalance, path);
}

fn workers(summary: &Summary) -> impl Iterator<Item = &ContainerTimes> + Clone {
    summary.containers.iter().filter(|row| row.is_spawned)
}

fn name_of(state: Option<&State>) -> String {
    state.map_or("code outside all states".into(), |state| format!("`{}`", state.name))
}

fn contention(summary: &Summary, row: &Contention) -> Finding {
    let (seconds, cause, holder) =
        (Seconds(row.seconds), &row.cause, name_of(row.held_by.as_ref()));
    let is_waiter = |it: &&ContainerTimes| row.containers.contains(&it.container);
    let all: f64 = summary.containers.iter().filter(is_waiter).map(|it| it.seconds).sum();
    let (share, count) = (Percent(row.seconds, all), row.containers.len());
    let place = row.state.as_ref().map(|it| format!(" in `{}`", it.name)).unwrap_or_default();
    let who = match &row.containers[..] {
        [only] => format!("{only} waits {seconds}{place} ({share} of its time)"),
        _ => format!("{count} threads wait {seconds}{place} ({share} of their time)"),
    };
    // Workers that nothing wakes are in no group.
    let each = row.seconds / count as f64;
    let is_never_woken = |it: &&ContainerTimes| {
        it.idle_seconds > 0.8 * each
            && !summary.contention.iter().any(|group| group.containers.contains(&it.container))
    };
    let idle = count + workers(summary).filter(is_never_woken).count();
    let pool = Count(workers(summary).count().max(count) as u64, "worker thread");
    let idle =
        format!("{idle} of the {pool} are idle for {} each ({share} of their time)", Seconds(each));
    let (kind, sentence) = match row.kind {
        ContentionKind::Lock => (
            FindingKind::Lock,
            format!(
                "A lock is the bottleneck: {who} for a lock that is held during {holder}. More threads won't help. Try doing less while it is held, or splitting it into several locks."
            ),
        ),
        ContentionKind::Imbalance => (
            FindingKind::Imbalance,
            format!(
                "The work is unbalanced: {who} for the slowest thread to finish {holder}, as at a barrier. That is mostly {cause}. Try evening out {holder}, or cutting it into smaller pieces."
            ),
        ),
        ContentionKind::Exclusive => (
            FindingKind::Wait,
            format!(
                "{who} while {cause} runs {holder}, and then go on all at once, as readers do after the writer of a lock. Try shortening {holder}, or doing it before the others are shut out."
            ),
        ),
        ContentionKind::Idle if row.is_parallel => (
            FindingKind::Idle,
            format!(
                "{idle} while others run {holder}. Try making more tasks ready at once, or using fewer workers."
            ),
        ),
        ContentionKind::Idle => (
            FindingKind::Idle,
            format!(
                "{idle} while {cause} runs {holder}, which is a serial section. Try doing {holder} in parallel, or beside other work."
            ),
        ),
        ContentionKind::Join => (
            FindingKind::Wait,
            format!("{who} for {cause} to finish {holder}. {}", join_advice(summary, row, &holder)),
        ),
        ContentionKind::Handoff => (
            FindingKind::Wait,
            format!(
                "{who} for {cause}, which is busy with {holder}, in {}. Try making {holder} faster{}.",
                Count(row.waits, "wait"),
                if row.is_parallel { "" } else { ", or sharing it among more threads" },
            ),
        ),
    };
    finding(kind, sentence, &row.longest)
}

fn join_advice(summary: &Summary, row: &Contention, holder: &str) -> String {
    let busy = |it: &ContainerTimes| (it.seconds - it.wait_seconds.max(it.idle_seconds)).max(0.0);
    let cause = workers(summary).find(|it| it.container == row.cause);
    // Threads that come before or after the cause can't take its work.
    let overlaps = |it: &&ContainerTimes| {
        cause.is_some_and(|cause| {
            it.start < cause.start + cause.seconds && cause.start < it.start + it.seconds
        })
    };
    let count = workers(summary).filter(overlaps).count();
    let mean = workers(summary).filter(overlaps).map(busy).sum::<f64>() / count as f64;
    match cause.map(busy) {
        Some(most) if most > UNEVEN * mean => format!(
            "The work is unbalanced: it is busy for {}, {:.1} times the mean of the {count} threads. Try evening that out.",
            Seconds(most),
            most / mean
        ),
        _ => format!("Try making {holder} faster."),
    }
}

/// The idle time that `told` doesn't cover: mostly that of workers which are never woken.
fn idle_workers(summary: &Summary, told: &[&Contention]) -> Option<Scored> {
    let idle: f64 = workers(summary).map(|row| row.idle_seconds).sum();
    let told = told.iter().filter(|row| row.state.is_none());
    let rest = idle - told.map(|row| row.seconds).sum::<f64>();
    let all: f64 = workers(summary).map(|row| row.seconds).sum();
    let (count, share) = (workers(summary).count(), Percent(idle, all));
    let unused = workers(summary).filter(|row| row.idle_seconds > 0.5 * row.seconds).count();
    let threads = Count(count as u64, "worker thread");
    let mut sentence = match unused {
        _ if count == 1 => format!("The only worker thread is idle for {share} of its time."),
        0 => format!("The {threads} are idle for {share} of their time."),
        1 => format!(
            "1 of the {threads} is mostly idle. In all, they are idle for {share} of their time."
        ),
        _ => format!(
            "{unused} of the {threads} are mostly idle. In all, they are idle for {share} of their time."
        ),
    };
    let longest = summary.critical_path.as_ref().and_then(|path| path.states.first());
    let is_blocked = longest.is_some_and(|it| it.is_blocked);
    let longest =
        longest.map_or(summary.states.first().map(|it| &it.state), |it| it.state.as_ref());
    sentence += &match longest {
        Some(state) if is_blocked => format!(
            " The run mostly waits in `{}`, for I/O or a timer. Try giving it more to do at once, or using fewer workers.",
            state.name
        ),
        Some(state) => format!(
            " Try splitting `{}`, which sets the run's length, into more parallel tasks, or using fewer workers.",
            state.name
        ),
        None => " Try making more tasks ready at once, or using fewer workers.".into(),
    };
    let finding = Finding { kind: FindingKind::Idle, sentence, place: None };
    (rest > 0.0 && rest >= 2.0 * NOTABLE_LOSS * all.max(summary.seconds)).then_some((rest, finding))
}

pub fn shortage(summary: &Summary) -> Option<Scored> {
    let sum = |seconds: fn(&ContainerTimes) -> Option<f64>| {
        summary.containers.iter().filter_map(seconds).sum::<f64>()
    };
    let (ready, running) = (sum(|row| row.ready_seconds), sum(|row| row.running_seconds));
    let sentence = format!(
        "The run was short of cores: threads were ready to run but had none for {}, {} of the time that they wanted one. That makes states and waits look longer than they are. Try fewer threads, more cores, or a machine with less other work.",
        Seconds(ready),
        Percent(ready, ready + running),
    );
    let least = (NOTABLE_SHORTAGE * (ready + running)).max(NOTABLE_LOSS * summary.seconds);
    (ready > least).then_some((ready, Finding { kind: FindingKind::Cores, sentence, place: None }))
}
