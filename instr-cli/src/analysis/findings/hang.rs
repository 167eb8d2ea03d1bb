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
    let causes = [mismatch, deadlock(summary), outside_mpi(summary)];
    incomplete(summary).into_iter().chain(causes.into_iter().flatten()).collect()
}

fn place(row: &Stuck) -> Place {
    Place { container: row.container.clone(), start: row.since, end: row.since + row.seconds }
}

fn incomplete(summary: &Summary) -> Option<Finding> {
    let omission = summary.omissions.iter().find(|it| it.kind.makes_incomplete())?;
    let stuck: BTreeSet<_> = summary.stuck.iter().map(|row| row.container.id).collect();
    let ranks =
        Count(summary.containers.iter().filter(|row| row.rank.is_some()).count() as u64, "rank");
    let (seconds, stuck) = (Seconds(summary.seconds), stuck.len());
    let sentence = match omission.kind {
        _ if has_hung(summary) => format!(
            "The run hung, and was cut short after {seconds}, with {stuck} of its {ranks} in calls that never returned."
        ),
        OmissionKind::CutShort => format!(
            "{} The figures cover only its first {seconds}. Try the end of each row in `instr view`, to see where it stopped.",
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
    let is_stuck = summary.stuck.iter().any(|other| other.container == *peer);
    let verb = if awaited.need == Need::Send { "sent one" } else { "is receiving" };
    let (kind, sentence) = match mismatch {
        Mismatch::Tag(_) | Mismatch::Communicator(_) if !is_stuck && !has_hung(summary) => {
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

/// The rank that most wait for, among those that are in no call themselves.
fn outside_mpi(summary: &Summary) -> Option<Finding> {
    let stuck: BTreeSet<_> = summary.stuck.iter().map(|row| row.container.id).collect();
    let mut waiters: BTreeMap<_, Vec<&Stuck>> = BTreeMap::new();
    for row in &summary.stuck {
        let free = row.waits_for.iter().filter(|peer| !stuck.contains(&peer.id));
        free.for_each(|peer| waiters.entry(peer.id).or_default().push(row));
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
