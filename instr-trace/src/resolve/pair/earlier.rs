//! Sets aside the calls of a kept stretch whose partners came before it.
//!
//! A checkpoint says how many calls each rank had made on each channel. So every later call has an
//! ordinal, and its partner is gone if the other side had made more calls than that. The remaining
//! calls pair in order, as those of a whole trace do.

use std::io;

use rustc_hash::FxHashMap;

use super::channel::Channel;
use crate::model::{Behavior, Catalog, CommunicatorId, WorldRank};
use crate::resolve::post::{EarlierCalls, Posted};
use crate::resolve::step::{Mark, Step, StepKind, Steps};

/// The calls of one end of a channel.
#[derive(Default)]
struct Side {
    /// How many came before the checkpoint.
    earlier: u64,
    /// The ordinals of those among them that were pending, and so are in the trace.
    pending: Vec<u64>,
    /// How many later ones were seen so far.
    later: u64,
}

impl Side {
    fn next_ordinal(&mut self) -> u64 {
        self.later += 1;
        self.earlier.saturating_add(self.later - 1)
    }

    fn lacks(&self, ordinal: u64) -> bool {
        ordinal < self.earlier && self.pending.binary_search(&ordinal).is_err()
    }
}

#[derive(Default)]
struct Counts {
    /// The sends and the receives.
    messages: FxHashMap<Channel, [Side; 2]>,
    /// For each receiver, the channels whose sends were ahead of their receives.
    ahead: FxHashMap<WorldRank, Vec<Channel>>,
    collectives: FxHashMap<(CommunicatorId, WorldRank), Side>,
    /// The first collective on each communicator that all members have in the trace.
    first_whole: FxHashMap<CommunicatorId, u64>,
    identified: FxHashMap<(CommunicatorId, u64), Vec<Step>>,
}

fn side_of(step: &Step) -> usize {
    usize::from(step.kind == StepKind::Receive)
}

/// Returns a send for each channel that still has an unreceived message from before the stretch.
pub(super) fn void_orphans(
    steps: &mut Steps,
    posted: &mut Posted,
    catalog: &Catalog,
) -> io::Result<Vec<Step>> {
    let mut counts = Counts::of(&posted.earlier, steps, catalog)?;
    for id in steps.ids() {
        let Some(id) = super::in_turn(id, steps)? else { continue };
        let step = steps.get(id)?;
        if counts.is_orphan(&step, posted.earlier.ordinals.get(&id).copied()) {
            steps.update(id, |step| step.kind = StepKind::Void)?;
        }
    }
    // A call that has its partner is not stuck.
    for call in &mut posted.unfinished {
        call.parts.retain(|part| !counts.is_orphan(part, None));
    }
    let is_unreceived = |step: &Step| {
        let sides = counts.messages.get(&Channel::of(step));
        step.kind == StepKind::Send
            && !step.is(Mark::Identified)
            && sides.is_some_and(|[sends, receives]| {
                sends.lacks(receives.earlier.saturating_add(receives.later))
            })
    };
    Ok(posted.earlier.counts.iter().map(|&(step, _)| step).filter(is_unreceived).collect())
}

