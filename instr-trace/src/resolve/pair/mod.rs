//! Pairs the ends of messages and links: in each channel, the n-th start with the n-th end.

mod channel;
mod collectives;
mod concurrent;
mod earlier;
mod identified;
mod last_arrival;
mod probes;
mod wildcards;

use std::collections::hash_map::Entry;
use std::io;

use rustc_hash::FxHashMap;

use super::groups::Groups;
use super::post::Posted;
use super::step::{Mark, Step, StepId, StepKind, Steps};
use crate::model::{BLOCKING_BYTES, Catalog, TypeId};
use crate::report::{Affected, Findings, ProblemKind};
use channel::Channel;
pub(super) use collectives::PendingCollectives;
use concurrent::ConcurrentReceives;

#[derive(PartialEq, Eq, Hash)]
enum Route {
    Message(Channel),
    Link { kind: TypeId, key: i64 },
}

/// The ends that wait for their other end, linked through the table. All have one kind.
struct Queue {
    kind: StepKind,
    first: StepId,
    last: StepId,
}

/// What found no partner.
#[derive(Default)]
pub(super) struct Unmatched {
    /// The first end of a message in each channel that has any left.
    pub ends: Vec<Step>,
    pub collectives: PendingCollectives,
}

pub(super) fn pair(
    steps: &mut Steps,
    posted: &mut Posted,
    catalog: &Catalog,
    groups: &Groups,
    findings: &mut Findings,
) -> io::Result<Unmatched> {
    let mut ends = Vec::new();
    if !posted.earlier.counts.is_empty() {
        ends = earlier::void_orphans(steps, posted, catalog)?;
        // Without the receiver's count, a message would only seem to be unreceived.
        if findings.iter().any(|(kind, ..)| kind == ProblemKind::ForgottenItems) {
            ends.clear();
        }
    }
    wildcards::settle(steps, &posted.unsettled, findings)?;
    let mut queues: FxHashMap<Route, Queue> = FxHashMap::default();
    let mut collectives = PendingCollectives::default();
    let mut concurrent = ConcurrentReceives::default();
    let mut numbers = steps.next_number..;
    if posted.has_message_ids {
        identified::pair(steps, &mut numbers, findings)?;
    }
    for id in steps.ids() {
        let Some(id) = in_turn(id, steps)? else { continue };
        let mut own = (id, steps.get(id)?);
        let step = &own.1;
        let route = match step.kind {
            _ if step.is(Mark::Identified) || step.is(Mark::Exported) || step.is_paired() => {
                continue;
            }
            StepKind::Receive if step.is_wildcard() => {
                report_half(step, catalog, findings);
                continue;
            }
            StepKind::Send | StepKind::Receive => Route::Message(Channel::of(step)),
            StepKind::LinkStart | StepKind::LinkEnd => {
                Route::Link { kind: link_type(step, catalog), key: step.tag }
            }
            StepKind::Collective if !step.is(Mark::Inner) => {
                collectives.arrive(id, steps, catalog, groups, &mut numbers, findings)?;
                continue;
            }
            StepKind::Collective | StepKind::Local | StepKind::Void => continue,
        };
        match queues.entry(route) {
            Entry::Vacant(vacant) => {
                _ = vacant.insert(Queue { kind: step.kind, first: id, last: id })
            }
            Entry::Occupied(mut queue) if queue.get().kind == step.kind => {
                let last = std::mem::replace(&mut queue.get_mut().last, id);
                steps.link(last, id)?;
            }
            Entry::Occupied(mut queue) => {
                let other_id = queue.get().first;
                let mut other = (other_id, steps.get(other_id)?);
                match other.1.next.filter(|_| other_id != queue.get().last) {
                    Some(next) => queue.get_mut().first = next,
                    None => _ = queue.remove(),
                }
                let [start, end] = match step.kind {
                    StepKind::Receive | StepKind::LinkEnd => [&mut other, &mut own],
                    _ => [&mut own, &mut other],
                };
                let mut number = numbers.next().unwrap_or_default();
                while end.1.kind == StepKind::Receive
                    && let Some([earlier, mut competing]) =
                        concurrent.find(&start.1, &end.1, steps)?
                {
                    join([start, &mut competing], number, steps, findings)?;
                    (*start, number) = (earlier, earlier.1.number);
                }
                if end.1.is(Mark::Contested) {
                    concurrent.add(end.0, &end.1);
                }
                join([start, end], number, steps, findings)?;
            }
        }
    }
    steps.next_number = numbers.start;

    let mut queues: Vec<Queue> = queues.into_values().collect();
    queues.sort_by_key(|queue| queue.first);
    for queue in queues {
        if matches!(queue.kind, StepKind::Send | StepKind::Receive) {
            ends.push(steps.get(queue.first)?);
        }
        let mut next = Some(queue.first);
        while let Some(id) = next {
            let step = steps.get(id)?;
            report_half(&step, catalog, findings);
            next = step.next.filter(|_| id != queue.last);
        }
    }
    collectives.report_incomplete(steps, catalog, groups, findings)?;
    if posted.has_probes {
        probes::find_awaited_sends(steps, catalog)?;
    }
    Ok(Unmatched { ends, collectives })
}

