//! Turns the sums into the sorted and named tables of a summary.

mod communication;
mod peers;
mod threads;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use instr_trace::model::{Behavior, ContainerId, IdVec, ValueId, built_in};
use rustc_hash::FxHashMap;

use super::activity::Activity;
use super::intake::{Actors, Communication, StateId, States, holds_tasks};
use super::longest::Longest;
use super::profile::{Outside, Sums};
use super::statistics::Calls;
use super::summary::*;

/// An actor's self time in a state, and the longest call with its row.
#[derive(Clone, Copy, Default)]
struct Share {
    seconds: f64,
    row: ContainerId,
    longest: Longest,
}

pub struct Tables<'a> {
    states: &'a States,
    actors: &'a Actors<'a>,
    sums: Sums,
    communication: &'a Communication,
    activity: &'a Activity,
    /// The state `None` is the time outside all states.
    shares: BTreeMap<(Option<StateId>, ContainerId), Share>,
    order: IdVec<ContainerId, u32>,
    /// The actors that are the rows of threads.
    threads: Vec<ContainerId>,
}

/// The greatest first, and equals in the order that they have.
fn sort_by_seconds<T>(mut rows: Vec<T>, seconds: impl Fn(&T) -> f64) -> Vec<T> {
    rows.sort_by(|a, b| seconds(b).total_cmp(&seconds(a)));
    rows
}

impl<'a> Tables<'a> {
    pub fn new(
        (states, actors): (&'a States, &'a Actors<'a>),
        (mut sums, outside): (Sums, IdVec<ContainerId, Outside>),
        communication: &'a Communication,
        activity: &'a Activity,
    ) -> Self {
        let order = actors.catalog.path_order();
        let is_of_tasks = |row| holds_tasks(actors.of(row), actors.catalog);
        sums.tallies.sort_by_key(|tally| (is_of_tasks(tally.row), order[tally.row]));
        let mut shares: BTreeMap<_, Share> = BTreeMap::new();
        for tally in sums.tallies.iter().filter(|tally| !is_of_tasks(tally.row)) {
            let share = shares.entry((Some(tally.state), actors.of(tally.row))).or_default();
            share.seconds += tally.own;
            if tally.longest.seconds > share.longest.seconds {
                (share.row, share.longest) = (tally.row, tally.longest);
            }
        }
        for actor in actors.active() {
            let Outside { seconds, longest, .. } = outside[actor];
            let seconds = (seconds - activity.actors[actor].communication_outside_states).max(0.0);
            shares.insert((None, actor), Share { seconds, row: actor, longest });
        }
        let threads = actors.active().filter(|&it| actors.type_name(it) == built_in::THREAD);
        let threads = threads.collect();
        Self { states, actors, sums, communication, activity, shares, order, threads }
    }

    fn state(&self, id: StateId) -> State {
        self.states.defs[id].state.clone()
    }

    /// The time outside all states is work too.
    fn is_work(&self, state: Option<StateId>) -> bool {
        state.is_none_or(|state| self.states.defs[state].is_work())
    }

    /// For each state, all self time on the levels of containers that it is found on.
    fn time_on_levels(&self) -> IdVec<StateId, f64> {
        let mut by_level: BTreeMap<usize, f64> = BTreeMap::new();
        let mut levels = self.states.defs.map(|_| BTreeSet::new());
        for tally in &self.sums.tallies {
            let level = self.actors.level(self.actors.of(tally.row));
            *by_level.entry(level).or_default() += tally.own;
            levels[tally.state].insert(level);
        }
        levels.map(|levels| levels.iter().map(|level| by_level[level]).sum())
    }

    pub fn states(&self, calls: &Calls) -> Vec<StateTimes> {
        let mut rows: BTreeMap<&State, StateTimes> = BTreeMap::new();
        let (wholes, running) = (self.time_on_levels(), self.running_by_state());
        for tally in &self.sums.tallies {
            let longest = || self.actors.place(tally.row, tally.longest.during);
            let state = &self.states.defs[tally.state].state;
            let row = rows.entry(state).or_insert_with(|| StateTimes {
                state: state.clone(),
                calls: 0,
                total_seconds: 0.0,
                self_seconds: 0.0,
                share: 0.0,
                suspended_seconds: 0.0,
                running_seconds: running[tally.state],
                wait_seconds: self.activity.waiting[Some(tally.state)],
                is_work: self.is_work(Some(tally.state)),
                is_setup: self.states.defs[tally.state].role.operation().is_some_and(|operation| {
                    matches!(operation.behavior, Behavior::Init | Behavior::Finalize)
                }),
                percentiles: calls.percentiles(tally.state),
                longest: longest(),
            });
            row.calls += tally.calls;
            row.total_seconds += tally.total;
            row.self_seconds += tally.own;
            row.share = row.self_seconds / wholes[tally.state].max(f64::MIN_POSITIVE);
            if tally.longest.seconds > row.longest.end - row.longest.start {
                row.longest = longest();
            }
        }
        sort_by_seconds(rows.into_values().collect(), |row| row.self_seconds)
    }

    pub fn call_tree(&self) -> Vec<CallPath> {
        self.sums.tree.paths(self.states)
    }

    pub fn has_whole_call_tree(&self) -> bool {
        self.sums.tree.is_whole()
    }

    pub fn containers(&self) -> Vec<ContainerTimes> {
        let (mut waited, mut caused) = (self.order.map(|_| 0.0), self.order.map(|_| 0.0));
        for wait in self.waits() {
            waited[wait.container.id] += wait.seconds;
            caused[wait.cause.id] += wait.seconds;
        }
        let mut actors: Vec<_> = self.actors.active().collect();
        actors.sort_by_key(|&actor| self.order[actor]);
        let at_locks = self.parked_at_locks();
        let row = |actor| ContainerTimes {
            container: self.actors.named(actor),
            container_type: self.actors.type_name(actor).to_owned(),
            rank: self.actors.rank(actor).map(|rank| rank.0),
            seconds: self.actors.spans[actor].end - self.actors.spans[actor].start,
            communication_seconds: self.activity.actors[actor].communication,
            idle_seconds: self.activity.actors[actor].idle
                + (self.parked_idle(actor) - at_locks[actor]).max(0.0),
            running_seconds: self.usage_of(actor)[0],
            blocked_seconds: self.usage_of(actor)[1],
            ready_seconds: self.usage_of(actor)[2],
            wait_seconds: waited[actor],
            caused_wait_seconds: caused[actor],
            start: self.actors.spans[actor].start,
            is_spawned: self.is_spawned(actor),
            level: self.actors.level(actor),
            last_call: self.activity.actors[actor]
                .last_call
                .map(|(time, it)| (time, self.state(it))),
            has_finalized: self.activity.actors[actor].last_call.is_some_and(|(_, state)| {
                let operation = self.states.defs[state].role.operation();
                operation.is_some_and(|it| matches!(it.behavior, Behavior::Finalize))
            }),
            final_state: self.activity.actors[actor].final_state.map(|state| self.state(state)),
        };
        actors.into_iter().map(row).collect()
    }

    /// The name of those that `actor` is compared with.
    fn peers(&self, actor: ContainerId) -> &'a str {
        if self.actors.rank(actor).is_some() { RANKS } else { self.actors.type_name(actor) }
    }

