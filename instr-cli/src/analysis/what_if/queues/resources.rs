//! Finds the resources that simulated containers take in turn, such as a lock or a pool of connections.
//!
//! The states that directly follow a wait hold a resource if, throughout all such waits, as many of
//! them are open as ever are. That number is its capacity. It may be held over a few further states.

use std::io;
use std::num::NonZero;

use instr_trace::model::{ContainerId, IdVec, Role, TypeId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::is_simulated;
use super::load::Load;
use crate::analysis::intake::{Record, StateId, Step};
use crate::analysis::what_if::Source;

/// A replay numbers its locks with a byte.
const MOST_RESOURCES: usize = 256;
/// How many states in a row may hold a resource.
const LONGEST_HOLD: usize = 4;

pub(in crate::analysis::what_if) struct Resource {
    pub wait: StateId,
    pub holders: FxHashSet<StateId>,
    pub capacity: NonZero<u32>,
    pub is_first_come_first_served: bool,
}

enum Edge {
    Begin,
    /// With the time of the beginning.
    End(f64),
}

fn for_each_edge(
    source: &Source<'_>,
    mut take: impl FnMut(f64, ContainerId, StateId, Edge),
) -> io::Result<()> {
    let mut open: IdVec<_, Vec<(TypeId, StateId, f64)>> = source.actors.spans.map(|_| Vec::new());
    source.records.for_each(|Record { time, row, step }| {
        match step {
            _ if !is_simulated(row, source.actors) => {}
            Step::Push(state) | Step::Join(state, _) => {
                open[row].push((source.states.defs[state].kind, state, time));
                take(time, row, state, Edge::Begin);
            }
            Step::Pop(kind) => {
                if let Some(index) = open[row].iter().rposition(|open| open.0 == kind) {
                    let (_, state, began) = open[row].remove(index);
                    take(time, row, state, Edge::End(began));
                }
            }
            _ => {}
        }
        Ok(())
    })
}

fn capacity(load: &Load) -> Option<NonZero<u32>> {
    let served = load.least_served.filter(|&least| least == load.most_served)?;
    NonZero::new(served.try_into().ok()?)
}

pub(super) fn find(source: &Source<'_>) -> io::Result<Vec<Resource>> {
    let role = |state| source.states.defs[state].role;
    // The wait that a row has just left or worked after, and for how many states.
    let mut after_wait = source.actors.spans.map(|_| None);
    let mut ended = source.actors.spans.map(|_| f64::NAN);
    // For each state, the waits that it follows, and the fewest states that come between.
    let mut waits_before = FxHashMap::<StateId, FxHashMap<StateId, usize>>::default();
    let (mut last_asked, mut overtaken) = (FxHashMap::default(), FxHashSet::default());
    for_each_edge(source, |now, row, state, edge| match (edge, role(state)) {
        (Edge::End(asked), Role::Wait(_)) => {
            (ended[row], after_wait[row]) = (now, Some((state, 0)));
            if asked < now && last_asked.insert(state, asked) > Some(asked) {
                overtaken.insert(state);
            }
        }
        (Edge::End(_), _) => {
            // A state that ends with a wait inside it hasn't got a resource.
            after_wait[row].take_if(|it| it.1 == 0);
            ended[row] = now;
        }
        (Edge::Begin, role) => {
            let follows = ended[row] == now && matches!(role, Role::Ordinary);
            ended[row] = f64::NAN;
            let after = after_wait[row].take().filter(|it| follows && it.1 < LONGEST_HOLD);
            if let Some((wait, between)) = after {
                let least = waits_before.entry(state).or_default().entry(wait).or_insert(between);
                *least = between.min(*least);
                after_wait[row] = Some((wait, between + 1));
            }
        }
    })?;
    // For each wait, and each number of states after it that may hold its resource.
    let mut loads = source.states.defs.map(|_| <[Load; LONGEST_HOLD]>::default());
    for_each_edge(source, |now, _, state, edge| {
        let change = if matches!(edge, Edge::Begin) { 1 } else { -1 };
        if matches!(role(state), Role::Wait(_)) {
            loads[state].iter_mut().for_each(|load| load.add(now, change, 0));
        }
        for (&wait, &between) in waits_before.get(&state).into_iter().flatten() {
            loads[wait][between..].iter_mut().for_each(|load| load.add(now, 0, change));
        }
    })?;
    let resources = loads.iter().filter_map(|(wait, loads)| {
        let (last, capacity) =
            loads.iter().enumerate().find_map(|(at, it)| Some((at, capacity(it)?)))?;
        let holders =
            waits_before.iter().filter(|it| it.1.get(&wait).is_some_and(|&at| at <= last));
        let (holders, is_first_come_first_served) =
            (holders.map(|it| *it.0).collect(), !overtaken.contains(&wait));
        Some(Resource { wait, holders, capacity, is_first_come_first_served })
    });
    Ok(resources.take(MOST_RESOURCES).collect())
}