/// The step whose turn it is to be paired at `id`. A matched receive has its probe's turn.
#[inline]
fn in_turn(id: StepId, steps: &mut Steps) -> io::Result<Option<StepId>> {
    let step = steps.get(id)?;
    Ok(match step.is(Mark::Probed) {
        true => step.completed.filter(|_| step.kind == StepKind::Local),
        false => Some(id),
    })
}

fn link_type(step: &Step, catalog: &Catalog) -> TypeId {
    catalog.values[step.detail.link().unwrap_or_default()].owner
}

fn join(
    ends: [&mut (StepId, Step); 2],
    number: u64,
    steps: &mut Steps,
    findings: &mut Findings,
) -> io::Result<()> {
    let [&mut (start_id, ref mut start), &mut (end_id, ref mut end)] = ends;
    if start.kind == StepKind::LinkStart && end.began < start.began {
        findings.add(ProblemKind::BackwardLink, end.site, || {
            let (ends, starts) = (end.began.seconds(), start.began.seconds());
            format!("the link with key {} ends at {ends}, and starts at {starts}", start.tag as u64)
        });
    }
    let bytes = start.bytes.unwrap_or_default();
    let was_buffered = start.is(Mark::Completed) && start.ended < end.began;
    if was_buffered
        && bytes >= BLOCKING_BYTES
        && !start.is(Mark::Buffered)
        && !start.is(Mark::Inner)
    {
        start.mark(Mark::Buffered, true);
        findings.add(ProblemKind::BufferedSend, start.site, || {
            format!("a send of {bytes} bytes ended before its receive began, so it replays as a buffered one")
        });
    }
    // A larger send waits in any case.
    let is_synchronous = start.is(Mark::Synchronous)
        && bytes < BLOCKING_BYTES
        && !was_buffered
        && start.rank != end.rank;
    start.mark(Mark::Freed, end.is(Mark::Freed));
    (end.bytes, end.detail) = (start.bytes, start.detail);
    for (id, step, partner) in [(start_id, start, end_id), (end_id, end, start_id)] {
        (step.partner, step.number) = (Some(partner), number);
        step.mark(Mark::Matched, true);
        step.mark(Mark::Synchronous, is_synchronous);
        steps.set(id, *step)?;
    }
    Ok(())
}

fn report_half(step: &Step, catalog: &Catalog, findings: &mut Findings) {
    let kind = match step.kind {
        _ if step.is(Mark::Inner) => return,
        StepKind::Send => ProblemKind::UnreceivedSend,
        StepKind::Receive => ProblemKind::UnsentReceive,
        _ => ProblemKind::HalfLink,
    };
    let affected = match kind == ProblemKind::HalfLink || step.is(Mark::AnySource) {
        true => Affected::Anyone,
        false => Affected::Ranks(std::slice::from_ref(&step.peer)),
    };
    // Where records are missing, nobody knows what never happened.
    let [never_received, never_sent] = match findings.explain(affected, kind) {
        true => ["has no receive in the trace", "has no send in the trace"],
        false => ["was never received", "was never sent"],
    };
    findings.add_about(affected, kind, step.site, 1, || {
        let Step { rank, peer, tag, .. } = *step;
        let source =
            if step.is(Mark::AnySource) { "any rank".into() } else { format!("rank {peer}") };
        let tagged = if step.is(Mark::AnyTag) { "any tag".into() } else { format!("tag {tag}") };
        let link = || {
            let (kind, on) =
                (&catalog.types[link_type(step, catalog)], &catalog.containers[step.container]);
            format!("the link `{}` with key {} on `{}`", kind.name, tag as u64, on.name)
        };
        match step.kind {
            StepKind::Send => {
                format!("a message from rank {rank} to rank {peer} with {tagged} {never_received}")
            }
            StepKind::Receive => {
                format!("a message to rank {rank} from {source} with {tagged} {never_sent}")
            }
            StepKind::LinkStart => format!("{} never ended, and is left out", link()),
            _ => format!("{} never started, and is left out", link()),
        }
    });
}
