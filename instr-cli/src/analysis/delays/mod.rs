//! Finds the root causes of waits, in the manner of Scalasca's delay analysis.
//!
//! A waiter and its cause were last in step at a collective, or at a wait between the two. Since
//! then, the cause has spent more time than the waiter in some states, which are its delays, or in
//! waits of its own. The wait is shared out among these in proportion. This pass, forward in time,
//! works out the shares, and `costs` hands them on backward through the chains of waits.

mod costs;

use std::io;

use instr_trace::model::{ContainerId, IdVec};
use instr_trace::spill::Tape;
use rustc_hash::FxHashMap;

use super::by_state::ByState;
use super::intake::{Actors, StateId};
pub use costs::Costs;
use costs::ExplainedWait;

/// For how many communicators an actor's last collective is remembered.
const MAX_COMMUNICATORS: usize = 8;
/// A smaller share of a wait is a rounding error.
const MIN_SHARE: f64 = 1e-9;

/// An actor's time so far.
#[derive(Default)]
struct Totals {
    work: ByState,
    waiting: f64,
}

/// An actor's totals when it was in step with others.
#[derive(Default)]
struct Checkpoint {
    totals: Totals,
    /// The call that brought them in step, with its entry and its exit.
    state: Option<StateId>,
    entered: f64,
    time: f64,
}

impl Checkpoint {
    fn set(&mut self, totals: &Totals, state: Option<StateId>, (entered, time): (f64, f64)) {
        self.totals.work.copy_from(&totals.work);
        (self.totals.waiting, self.state, self.entered, self.time) =
            (totals.waiting, state, entered, time);
    }
}

#[derive(Default)]
struct Account {
    totals: Totals,
    /// Its waiting up to the end of its last wait.
    explained: f64,
    creation: Checkpoint,
    /// By communicator, the latest last. `None` is any that the trace doesn't name.
    collectives: Vec<(Option<u32>, Checkpoint)>,
}

pub struct DelayFinder {
    accounts: IdVec<ContainerId, Account>,
    /// The last wait between two actors, the lower first.
    pairs: FxHashMap<[ContainerId; 2], [Checkpoint; 2]>,
    explained: Tape<ExplainedWait>,
    excess: ByState,
}

impl DelayFinder {
    pub fn new(actors: &Actors<'_>) -> Self {
        let account = |start| Account {
            creation: Checkpoint { time: start, ..Checkpoint::default() },
            ..Account::default()
        };
        Self {
            accounts: actors.spans.map(|span| account(span.start)),
            pairs: FxHashMap::default(),
            explained: Tape::default(),
            excess: ByState::default(),
        }
    }

    #[inline]
    pub fn add_work(&mut self, actor: ContainerId, state: Option<StateId>, seconds: f64) {
        self.accounts[actor].totals.work[state] += seconds;
    }

    #[inline]
    pub fn add_waiting(&mut self, actor: ContainerId, seconds: f64) {
        self.accounts[actor].totals.waiting += seconds;
    }

    /// The time that an actor has spent in each state so far, apart from its waits.
    pub fn work_of(&self, actor: ContainerId) -> &ByState {
        &self.accounts[actor].totals.work
    }

    /// Notes that two actors are in step. Their time must be counted up to `time`.
    pub fn bring_in_step(&mut self, [one, other]: [ContainerId; 2], time: f64) {
        let pair = sorted(one, other);
        for (checkpoint, actor) in self.pairs.entry(pair).or_default().iter_mut().zip(pair) {
            checkpoint.set(&self.accounts[actor].totals, None, (time, time));
        }
    }

    /// Notes the end of a collective that brings its members in step.
    pub fn synchronise(
        &mut self,
        actor: ContainerId,
        communicator: Option<u32>,
        state: StateId,
        during: (f64, f64),
    ) {
        let Account { totals, collectives, .. } = &mut self.accounts[actor];
        let same = collectives.iter().position(|(other, _)| *other == communicator);
        let reused = same.or((collectives.len() == MAX_COMMUNICATORS).then_some(0));
        let mut checkpoint = reused.map(|index| collectives.remove(index).1).unwrap_or_default();
        checkpoint.set(totals, Some(state), during);
        collectives.push((communicator, checkpoint));
    }

    /// Shares out a wait that has just ended. The time of both actors must be counted up to its end.
    pub fn explain(
        &mut self,
        [waiter, cause]: [ContainerId; 2],
        (since, until): (f64, f64),
        brings_in_step: bool,
    ) -> io::Result<()> {
        let (own, other) = (&self.accounts[waiter], &self.accounts[cause]);
        let [own_start, other_start] =
            last_in_step([own, other], self.pairs.get(&sorted(waiter, cause)), waiter < cause);

        let excess = &mut self.excess;
        excess.copy_from(&other.totals.work);
        for (totals, sign) in
            [(&other_start.totals, -1.0), (&own.totals, -1.0), (&own_start.totals, 1.0)]
        {
            totals.work.iter().for_each(|(state, seconds)| excess[state] += sign * seconds);
        }
        // Leaving the last collective late, or being created late, is a delay too.
        excess[other_start.state] += other_start.time - own_start.time;
        let earlier_waits = own.explained - own_start.totals.waiting;
        let chain = other.totals.waiting - other_start.totals.waiting - earlier_waits.max(0.0);

        let least = MIN_SHARE * (until - since);
        self.explained.push(&ExplainedWait {
            waiter,
            cause,
            until,
            seconds: until - since,
            own_range: (own.explained, own.totals.waiting),
            cause_waiting: other.totals.waiting,
            chain: if chain > least && waiter != cause { chain } else { 0.0 },
            delays: excess.iter().filter(|&(_, seconds)| seconds > least).collect(),
        })?;

        if brings_in_step && waiter != cause {
            self.bring_in_step([waiter, cause], until);
        }
        let own = &mut self.accounts[waiter];
        own.explained = own.totals.waiting;
        Ok(())
    }

    pub fn finish(self) -> io::Result<Costs> {
        costs::hand_on(self.explained)
    }
}

fn sorted(one: ContainerId, other: ContainerId) -> [ContainerId; 2] {
    [one.min(other), one.max(other)]
}

/// The checkpoints of two actors when they were last in step. `pair` has those of their last wait.
fn last_in_step<'a>(
    [one, other]: [&'a Account; 2],
    pair: Option<&'a [Checkpoint; 2]>,
    is_in_order: bool,
) -> [&'a Checkpoint; 2] {
    // Calls of one collective overlap in time.
    let collective = one.collectives.iter().rev().find_map(|(communicator, own)| {
        let (_, theirs) = other.collectives.iter().find(|(it, _)| it == communicator)?;
        (own.entered.max(theirs.entered) <= own.time.min(theirs.time)).then_some([own, theirs])
    });
    let wait = pair.map(|[low, high]| if is_in_order { [low, high] } else { [high, low] });
    let latest = collective.into_iter().chain(wait).max_by(|a, b| a[0].time.total_cmp(&b[0].time));
    latest.unwrap_or([&one.creation, &other.creation])
}
