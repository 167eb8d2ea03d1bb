//! The findings about a run that hung or died.

use std::collections::{BTreeMap, BTreeSet};

use instr_trace::model::{Mismatch, Need, OmissionKind};

use super::finding;
use crate::analysis::stuck::find_cycle;
use crate::analysis::summary::*;
use crate::units::{Count, Seconds};

/// A run has hung if a call was stuck for this long, or for half of the run.
const HANG_SECONDS: f64 = 1.0;
/// How many calls of a cycle are named.
const MAX_NAMED: usize = 6;

/// Whether the run could not go on, rather than being stopped in the middle of its work.
pub fn has_hung(summary: &Summary) -> bool {
    let is_long = |row: &Stuck| row.seconds >= HANG_SECONDS.min(summary.seconds / 2.0);
    let is_over = summary.omissions.iter().any(|it| it.kind <= OmissionKind::UnfinishedCalls);
    is_over && summary.stuck.iter().any(is_long) || find_cycle(&summary.stuck).is_some()
}

pub fn findings(summary: &Summary) -> Vec<Finding> {
    let mismatch = summary.stuck.iter().find_map(|row| mismatch(row, summary));
    let finalized = early_finalize(summary).filter(|_| mismatch.is_none());
    let deadlock = deadlock(summary).or_else(|| no_sender_is_left(summary));
    let proofs: Vec<_> = [mismatch, finalized, deadlock].into_iter().flatten().collect();
    let outside = outside_mpi(summary).filter(|_| has_hung(summary));
    incomplete(summary, !proofs.is_empty()).into_iter().chain(proofs).chain(outside).collect()
}

/// The ranks that are in no call that is stuck.
fn free_ranks(summary: &Summary) -> impl Iterator<Item = &ContainerTimes> {
    let stuck: BTreeSet<_> = summary.stuck.iter().map(|row| row.container.id).collect();
    summary
        .containers
        .iter()
        .filter(move |it| it.rank.is_some() && !stuck.contains(&it.container.id))
}

fn place(row: &Stuck) -> Place {
    Place { container: row.container.clone(), start: row.since, end: row.since + row.seconds }
}

/// Unless a cause `is_proven`, a rank that has died looks like one that is stuck in its own code.
fn incomplete(summary: &Summary, is_proven: bool) -> Option<Finding> {
    let omission = summary.omissions.iter().find(|it| it.kind.makes_incomplete())?;
    let stuck: BTreeSet<_> = summary.stuck.iter().map(|row| row.container.id).collect();
    let ranks =
        Count(summary.containers.iter().filter(|row| row.rank.is_some()).count() as u64, "rank");
    let (stuck, or_died) = (stuck.len(), if is_proven { "" } else { " or died" });
    let sentence = match omission.kind {
        _ if has_hung(summary) => format!(
            "The run hung{or_died}, and was cut short with {stuck} of its {ranks} in calls that never returned."
        ),
        OmissionKind::CutShort => format!(
            "{} The figures cover only what it did until then. Try the end of each row in `instr view`, to see where it stopped.",
            omission.sentence
        ),
        _ => {
            format!("The trace is incomplete, so its figures may be too low. {}", omission.sentence)
        }
    };
    let longest = summary.stuck.iter().min_by(|a, b| a.since.total_cmp(&b.since));
    Some(Finding { kind: FindingKind::Incomplete, sentence, place: longest.map(place) })
}

/// As in "rank-1 waits in `MPI_Recv` for rank-0 to send (tag 8)".
fn waiting(row: &Stuck, awaited: &Awaited) -> String {
    let peer = awaited.peer.as_ref().map_or("any rank", |peer| &peer.name);
    let verb = match awaited.need {
        Need::Send => " to send",
        Need::Receive => " to receive",
        Need::Join | Need::Unknown => "",
    };
    let tag = awaited.tag.map(|tag| format!(" a message with tag {tag}")).unwrap_or_default();
    let on = awaited.communicator.filter(|&number| number != 0);
    let on = on.map(|number| format!(" on {}", communicator_name(number))).unwrap_or_default();
    format!("{} waits in `{}` for {peer}{verb}{tag}{on}", row.container, row.state)
}

