//! Pairs the ends of messages and links: in each channel, the n-th start with the n-th end.

mod channel;
mod collectives;
mod rivals;
mod wildcards;

use std::collections::hash_map::Entry;
use std::io;

use rustc_hash::{FxHashMap, FxHashSet};

use super::groups::Groups;
use super::step::{Mark, Role, Step, StepId, Steps};
use crate::model::{BLOCKING_BYTES, Catalog, TypeId, ValueId, WorldRank};
use crate::report::{Findings, ProblemKind, Whose};
use channel::Channel;
use collectives::Gatherings;
use rivals::Rivals;

#[derive(PartialEq, Eq, Hash)]
enum Route {
    Message(Channel),
    Link { kind: TypeId, key: i64 },
}

/// The ends that wait for their other end, linked through the table. All have one role.
struct Queue {
    role: Role,
    first: StepId,
    last: StepId,
}

/// `unsettled` are the ranks that have wildcard receives whose source or tag they never told.
pub(super) fn pair(
    steps: &mut Steps,
    unsettled: &FxHashSet<WorldRank>,
    catalog: &Catalog,
    groups: &Groups,
    findings: &mut Findings,
) -> io::Result<()> {
    wildcards::settle(steps, unsettled, findings)?;
    let mut queues: FxHashMap<Route, Queue> = FxHashMap::default();
    let mut gatherings = Gatherings::default();
    let mut rivals = Rivals::default();
    let mut numbers = 1..;
    for id in steps.ids() {
        let Some((id, step)) = in_turn(id, steps)? else { continue };
        let route = match step.role {
            Role::Receive if step.is_wildcard() => {
                report_half(&step, catalog, findings);
                continue;
            }
            Role::Send | Role::Receive => Route::Message(Channel::of(&step)),
            Role::LinkStart | Role::LinkEnd => {
                Route::Link { kind: link_type(&step, catalog), key: step.tag }
            }
            Role::Collective if !step.is(Mark::Inner) => {
                gatherings.arrive(id, steps, catalog, groups, &mut numbers, findings)?;
                continue;
            }
            Role::Collective | Role::Local | Role::Void => continue,
        };
        match queues.entry(route) {
            Entry::Vacant(vacant) => {
                _ = vacant.insert(Queue { role: step.role, first: id, last: id })
            }
            Entry::Occupied(mut queue) if queue.get().role == step.role => {
                let last = std::mem::replace(&mut queue.get_mut().last, id);
                steps.update(last, |last| last.next = Some(id))?;
            }
            Entry::Occupied(mut queue) => {
                let other_id = queue.get().first;
                let other = steps.get(other_id)?;
                match other.next.filter(|_| other_id != queue.get().last) {
                    Some(next) => queue.get_mut().first = next,
                    None => _ = queue.remove(),
                }
                let mut ends = [(other_id, other), (id, step)];
                ends.sort_by_key(|(_, end)| matches!(end.role, Role::Receive | Role::LinkEnd));
                let mut number = numbers.next().unwrap_or_default();
                let is_message = ends[1].1.role == Role::Receive;
                while is_message
                    && let Some([earlier, rival]) = rivals.find(&ends[0].1, &ends[1].1, steps)?
                {
                    join([ends[0], rival], number, steps, findings)?;
                    (ends[0], number) = (earlier, earlier.1.number);
                }
                if ends[1].1.is(Mark::Contested) {
                    rivals.add(ends[1].0, &ends[1].1);
                }
                join(ends, number, steps, findings)?;
            }
        }
    }
    let mut queues: Vec<Queue> = queues.into_values().collect();
    queues.sort_by_key(|queue| queue.first);
    for queue in queues {
        let mut next = Some(queue.first);
        while let Some(id) = next {
            let step = steps.get(id)?;
            report_half(&step, catalog, findings);
            next = step.next.filter(|_| id != queue.last);
        }
    }
    gatherings.report_incomplete(steps, catalog, groups, findings)
}

/// The step whose turn it is to be paired at `id`. A matched receive has its probe's turn.
#[inline]
fn in_turn(id: StepId, steps: &mut Steps) -> io::Result<Option<(StepId, Step)>> {
    let step = steps.get(id)?;
    match step.completed.filter(|_| step.role == Role::Local) {
        _ if !step.is(Mark::Probed) => Ok(Some((id, step))),
        Some(receive) => Ok(Some((receive, steps.get(receive)?))),
        None => Ok(None),
    }
}

fn link_type(step: &Step, catalog: &Catalog) -> TypeId {
    catalog.values[ValueId(step.detail.unwrap_or_default() as u32)].owner
}

fn join(
    ends: [(StepId, Step); 2],
    number: u64,
    steps: &mut Steps,
    findings: &mut Findings,
) -> io::Result<()> {
    let [(start_id, mut start), (end_id, mut end)] = ends;
    if start.role == Role::LinkStart && end.began < start.began {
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
    start.mark(Mark::Freed, end.is(Mark::Freed));
    (end.bytes, end.detail) = (start.bytes, start.detail);
    for (id, mut step, partner) in [(start_id, start, end_id), (end_id, end, start_id)] {
        (step.partner, step.number) = (Some(partner), number);
        step.mark(Mark::Matched, true);
        steps.set(id, step)?;
    }
    Ok(())
}

fn report_half(step: &Step, catalog: &Catalog, findings: &mut Findings) {
    let kind = match step.role {
        _ if step.is(Mark::Inner) => return,
        Role::Send => ProblemKind::UnreceivedSend,
        Role::Receive => ProblemKind::UnsentReceive,
        _ => ProblemKind::HalfLink,
    };
    let whose = match kind == ProblemKind::HalfLink || step.is(Mark::AnySource) {
        true => Whose::Anyone,
        false => Whose::Ranks(std::slice::from_ref(&step.peer)),
    };
    // Where records are missing, nobody knows what never happened.
    let [never_received, never_sent] = match findings.explain(whose, kind) {
        true => ["has no receive in the trace", "has no send in the trace"],
        false => ["was never received", "was never sent"],
    };
    findings.add_about(whose, kind, step.site, 1, || {
        let Step { rank, peer, tag, .. } = *step;
        let source =
            if step.is(Mark::AnySource) { "any rank".into() } else { format!("rank {peer}") };
        let tagged = if step.is(Mark::AnyTag) { "any tag".into() } else { format!("tag {tag}") };
        let link = || {
            let (kind, on) =
                (&catalog.types[link_type(step, catalog)], &catalog.containers[step.container]);
            format!("the link `{}` with key {} on `{}`", kind.name, tag as u64, on.name)
        };
        match step.role {
            Role::Send => {
                format!("a message from rank {rank} to rank {peer} with {tagged} {never_received}")
            }
            Role::Receive => {
                format!("a message to rank {rank} from {source} with {tagged} {never_sent}")
            }
            Role::LinkStart => format!("{} never ended, and is left out", link()),
            _ => format!("{} never started, and is left out", link()),
        }
    });
}
