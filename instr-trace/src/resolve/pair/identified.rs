//! Pairs the ends of messages that have ids, in whatever order they are sent and received.
//!
//! The ranks and the tags that the two ends give must agree too, so each sender may number its own
//! messages. If an id is used again, the oldest end that fits is taken.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::io;
use std::ops::RangeFrom;

use rustc_hash::FxHashMap;

use super::join;
use crate::model::{CommunicatorId, WorldRank};
use crate::report::{Affected, Findings, ProblemKind};
use crate::resolve::step::{Mark, Step, StepId, StepKind, Steps};

/// An end that waits for its other end. `None` fits any.
struct End {
    id: StepId,
    rank: WorldRank,
    peer: Option<WorldRank>,
    tag: Option<i64>,
}

impl End {
    fn of(id: StepId, step: &Step) -> Self {
        let peer = (!step.is(Mark::AnySource)).then_some(step.peer);
        Self { id, rank: step.rank, peer, tag: (!step.is(Mark::AnyTag)).then_some(step.tag) }
    }

    fn fits(&self, other: &Self) -> bool {
        self.peer.is_none_or(|peer| peer == other.rank)
            && other.peer.is_none_or(|peer| peer == self.rank)
            && self.tag.zip(other.tag).is_none_or(|(own, others)| own == others)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct QueueKey {
    communicator: CommunicatorId,
    message: u64,
    /// Messages inside other operations pair only with each other.
    is_inner: bool,
    is_send: bool,
}

pub(super) fn pair(
    steps: &mut Steps,
    numbers: &mut RangeFrom<u64>,
    findings: &mut Findings,
) -> io::Result<()> {
    let mut waiting: FxHashMap<QueueKey, VecDeque<End>> = FxHashMap::default();
    for id in steps.ids() {
        let step = steps.get(id)?;
        if !step.is(Mark::Identified) || step.kind == StepKind::Void || step.is_paired() {
            continue;
        }
        let (end, is_send) = (End::of(id, &step), step.kind == StepKind::Send);
        let (communicator, is_inner) = (step.communicator, step.is(Mark::Inner));
        let key = QueueKey { communicator, message: step.number, is_inner, is_send };
        let Some(other) = take_fitting(waiting.entry(QueueKey { is_send: !is_send, ..key }), &end)
        else {
            waiting.entry(key).or_default().push_back(end);
            continue;
        };
        let tag = end.tag.or(other.tag).unwrap_or_default();
        let mut ends = [(id, step), (other.id, steps.get(other.id)?)];
        for ((_, step), peer) in ends.iter_mut().zip([other.rank, end.rank]) {
            (step.peer, step.tag) = (peer, tag);
            step.mark(Mark::AnySource, false);
            step.mark(Mark::AnyTag, false);
        }
        let [own, other] = &mut ends;
        join(
            if is_send { [own, other] } else { [other, own] },
            numbers.next().unwrap_or_default(),
            steps,
            findings,
        )?;
    }
    let mut left: Vec<StepId> = waiting.into_values().flatten().map(|end| end.id).collect();
    left.sort_unstable();
    left.into_iter().try_for_each(|id| steps.get(id).map(|step| report_half(&step, findings)))
}

fn take_fitting(queue: Entry<'_, QueueKey, VecDeque<End>>, end: &End) -> Option<End> {
    let Entry::Occupied(mut queue) = queue else { return None };
    let index = queue.get().iter().position(|other| other.fits(end))?;
    if queue.get().len() == 1 { queue.remove().pop_front() } else { queue.get_mut().remove(index) }
}

fn report_half(step: &Step, findings: &mut Findings) {
    let (kind, direction, other_end) = match step.kind {
        _ if step.is(Mark::Inner) => return,
        StepKind::Send => (ProblemKind::UnreceivedSend, "from", "receive"),
        _ => (ProblemKind::UnsentReceive, "to", "send"),
    };
    let affected = match step.is(Mark::AnySource) {
        true => Affected::Anyone,
        false => Affected::Ranks(std::slice::from_ref(&step.peer)),
    };
    findings.add_about(affected, kind, step.site, 1, || {
        let Step { number, rank, .. } = step;
        format!(
            "message {number} {direction} rank {rank} has no {other_end} with that id, and with \
             ranks and a tag that fit"
        )
    });
}