fn mismatch(row: &Stuck, summary: &Summary) -> Option<Finding> {
    let (awaited, mismatch) = row.awaited.iter().find_map(|it| Some((it, it.mismatch?)))?;
    let (peer, own) = (awaited.peer.as_ref()?, waiting(row, awaited));
    // A rank that was still running might yet have made the call that fits.
    let is_running = || free_ranks(summary).any(|it| it.container == *peer && !it.has_finalized);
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

fn deadlock(summary: &Summary) -> Option<Finding> {
    let cycle = find_cycle(&summary.stuck)?;
    let next = cycle.iter().cycle().skip(1);
    let links = cycle.iter().zip(next).take(MAX_NAMED).filter_map(|(row, next)| {
        Some(waiting(row, row.awaited.iter().find(|it| it.peer.as_ref() == Some(&next.container))?))
    });
    let links = links.collect::<Vec<_>>().join("; ");
    let rest = if cycle.len() > MAX_NAMED { "; and so on" } else { "" };
    let has_mismatch = cycle.iter().flat_map(|row| &row.awaited).any(|it| it.mismatch.is_some());
    let advice = match has_mismatch {
        true => "fixing the mismatch first",
        false => "changing the order of the calls on one of them, or a non-blocking call",
    };
    let ranks = Count(cycle.len() as u64, "rank");
    let sentence = format!("Deadlock in a cycle of {ranks}: {links}{rest}. Try {advice}.");
    Some(finding(FindingKind::Deadlock, sentence, &place(cycle[0])))
}

/// Every rank is stuck or has ended, and some wait for a message from any of them.
fn no_sender_is_left(summary: &Summary) -> Option<Finding> {
    let row = summary.stuck.iter().find(|row| row.awaits_any_source())?;
    let awaited = row.awaited.iter().find(|it| it.peer.is_none())?;
    let is_blocked = |row: &Stuck| row.awaited.iter().any(|it| it.need != Need::Unknown);
    let sentence = format!(
        "Deadlock: {}, but every other rank is waiting too, or has ended. Try checking that each receive has a send.",
        waiting(row, awaited)
    );
    (summary.stuck.iter().all(is_blocked) && free_ranks(summary).all(|it| it.has_finalized))
        .then(|| finding(FindingKind::Deadlock, sentence, &place(row)))
}

fn early_finalize(summary: &Summary) -> Option<Finding> {
    let ended = free_ranks(summary).filter(|it| it.has_finalized);
    let ended: BTreeSet<_> = ended.map(|it| it.container.id).collect();
    let (row, awaited, peer) = summary.stuck.iter().find_map(|row| {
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
fn outside_mpi(summary: &Summary) -> Option<Finding> {
    let outside = free_ranks(summary).filter(|it| !it.has_finalized);
    let outside: BTreeSet<_> = outside.map(|it| it.container.id).collect();
    let mut waiters: BTreeMap<_, Vec<&Stuck>> = BTreeMap::new();
    for row in &summary.stuck {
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
    let rank = summary.containers.iter().find(|row| row.container.id == id)?;
    let who = match rows[..] {
        [only] => format!("{} waits for it in `{}`", only.container, only.state),
        _ => format!(
            "{} wait for it, {} in `{}`",
            Count(rows.len() as u64, "rank"),
            rows[0].container,
            rows[0].state
        ),
    };
    let start = rank.last_call.as_ref().map_or(summary.start, |&(time, _)| time);
    let last =
        rank.last_call.as_ref().map_or(" It has made no MPI call.".into(), |(time, call)| {
            format!(
                " Its last MPI call was `{}`, {} before the end.",
                call.name,
                Seconds(summary.end - time)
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
        &Place { container: rank.container.clone(), start, end: summary.end },
    ))
}