    pub fn imbalance(&self) -> Vec<Imbalance> {
        let mut members: FxHashMap<&str, usize> = FxHashMap::default();
        self.actors.active().for_each(|actor| *members.entry(self.peers(actor)).or_default() += 1);
        let mut groups: BTreeMap<_, Vec<(ContainerId, &Share)>> = BTreeMap::new();
        for (&(state, actor), share) in &self.shares {
            // A rank outside all states computes, but another container is as likely to be idle.
            if state.is_some() || self.actors.rank(actor).is_some() {
                let key = (state.map(|state| &self.states.defs[state].state), self.peers(actor));
                groups.entry((key, state)).or_default().push((actor, share));
            }
        }
        let rows = groups.into_iter().filter_map(|(((state, among), id), mut shares)| {
            let (mut members, mut at_once) = (members[among], members[among]);
            if self.is_thread(shares[0].0) {
                let threads = self.threads_for(id);
                shares.retain(|(actor, _)| threads.binary_search(actor).is_ok());
                (members, at_once) = (threads.len(), self.most_at_once(id, &threads));
            }
            if at_once < 2 {
                return None;
            }
            shares.sort_by_key(|&(actor, _)| Reverse(self.order[actor]));
            let seconds = || shares.iter().map(|(_, share)| share.seconds);
            let &(actor, most) =
                shares.iter().max_by(|a, b| a.1.seconds.total_cmp(&b.1.seconds))?;
            let least = if shares.len() < members { 0.0 } else { most.seconds };
            (most.seconds > 0.0).then(|| Imbalance {
                state: state.cloned(),
                among: among.to_owned(),
                members,
                min_seconds: seconds().fold(least, f64::min),
                mean_seconds: (seconds().sum::<f64>() / at_once as f64).min(most.seconds),
                max_seconds: most.seconds,
                container: self.actors.named(actor),
                present: seconds().filter(|&seconds| seconds > 0.0).count(),
                place: self.actors.place(most.row, most.longest.during),
                is_work: self.is_work(id),
            })
        });
        sort_by_seconds(rows.collect(), Imbalance::excess)
    }

    pub fn events(&self, counts: &FxHashMap<ValueId, (u64, ContainerId, f64)>) -> Vec<Events> {
        let catalog = self.actors.catalog;
        let mut counts: Vec<_> = counts.iter().collect();
        counts.sort_by(|a, b| a.1.2.total_cmp(&b.1.2).then(a.0.cmp(b.0)));
        let mut rows: BTreeMap<_, Events> = BTreeMap::new();
        for (&value, &(count, container, time)) in counts {
            let value = &catalog.values[value];
            let event_type = &catalog.types[value.owner].name;
            let row = rows.entry((&value.name, event_type)).or_insert_with(|| Events {
                event: value.name.clone(),
                event_type: event_type.clone(),
                count: 0,
                first: self.actors.place(container, (time, time)),
            });
            row.count += count;
        }
        let mut rows: Vec<_> = rows.into_values().collect();
        rows.sort_by_key(|row| Reverse(row.count));
        rows
    }
}
