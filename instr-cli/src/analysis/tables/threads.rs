//! The running, blocked and ready time of states and actors.

use instr_trace::model::{ContainerId, IdVec};

use super::Tables;
use crate::analysis::intake::StateId;
use crate::analysis::threads::Paused;

impl Tables<'_> {
    /// The part of an actor's self time in a state in which it didn't run.
    pub(super) fn paused(&self, state: Option<StateId>, actor: ContainerId) -> Paused {
        self.activity.usage.paused.get(&(state, actor)).copied().unwrap_or_default()
    }

    /// For each state, its running time, if that is measured wherever the state is.
    pub(super) fn running_by_state(&self) -> IdVec<StateId, Option<f64>> {
        let mut running = self.states.defs.map(|_| Some(0.0));
        for (&(state, actor), share) in &self.shares {
            let Some(state) = state else { continue };
            let own = (share.seconds - self.paused(Some(state), actor).seconds()).max(0.0);
            let is_measured = self.actors.spans[actor].is_measured;
            running[state] = running[state].filter(|_| is_measured).map(|sum| sum + own);
        }
        running
    }

    /// An actor's running, blocked and ready time, if they are measured.
    pub(super) fn usage_of(&self, actor: ContainerId) -> [Option<f64>; 3] {
        let span = self.actors.spans[actor];
        let usage = self.activity.usage.actors.get(actor).copied().unwrap_or_default();
        // The threads of an actor that has several may run while one of them is blocked.
        let running =
            (span.end - span.start - usage.blocked - usage.ready).max(usage.running_in_states);
        [running, usage.blocked, usage.ready].map(|seconds| span.is_measured.then_some(seconds))
    }

    /// The time for which a thread that another has started is parked outside all states.
    pub(super) fn parked_idle(&self, actor: ContainerId) -> f64 {
        let usage = self.activity.usage.actors.get(actor);
        usage.filter(|usage| usage.is_spawned).map_or(0.0, |usage| usage.idle)
    }
}
