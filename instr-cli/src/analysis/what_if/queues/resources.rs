//! Finds the resources that simulated containers take in turn, such as a lock or a pool of connections.
//!
//! The states that directly follow a wait hold a resource if, throughout all such waits, as many of
//! them are open as ever are. That number is its capacity.

use std::io;
use std::num::NonZero;

use instr_trace::model::{ContainerId, IdVec, Role, TypeId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::is_simulated;
use crate::analysis::intake::{Record, StateId, Step};
use crate::analysis::what_if::Source;

/// A replay numbers its locks with a byte.
const MOST_RESOURCES: usize = 256;

pub(in crate::analysis::what_if) struct Resource {
    pub wait: StateId,
    pub holders: FxHashSet<StateId>,
    pub capacity: NonZero<u32>,
}

/// How a resource is used, if it is one.
#[derive(Default)]
struct Usage {
    since: f64,
    holding: u32,
    waiting: u32,
    most_holding: u32,
    /// The fewest that have held it while others waited.
    least_holding: Option<u32>,
}

impl Usage {
    fn advance(&mut self, now: f64) -> &mut Self {
        if std::mem::replace(&mut self.since, now) < now {
            self.most_holding = self.most_holding.max(self.holding);
            if self.waiting > 0 {
                self.least_holding = Some(self.least_holding.unwrap_or(u32::MAX).min(self.holding));
            }
        }
        self
    }
}

enum Edge {
    Begin,
    End,
}

fn for_each_edge(
    source: &Source<'_>,
    mut take: impl FnMut(f64, ContainerId, StateId, Edge),
) -> io::Result<()> {
    let mut open: IdVec<_, Vec<(TypeId, StateId)>> = source.actors.spans.map(|_| Vec::new());
    source.records.for_each(|Record { time, row, step }| {
        match step {
            _ if !is_simulated(row, source.actors) => {}
            Step::Push(state) | Step::Join(state, _) => {
                open[row].push((source.states.defs[state].kind, state));
                take(time, row, state, Edge::Begin);
            }
            Step::Pop(kind) => {
                if let Some(index) = open[row].iter().rposition(|open| open.0 == kind) {
                    take(time, row, open[row].remove(index).1, Edge::End);
                }
            }
            _ => {}
        }
        Ok(())
    })
}

pub(super) fn find(source: &Source<'_>) -> io::Result<Vec<Resource>> {
    let role = |state| source.states.defs[state].role;
    let mut ended = source.actors.spans.map(|_| None);
    let mut waits_before = FxHashMap::<StateId, FxHashSet<StateId>>::default();
    for_each_edge(source, |now, row, state, edge| match (edge, role(state), ended[row].take()) {
        (Edge::End, Role::Wait(_), _) => ended[row] = Some((now, state)),
        (Edge::Begin, Role::Ordinary, Some((time, wait))) if time == now => {
            waits_before.entry(state).or_default().insert(wait);
        }
        _ => {}
    })?;
    let mut usages = source.states.defs.map(|_| Usage::default());
    for_each_edge(source, |now, _, state, edge| {
        let change = if matches!(edge, Edge::Begin) { 1 } else { -1 };
        if matches!(role(state), Role::Wait(_)) {
            let usage = usages[state].advance(now);
            usage.waiting = usage.waiting.saturating_add_signed(change);
        }
        for &wait in waits_before.get(&state).into_iter().flatten() {
            let usage = usages[wait].advance(now);
            usage.holding = usage.holding.saturating_add_signed(change);
        }
    })?;
    let resources = usages.iter().filter_map(|(wait, usage)| {
        let capacity = NonZero::new(usage.least_holding.filter(|&it| it == usage.most_holding)?)?;
        let holders = waits_before.iter().filter(|(_, waits)| waits.contains(&wait));
        Some(Resource { wait, holders: holders.map(|(&state, _)| state).collect(), capacity })
    });
    Ok(resources.take(MOST_RESOURCES).collect())
}