impl Counts {
    fn of(earlier: &EarlierCalls, steps: &mut Steps, catalog: &Catalog) -> io::Result<Self> {
        let mut counts = Self::default();
        let is_exact = |(step, _): &&(Step, u64)| !step.is_wildcard() || step.is(Mark::Identified);
        for &(step, count) in earlier.counts.iter().filter(is_exact) {
            match step.is(Mark::Identified) {
                true => counts
                    .identified
                    .entry((step.communicator, step.number))
                    .or_default()
                    .push(step),
                false => counts
                    .side(&step)
                    .into_iter()
                    .for_each(|it| it.earlier = it.earlier.saturating_add(count)),
            }
        }
        let mut pending = Vec::from_iter(&earlier.ordinals);
        pending.sort_by_key(|&(_, ordinal)| ordinal);
        for (&id, &ordinal) in pending {
            let mut request = steps.get(id)?;
            let is_cancelled = request.kind == StepKind::Void || request.is(Mark::Identified);
            if is_cancelled {
                let receives = catalog.sites[request.site]
                    .operation
                    .is_some_and(|it| it.behavior == Behavior::Recv);
                request.kind = if receives { StepKind::Receive } else { StepKind::Send };
            }
            match counts.side(&request) {
                Some(side) if is_cancelled => side.earlier = side.earlier.saturating_sub(1),
                Some(side) => side.pending.push(ordinal),
                None => {}
            }
        }
        for (&(communicator, _), side) in &counts.collectives {
            let first = counts.first_whole.entry(communicator).or_default();
            let last_gone = (0..side.earlier).rev().find(|&ordinal| side.lacks(ordinal));
            *first = last_gone.map_or(0, |gone| gone + 1).max(*first);
        }
        for (&channel, _) in counts.messages.iter().filter(|(_, it)| it[0].earlier > it[1].earlier)
        {
            counts.ahead.entry(channel.to).or_default().push(channel);
        }
        counts.ahead.values_mut().for_each(|all| all.sort_by_key(|it| (it.from, it.tag)));
        for (wildcard, count) in earlier.counts.iter().filter(|it| !is_exact(it)) {
            counts.take_earlier_sends(wildcard, *count);
        }
        Ok(counts)
    }

    fn side(&mut self, step: &Step) -> Option<&mut Side> {
        match step.kind {
            StepKind::Collective if !step.is(Mark::Inner) => {
                Some(self.collectives.entry((step.communicator, step.rank)).or_default())
            }
            StepKind::Send | StepKind::Receive => {
                Some(&mut self.messages.entry(Channel::of(step)).or_default()[side_of(step)])
            }
            _ => None,
        }
    }

    /// Lets wildcard receives that never told their source take sends from before the checkpoint.
    /// Returns how many they got.
    fn take_earlier_sends(&mut self, wildcard: &Step, wanted: u64) -> u64 {
        let fits = |it: &&Channel| {
            (it.communicator, it.inner) == (wildcard.communicator, wildcard.is(Mark::Inner))
                && (wildcard.is(Mark::AnySource) || it.from == wildcard.peer)
                && (wildcard.is(Mark::AnyTag) || it.tag == wildcard.tag)
        };
        let mut taken = 0;
        for channel in self.ahead.get(&wildcard.rank).into_iter().flatten().filter(fits) {
            let [sends, receives] = self.messages.entry(*channel).or_default();
            let left =
                sends.earlier.saturating_sub(receives.earlier.saturating_add(receives.later));
            let part = left.saturating_sub(sends.pending.len() as u64).min(wanted - taken);
            (receives.earlier, taken) = (receives.earlier + part, taken + part);
        }
        taken
    }

    /// Takes the next call. It has an `ordinal` if it was pending at the checkpoint.
    fn is_orphan(&mut self, step: &Step, ordinal: Option<u64>) -> bool {
        if step.is(Mark::Identified) && step.kind != StepKind::Void {
            let Some(ends) = self.identified.get_mut(&(step.communicator, step.number)) else {
                return false;
            };
            let names =
                |one: &Step, other: &Step| one.is(Mark::AnySource) || one.peer == other.rank;
            let fits = |end: &Step| end.kind != step.kind && names(end, step) && names(step, end);
            return ends.iter().position(fits).map(|index| ends.remove(index)).is_some();
        }
        if step.kind == StepKind::Receive && step.is_wildcard() {
            return self.take_earlier_sends(step, 1) == 1;
        }
        let Some(side) = self.side(step) else { return false };
        let ordinal = ordinal.unwrap_or_else(|| side.next_ordinal());
        match step.kind {
            StepKind::Collective => {
                self.first_whole.get(&step.communicator).is_some_and(|&it| ordinal < it)
            }
            _ => self.messages[&Channel::of(step)][1 - side_of(step)].lacks(ordinal),
        }
    }
}
