//! The findings about a run that hung or died, or that hangs now.

use std::collections::{BTreeMap, BTreeSet};

use instr_trace::model::{Mismatch, Need, OmissionKind};

use super::finding;
use crate::analysis::stuck::Standstill;
use crate::analysis::summary::*;
use crate::units::{Count, Seconds};

/// How many calls of a cycle are named.
const MAX_NAMED: usize = 6;

pub(super) fn findings(run: &Standstill<'_>) -> Vec<Finding> {
    let causes = causes_of_hang(run);
    let is_proven = causes
        .iter()
        .any(|it| !matches!(it.kind, FindingKind::OutsideMpi | FindingKind::PossibleDeadlock));
    incomplete(run, is_proven).into_iter().chain(causes).collect()
}

/// What keeps the run from going on.
pub fn causes_of_hang(run: &Standstill<'_>) -> Vec<Finding> {
    let mismatch = run.stuck.iter().find_map(|row| mismatch(row, run));
    let finalized = early_finalize(run).filter(|_| mismatch.is_none());
    let deadlock = deadlock(run).or_else(|| no_sender_is_left(run)).or_else(|| crossed_locks(run));
    let outside = outside_mpi(run).filter(|_| run.has_hung());
    [mismatch, finalized, deadlock, outside].into_iter().flatten().collect()
}

fn place(row: &Stuck) -> Place {
    Place { container: row.container.clone(), start: row.since, end: row.since + row.seconds }
}

/// Unless a cause `is_proven`, a rank that has died looks like one that is stuck in its own code.
fn incomplete(run: &Standstill<'_>, is_proven: bool) -> Option<Finding> {
    let omission = run.omissions.iter().find(|it| it.kind.makes_incomplete())?;
    let (stuck, ranks) = (run.ranks - run.free_ranks.len(), Count(run.ranks as u64, "rank"));
    let or_died = if is_proven { "" } else { " or died" };
    let sentence = match omission.kind {
        _ if run.has_hung() && stuck == 0 => format!(
            "The run hung, and was cut short with {} in waits that never ended.",
            Count(run.deadlocked.len() as u64, "thread")
        ),
        _ if run.has_hung() => format!(
            "The run hung{or_died}, and was cut short with {stuck} of its {ranks} in calls that never returned."
        ),
        OmissionKind::CutShort => format!(
            "{} The figures cover only what it did until then. Try looking at the end of each row in `instr view`, to see where it stopped.",
            omission.sentence
        ),
        _ => {
            format!("The trace is incomplete, so its figures may be too low. {}", omission.sentence)
        }
    };
    let longest = run.stuck.iter().min_by(|a, b| a.since.total_cmp(&b.since));
    Some(Finding { kind: FindingKind::Incomplete, sentence, place: longest.map(place) })
}

/// As in "rank-1 waits in `MPI_Recv` for rank-0 to send a message with tag 8".
fn waiting(row: &Stuck, awaited: &Awaited) -> String {
    let peer = awaited.peer.as_ref().map_or("any rank", |peer| &peer.name);
    let message = awaited.tag.map(|tag| format!(" a message with tag {tag}")).unwrap_or_default();
    let what = match awaited.need {
        Need::Send => format!("{peer} to send{message}"),
        Need::Receive => format!("{peer} to receive{message}"),
        Need::Join | Need::Unknown => peer.into(),
        Need::Unlock if awaited.peer.is_none() => "a lock".into(),
        Need::Unlock => format!("a lock that {peer} probably holds"),
        Need::Exit => format!("{peer} to end"),
        Need::Wake => format!("a wake-up, probably from {peer}"),
    };
    let on = awaited.communicator.filter(|&number| number != 0);
    let on = on.map(|number| format!(" on {}", communicator_name(number))).unwrap_or_default();
    let at = row.source.as_ref().map(|source| format!(" at {source}")).unwrap_or_default();
    format!("{} waits in `{}`{at} for {what}{on}", row.container, row.state)
}

