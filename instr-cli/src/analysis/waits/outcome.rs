//! What is left once all calls have been gone through.

use instr_trace::model::{ContainerId, IdVec};
use rustc_hash::FxHashMap;

use super::calls::WaitSums;
use super::messages::Flow;
use crate::analysis::intake::{Actors, StateId};

/// What the calls and messages of a trace amount to.
pub struct Communication {
    pub waits: WaitSums,
    pub traffic: FxHashMap<(ContainerId, ContainerId), Flow>,
    /// `None` for an actor that makes no call.
    pub seconds_in_calls: IdVec<ContainerId, Option<f64>>,
    pub communicates: IdVec<StateId, bool>,
    pub last_to_finalize: Option<(ContainerId, f64)>,
    pub doubts: Doubts,
    pub has_collectives: bool,
}

/// Counts of what makes the waits less than certain.
pub struct Doubts {
    pub backward_messages: u64,
    pub unmatched_collectives: u64,
    pub guessed_collectives: u64,
}

impl Communication {
    /// Where the critical path ends, if calls depend on each other at all.
    pub fn last_to_end(&self, actors: &Actors<'_>) -> Option<(ContainerId, f64)> {
        let calls = |&actor: &ContainerId| self.seconds_in_calls[actor].is_some();
        if self.traffic.is_empty() && !self.has_collectives {
            return None;
        }
        actors.active().find(calls)?;
        let ends = actors.active().filter(|actor| calls(actor) || actors.rank(*actor).is_some());
        let ends = ends.map(|actor| (actor, actors.spans[actor].end));
        self.last_to_finalize.or_else(|| ends.min_by(|a, b| b.1.total_cmp(&a.1)))
    }
}
