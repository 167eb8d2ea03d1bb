//! Adds up, row by row, the time in which states and actors didn't run.

use instr_trace::model::{ContainerId, IdVec, Role, TypeId, WaitRole, built_in};
use rustc_hash::FxHashMap;

use super::overlap::Overlaps;
use crate::analysis::intake::{Actors, StateId, States};

/// Time in which something didn't run.
#[derive(Clone, Copy, Default)]
pub struct Paused {
    /// Its thread was blocked, whether or not the cause is known.
    pub blocked: f64,
    /// It was a task between two polls, or in a declared wait.
    pub suspended: f64,
    /// It could have run: it had no core, or had been woken.
    pub ready: f64,
    /// It is not known whether it ran: the trace ended before its thread's next record.
    pub unknown: f64,
}

impl Paused {
    pub fn seconds(self) -> f64 {
        self.blocked + self.suspended + self.ready + self.unknown
    }
}

#[derive(Clone, Copy, Default)]
pub struct ActorUsage {
    /// The time of its threads. Suspended tasks have no part in it.
    pub blocked: f64,
    pub ready: f64,
    pub unknown: f64,
    /// The part of `blocked` in which it is a worker that has nothing to do.
    pub idle: f64,
    /// The time for which its rows ran inside states.
    pub running_in_states: f64,
    /// Whether another thread has started it.
    pub is_spawned: bool,
}

#[derive(Default)]
pub struct Usage {
    pub actors: IdVec<ContainerId, ActorUsage>,
    /// By state and actor. `None` is the time outside all states.
    pub paused: FxHashMap<(Option<StateId>, ContainerId), Paused>,
    pub overlaps: Overlaps,
}

#[derive(Default)]
struct Row {
    /// The open states that are no waits.
    open: Vec<(TypeId, StateId)>,
    /// The open waits. The innermost counts.
    waits: Vec<(TypeId, WaitRole)>,
    /// Whether that has been woken.
    is_woken: bool,
    /// The beginning of a wait that was woken before it began.
    woken_early: Option<f64>,
    /// The state that it is at work in: it doesn't wait for another there.
    active: Option<StateId>,
    counted: f64,
}

pub struct UsageFollower<'a> {
    states: &'a States,
    actors: &'a Actors<'a>,
    rows: IdVec<ContainerId, Row>,
    usage: Usage,
}

impl<'a> UsageFollower<'a> {
    pub fn new(states: &'a States, actors: &'a Actors<'a>) -> Self {
        let new = |id| ActorUsage { is_spawned: actors.is_beside_main(id), ..Default::default() };
        let usage = Usage { actors: actors.spans.ids().map(new).collect(), ..Usage::default() };
        Self { states, actors, rows: actors.spans.map(|_| Row::default()), usage }
    }

    pub fn push(&mut self, time: f64, row: ContainerId, state: StateId) {
        self.count(time, row);
        let (def, at) = (&self.states.defs[state], &mut self.rows[row]);
        match def.role {
            Role::Wait(role) => {
                at.waits.push((def.kind, role));
                at.is_woken = at.woken_early.take() == Some(time);
                self.usage.actors[self.actors.of(row)].is_spawned |= role == WaitRole::Start;
            }
            _ => at.open.push((def.kind, state)),
        }
        self.update_active(time, row);
    }

    pub fn pop(&mut self, time: f64, row: ContainerId, kind: TypeId) {
        self.count(time, row);
        let at = &mut self.rows[row];
        if at.waits.last().is_some_and(|wait| wait.0 == kind) {
            at.waits.pop();
            at.is_woken = false;
        } else if let Some(index) = at.open.iter().rposition(|open| open.0 == kind) {
            at.open.remove(index);
        }
        self.update_active(time, row);
    }

    fn update_active(&mut self, time: f64, row: ContainerId) {
        let (state, at) = (self.state_of(row), &mut self.rows[row]);
        let is_own_doing =
            |wait: &(_, WaitRole)| matches!(wait.1, WaitRole::Blocked | WaitRole::Ready);
        let active = state.filter(|_| at.waits.iter().all(is_own_doing));
        self.usage.overlaps.change(time, std::mem::replace(&mut at.active, active), active);
    }

    /// Whether the actor is a thread that no other has started.
    pub fn is_main(&self, actor: ContainerId) -> bool {
        !self.usage.actors[actor].is_spawned && self.actors.type_name(actor) == built_in::THREAD
    }

    /// Notes that the row's innermost wait has been woken, and is ready from now on.
    pub fn wake(&mut self, time: f64, row: ContainerId) {
        self.count(time, row);
        self.rows[row].is_woken = true;
    }

    /// Notes that the wait that is about to begin has been woken already.
    pub fn wake_early(&mut self, time: f64, row: ContainerId) {
        self.rows[row].woken_early = Some(time);
    }

    /// The row's innermost state that is no wait.
    pub fn state_of(&self, row: ContainerId) -> Option<StateId> {
        self.rows[row].open.last().map(|open| open.1)
    }

    fn count(&mut self, time: f64, row: ContainerId) {
        let (state, actor, at) = (self.state_of(row), self.actors.of(row), &mut self.rows[row]);
        let seconds = time - std::mem::replace(&mut at.counted, time);
        let times = &mut self.usage.actors[actor];
        let Some(&(_, role)) = at.waits.last() else {
            if time == self.actors.end && self.actors.spans[actor].is_cut_off && state.is_some() {
                self.usage.paused.entry((state, actor)).or_default().unknown += seconds;
                times.unknown += seconds;
            } else if state.is_some() {
                times.running_in_states += seconds;
            }
            return;
        };
        let paused = self.usage.paused.entry((state, actor)).or_default();
        let is_ready = at.is_woken || role == WaitRole::Ready;
        match (role, is_ready) {
            (WaitRole::Suspended | WaitRole::Declared, true) => paused.ready += seconds,
            (WaitRole::Suspended | WaitRole::Declared, false) => paused.suspended += seconds,
            (_, true) => {
                paused.ready += seconds;
                times.ready += seconds;
            }
            (_, false) => {
                paused.blocked += seconds;
                times.blocked += seconds;
                times.idle += if state.is_none() && matches!(role, WaitRole::Wait | WaitRole::Yield)
                {
                    seconds
                } else {
                    0.0
                };
            }
        }
    }

    pub fn finish(self) -> Usage {
        self.usage
    }
}