fn mismatch(row: &Stuck, run: &Standstill<'_>) -> Option<Finding> {
    let (awaited, mismatch) = row.awaited.iter().find_map(|it| Some((it, it.mismatch?)))?;
    let (peer, own) = (awaited.peer.as_ref()?, waiting(row, awaited));
    // A rank that was still running might yet have made the call that fits.
    let is_running = || match run.free_ranks.iter().find(|it| it.container == *peer) {
        Some(rank) => !rank.has_finalized,
        None => {
            let polls = |it: &Stuck| it.container == *peer && it.is_poll();
            run.is_live() && (!run.deadlocked.contains(&peer.id) || run.stuck.iter().any(polls))
        }
    };
    let verb = if awaited.need == Need::Send { "sent one" } else { "is receiving" };
    let (kind, sentence) = match mismatch {
        Mismatch::Tag(_) | Mismatch::Communicator(_) if is_running() => {
            return None;
        }
        Mismatch::Tag(tag) => (
            FindingKind::TagMismatch,
            format!(
                "Tag mismatch: {own}, but {peer} {verb} with tag {tag}. Try the same tag at both ends."
            ),
        ),
        Mismatch::Communicator(number) => (
            FindingKind::CommunicatorMismatch,
            format!(
                "Communicator mismatch: {own}, but {peer} {verb} on {}. Try the same communicator at both ends.",
                communicator_name(number)
            ),
        ),
        Mismatch::Operation(other) => (
            FindingKind::CollectiveMismatch,
            format!(
                "Collective mismatch: {own}, but {peer} called `{}` instead. Try calling the same collectives in the same order on all members.",
                other.name
            ),
        ),
        Mismatch::Root => (
            FindingKind::CollectiveMismatch,
            format!(
                "Collective mismatch: {own}, but {peer} gave that call another root. Try the same root on all members."
            ),
        ),
    };
    Some(finding(kind, sentence, &place(row)))
}

fn deadlock(run: &Standstill<'_>) -> Option<Finding> {
    let cycle = run.cycle.as_ref()?;
    let next = cycle.iter().cycle().skip(1);
    let links = cycle.iter().zip(next).take(MAX_NAMED).filter_map(|(row, next)| {
        Some(waiting(row, row.awaited.iter().find(|it| it.peer.as_ref() == Some(&next.container))?))
    });
    let links = links.collect::<Vec<_>>().join("; ");
    let rest = if cycle.len() > MAX_NAMED { "; and so on" } else { "" };
    let has_mismatch = cycle.iter().flat_map(|row| &row.awaited).any(|it| it.mismatch.is_some());
    let needs = || cycle.iter().flat_map(|row| &row.awaited).map(|it| it.need);
    if let Some(polling) = cycle.iter().find(|row| row.is_poll()) {
        return Some(possible_deadlock_of_polls(&format!("{links}{rest}"), polling));
    }
    let relocks = cycle.iter().find(|row| row.awaited.iter().any(|it| it.need == Need::Unlock));
    let release = relocks.map(|row| {
        format!("releasing the lock before waiting for another thread, unless {} holds it itself and takes it twice", row.container)
    });
    let advice = if has_mismatch {
        "fixing the mismatch first"
    } else if needs().all(|need| need == Need::Unlock) {
        "taking the locks in one order everywhere, and each only once"
    } else if let Some(release) = &release {
        release
    } else if needs().all(Need::is_of_thread) {
        "letting one of them send, notify or drop its sender before it waits"
    } else {
        "changing the order of the calls on one of them, or a non-blocking call"
    };
    let members =
        Count(cycle.len() as u64, if needs().all(Need::is_of_thread) { "thread" } else { "rank" });
    let sentence = format!("Deadlock in a cycle of {members}: {links}{rest}. Try {advice}.");
    Some(finding(FindingKind::Deadlock, sentence, &place(cycle[0])))
}

/// The ranks would be deadlocked if none of them polled.
fn possible_deadlock_of_polls(waits: &str, polling: &Stuck) -> Finding {
    let sentence = format!(
        "Possible deadlock: {waits}. But {} only polls, and may leave its loop. Try checking whether it does so without that message.",
        polling.container
    );
    finding(FindingKind::PossibleDeadlock, sentence, &place(polling))
}

/// Threads have long waited for different locks, while others could still run.
fn crossed_locks(run: &Standstill<'_>) -> Option<Finding> {
    let is_for_lock = |it: &Awaited| it.need == Need::Unlock && it.peer.is_none();
    let mut waits = (run.stuck.iter().filter(|row| run.is_long(row)))
        .filter_map(|row| Some((row, row.awaited.iter().find(|it| is_for_lock(it))?)));
    let first = waits.next()?;
    let second = waits.find(|other| other.1.tag != first.1.tag)?;
    let sentence = format!(
        "Possible deadlock: {}, and {}, each for its own and for {} or more. The trace doesn't show who holds a lock that was free when it was taken. Try checking whether each holds the other's.",
        waiting(first.0, first.1),
        waiting(second.0, second.1),
        Seconds(first.0.seconds.min(second.0.seconds))
    );
    Some(finding(FindingKind::PossibleDeadlock, sentence, &place(first.0)))
}

