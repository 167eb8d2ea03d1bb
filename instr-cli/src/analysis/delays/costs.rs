//! Charges each wait to the delays that began it, going backward through chains of waits.

use std::collections::BinaryHeap;
use std::io;

use instr_trace::model::{ContainerId, IdVec};
use instr_trace::spill::{Spilled, Tape, Words, pair, put, time_key, unpair};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::intake::StateId;

/// A wait, and what its cause spent more time in than the waiter.
pub struct ExplainedWait {
    pub waiter: ContainerId,
    pub cause: ContainerId,
    pub until: f64,
    pub seconds: f64,
    /// The waiter's total of waiting before and after it.
    pub own_range: (f64, f64),
    /// The cause's total of waiting by then.
    pub cause_waiting: f64,
    /// The cause's excess of waiting, which is taken to be its latest: a wait makes up for all that
    /// came before it.
    pub chain: f64,
    /// The cause's excess of time in each state.
    pub delays: SmallVec<[(Option<StateId>, f64); 4]>,
}

impl Spilled for ExplainedWait {
    fn write(&self, block: &mut Vec<u8>) {
        let Self { until, seconds, own_range: (before, after), cause_waiting, chain, .. } = *self;
        put(block, [pair(self.waiter.0, self.cause.0), self.delays.len() as u64]);
        put(block, [until, seconds, before, after, cause_waiting, chain].map(f64::to_bits));
        for (state, seconds) in &self.delays {
            put(block, [state.map_or(0, |state| u64::from(state.0) + 1), seconds.to_bits()]);
        }
    }

    fn read(words: &mut Words<'_>) -> Self {
        let ((waiter, cause), count) = (unpair(words.word()), words.word());
        let [until, seconds, before, after, cause_waiting, chain] = [(); 6].map(|()| words.float());
        let delay = |_| (words.word().checked_sub(1).map(|id| StateId(id as u32)), words.float());
        Self {
            waiter: ContainerId(waiter),
            cause: ContainerId(cause),
            until,
            seconds,
            own_range: (before, after),
            cause_waiting,
            chain,
            delays: (0..count).map(delay).collect(),
        }
    }
}

/// The waiting that one state of one actor has caused.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub seconds: f64,
    /// The part of it that is waiting for this actor itself.
    pub direct_seconds: f64,
}

pub type Costs = FxHashMap<(ContainerId, Option<StateId>), Cost>;

/// What later waits have charged to an actor's waits, along its total of waiting.
#[derive(Default)]
struct Charges {
    /// The cost of each second of waiting, at the point that has been reached.
    rate: f64,
    /// Where each charge begins, the latest first: its key, its bits, and the bits of its rate.
    starts: BinaryHeap<(i64, u64, u64)>,
}

impl Charges {
    fn add(&mut self, start: f64, rate: f64) {
        self.rate += rate;
        self.starts.push((time_key(start), start.to_bits(), rate.to_bits()));
    }

    /// Takes the charges to a range, which is the latest that is left.
    fn take(&mut self, (before, mut after): (f64, f64)) -> f64 {
        let mut cost = 0.0;
        while let Some(&(_, start, rate)) = self.starts.peek()
            && f64::from_bits(start) >= before
        {
            self.starts.pop();
            let start = f64::from_bits(start).min(after);
            cost += self.rate * (after - start);
            (after, self.rate) = (start, self.rate - f64::from_bits(rate));
        }
        if self.starts.is_empty() {
            self.rate = 0.0;
        }
        cost + self.rate.max(0.0) * (after - before)
    }
}

#[derive(Default)]
struct Ledger {
    charges: IdVec<ContainerId, Charges>,
    costs: Costs,
}

impl Ledger {
    fn charge(&mut self, wait: &ExplainedWait) {
        let indirect = self.charges.grow_to(wait.waiter).take(wait.own_range);
        let (direct, all) = (wait.seconds, wait.seconds + indirect);
        let excess = wait.chain + wait.delays.iter().map(|(_, seconds)| seconds).sum::<f64>();
        let shares = wait.delays.iter().map(|&(state, seconds)| (state, seconds / excess));
        for (state, share) in shares.chain((excess == 0.0).then_some((None, 1.0))) {
            let cost = self.costs.entry((wait.cause, state)).or_default();
            cost.seconds += all * share;
            cost.direct_seconds += direct * share;
        }
        if wait.chain > 0.0 {
            self.charges.grow_to(wait.cause).add(wait.cause_waiting - wait.chain, all / excess);
        }
    }

    /// Takes the waits that end at one instant, each after all that wait for its waiter.
    fn charge_together(&mut self, waits: &[ExplainedWait]) {
        if let [only] = waits {
            return self.charge(only);
        }
        // For each actor, how many wait for it, and its own waits.
        let mut actors: FxHashMap<ContainerId, (usize, SmallVec<[usize; 1]>)> =
            FxHashMap::default();
        for (index, wait) in waits.iter().enumerate() {
            actors.entry(wait.cause).or_default().0 += 1;
            actors.entry(wait.waiter).or_default().1.push(index);
        }
        let mut ready: Vec<_> =
            waits.iter().map(|it| it.waiter).filter(|it| actors[it].0 == 0).collect();
        // Wrong clocks can make a cycle, which is entered anywhere.
        let mut rest = waits.iter().map(|wait| wait.waiter);
        while let Some(actor) = ready.pop().or_else(|| rest.next()) {
            for index in std::mem::take(&mut actors.entry(actor).or_default().1) {
                self.charge(&waits[index]);
                let (waiters, _) = actors.entry(waits[index].cause).or_default();
                *waiters -= 1;
                ready.extend((*waiters == 0).then_some(waits[index].cause));
            }
        }
    }
}

/// `waits` are in the order of their ends.
pub(super) fn hand_on(waits: Tape<ExplainedWait>) -> io::Result<Costs> {
    let (mut ledger, mut waits) = (Ledger::default(), waits.backward());
    let mut together: Vec<ExplainedWait> = Vec::new();
    while let Some(wait) = waits.next()? {
        if together.first().is_some_and(|first| first.until != wait.until) {
            ledger.charge_together(&together);
            together.clear();
        }
        together.push(wait);
    }
    ledger.charge_together(&together);
    Ok(ledger.costs)
}
