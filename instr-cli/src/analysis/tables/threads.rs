//! The running, blocked and ready time of states and actors, and what holds threads up.

use std::collections::BTreeMap;

use instr_trace::model::{ContainerId, IdVec, WaitRole};

use super::{Tables, sort_by_seconds};
use crate::analysis::intake::StateId;
use crate::analysis::summary::{Contention, ContentionKind};
use crate::analysis::threads::{Group, GroupKey, Paused};

/// The share of a state's self time that may be unknown, for its running time to be given.
const MAX_UNKNOWN: f64 = 0.05;

impl Tables<'_> {
    /// The part of an actor's self time in a state in which it didn't run.
    pub(super) fn paused(&self, state: Option<StateId>, actor: ContainerId) -> Paused {
        self.activity.usage.paused.get(&(state, actor)).copied().unwrap_or_default()
    }

    /// For each state, its running time, if that is measured wherever the state is.
    pub(super) fn running_by_state(&self) -> IdVec<StateId, Option<f64>> {
        let mut running = self.states.defs.map(|_| Some(0.0));
        let mut unknown = self.states.defs.map(|_| 0.0);
        for (&(state, actor), share) in &self.shares {
            let Some(state) = state else { continue };
            let paused = self.paused(Some(state), actor);
            let own = (share.seconds - paused.seconds()).max(0.0);
            let is_measured = self.actors.spans[actor].is_measured || share.seconds == 0.0;
            running[state] = running[state].filter(|_| is_measured).map(|sum| sum + own);
            unknown[state] += paused.unknown - MAX_UNKNOWN * share.seconds;
        }
        let has_any = self.actors.spans.iter().any(|(_, span)| span.is_measured);
        let is_known = |state| has_any && unknown[state] <= 0.0;
        running.iter().map(|(state, seconds)| seconds.filter(|_| is_known(state))).collect()
    }

    /// An actor's running, blocked and ready time, if they are measured.
    pub(super) fn usage_of(&self, actor: ContainerId) -> [Option<f64>; 3] {
        let span = self.actors.spans[actor];
        let usage = self.activity.usage.actors.get(actor).copied().unwrap_or_default();
        // The threads of an actor that has several may run while one of them is blocked.
        let running = (span.end - span.start - usage.blocked - usage.ready - usage.unknown)
            .max(usage.running_in_states);
        [running, usage.blocked, usage.ready].map(|seconds| span.is_measured.then_some(seconds))
    }

    /// The time for which a thread that another has started is parked outside all states.
    pub(super) fn parked_idle(&self, actor: ContainerId) -> f64 {
        if self.is_spawned(actor) { self.activity.usage.actors[actor].idle } else { 0.0 }
    }

    /// For each actor, the part of that time which has turned out to be waiting for a lock.
    pub(super) fn parked_at_locks(&self) -> IdVec<ContainerId, f64> {
        let mut seconds = self.actors.spans.map(|_| 0.0);
        for (key, group) in &self.activity.contention {
            let is_parked = key.role == WaitRole::Wait && key.state.is_none();
            if is_parked && self.kind_of(key, group) == ContentionKind::Lock {
                group.waiters.iter().for_each(|(&waiter, waited)| seconds[waiter] += waited);
            }
        }
        seconds
    }

    pub(super) fn is_spawned(&self, actor: ContainerId) -> bool {
        self.activity.usage.actors.get(actor).is_some_and(|usage| usage.is_spawned)
    }

    pub fn contention(&self) -> Vec<Contention> {
        let ranked = |seconds: &BTreeMap<ContainerId, f64>| {
            let rows = sort_by_seconds(seconds.iter().collect(), |row| *row.1);
            rows.into_iter().map(|(&actor, _)| self.actors.named(actor)).collect::<Vec<_>>()
        };
        let rows = self.activity.contention.iter().filter_map(|(key, group)| {
            Some(Contention {
                kind: self.kind_of(key, group),
                state: key.state.map(|state| self.state(state)),
                held_by: key.holder.map(|state| self.state(state)),
                cause: ranked(&group.causes).into_iter().next()?,
                containers: ranked(&group.waiters),
                seconds: group.seconds,
                waits: group.waits,
                longest: self.actors.place(group.longest_waiter, group.longest.during),
                is_main: key.is_main,
                is_parallel: key
                    .holder
                    .is_some_and(|it| !self.activity.usage.overlaps.is_exclusive(it)),
            })
        });
        sort_by_seconds(rows.collect(), |row| row.seconds)
    }

    fn kind_of(&self, key: &GroupKey, group: &Group) -> ContentionKind {
        let is_most = |seconds: f64| seconds > 0.5 * group.seconds;
        let is_exclusive =
            key.holder.is_some_and(|it| self.activity.usage.overlaps.is_exclusive(it));
        let does_the_same =
            |waiter| key.holder.is_some() && self.shares.contains_key(&(key.holder, waiter));
        let of_peers = group.waiters.iter().filter(|(waiter, _)| does_the_same(**waiter));
        let are_peers = is_most(of_peers.map(|(_, seconds)| seconds).sum());
        let (are_several, is_together) =
            (group.waiters.len() > 1, is_most(group.released_together));
        let are_workers = group.waiters.keys().all(|&waiter| self.is_spawned(waiter));
        let is_idle = |&actor: &ContainerId| self.parked_idle(actor) > 0.8 * group.seconds;
        let has_pool = self.actors.active().filter(is_idle).count() > 2;
        match key.role {
            WaitRole::Lock => ContentionKind::Lock,
            WaitRole::Join => ContentionKind::Join,
            // Some locks park each thread on an object of its own.
            _ if is_exclusive && is_most(group.followed) && !is_together => ContentionKind::Lock,
            _ if are_peers && (!is_exclusive || is_together) => ContentionKind::Imbalance,
            _ if is_together && key.holder.is_some() => ContentionKind::Exclusive,
            _ if are_workers
                && key.state.is_none()
                && (are_several || has_pool || key.holder.is_none()) =>
            {
                ContentionKind::Idle
            }
            _ => ContentionKind::Handoff,
        }
    }
}