/// Every rank is stuck or has ended, and some wait for a message from any of them.
fn no_sender_is_left(run: &Standstill<'_>) -> Option<Finding> {
    let row = run.stuck.iter().find(|row| row.awaits_any_source())?;
    let awaited = row.awaited.iter().find(|it| it.peer.is_none())?;
    let is_blocked =
        |row: &Stuck| run.is_blocked(row) && row.awaited.iter().any(|it| it.need != Need::Unknown);
    let sentence = format!(
        "Deadlock: {}, but every other rank is waiting too, or has ended. Try checking that each receive has a send.",
        waiting(row, awaited)
    );
    (run.stuck.iter().all(is_blocked) && run.free_ranks.iter().all(|it| it.has_finalized)).then(
        || match run.stuck.iter().find(|it| it.is_poll()) {
            Some(polling) => possible_deadlock_of_polls(&waiting(row, awaited), polling),
            None => finding(FindingKind::Deadlock, sentence, &place(row)),
        },
    )
}

fn early_finalize(run: &Standstill<'_>) -> Option<Finding> {
    let ended = run.free_ranks.iter().filter(|it| it.has_finalized);
    let ended: BTreeSet<_> = ended.map(|it| it.container.id).collect();
    let hopeless = run.stuck.iter().filter(|row| run.deadlocked.contains(&row.container.id));
    let mut hopeless = hopeless.filter(|row| !(run.is_live() && row.is_poll()));
    let (row, awaited, peer) = hopeless.find_map(|row| {
        let mut named = row.awaited.iter().filter_map(|it| Some((row, it, it.peer.as_ref()?)));
        named.find(|(.., peer)| ended.contains(&peer.id))
    })?;
    let sentence = format!(
        "Missing call: {}, but {peer} has reached `MPI_Finalize`. Try checking why {peer} skips its part.",
        waiting(row, awaited)
    );
    Some(finding(FindingKind::EarlyFinalize, sentence, &place(row)))
}

/// The rank that most wait for, among those that are in no call themselves.
fn outside_mpi(run: &Standstill<'_>) -> Option<Finding> {
    let outside = run.free_ranks.iter().filter(|it| !it.has_finalized);
    let outside: BTreeSet<_> = outside.map(|it| it.container.id).collect();
    let mut waiters: BTreeMap<_, Vec<&Stuck>> = BTreeMap::new();
    for row in run.stuck {
        let any = outside.iter().copied().take(MAX_NAMED).filter(|_| row.awaits_any_source());
        let named = row.waits_for.iter().map(|peer| peer.id).filter(|id| outside.contains(id));
        for peer in BTreeSet::from_iter(named.chain(any)) {
            waiters.entry(peer).or_default().push(row);
        }
    }
    let others = match waiters.len() as u64 {
        0 | 1 => String::new(),
        all => format!(" Ranks also wait for {} outside MPI.", Count(all - 1, "other")),
    };
    let (id, rows) = waiters.into_iter().rev().max_by_key(|(_, rows)| rows.len())?;
    let rank = run.free_ranks.iter().find(|row| row.container.id == id)?;
    let who = match rows[..] {
        [only] => format!("{} waits for it in `{}`", only.container, only.state),
        _ => format!(
            "{} wait for it, {} in `{}`",
            Count(rows.len() as u64, "rank"),
            rows[0].container,
            rows[0].state
        ),
    };
    let start = rank.last_call.as_ref().map_or(run.span.0, |&(time, _)| time);
    let last =
        rank.last_call.as_ref().map_or(" It has made no MPI call.".into(), |(time, call)| {
            format!(
                " Its last MPI call was `{}`, {} before the end.",
                call.name,
                Seconds(run.span.1 - time)
            )
        });
    let mut mismatches = rows.iter().flat_map(|row| &row.awaited);
    let hint = mismatches.find_map(|it| match (it.mismatch?, it.tag?) {
        (Mismatch::Tag(tag), wanted) if it.peer.as_ref() == Some(&rank.container) => {
            Some(format!(" It has a message with tag {tag} pending, where {wanted} is needed."))
        }
        _ => None,
    });
    let last = last + &hint.unwrap_or_default();
    let state = rank.final_state.as_ref().map(|state| format!(", in `{}`", state.name));
    let sentence = format!(
        "{} is outside MPI{}, and {who}.{last}{others} Try finding out whether it died, ended early or is stuck in its own code.",
        rank.container,
        state.unwrap_or_default(),
    );
    Some(finding(
        FindingKind::OutsideMpi,
        sentence,
        &Place { container: rank.container.clone(), start, end: run.span.1 },
    ))
}
