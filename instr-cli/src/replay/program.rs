//! A run as lists of steps.

use std::collections::BTreeSet;
use std::num::NonZero;
use std::sync::Arc;

use instr_trace::collectives::{Blocks, Plan};
use instr_trace::model::{Collective, ContainerId, IdVec, WorldRank};
use rustc_hash::FxHashMap;

use super::call_times::CallTimes;
use super::{GateId, Participation, StepLists};

/// What a replay needs of a run.
pub struct Program {
    pub flows: IdVec<ContainerId, Flow>,
    pub steps: StepLists,
    pub groups: Vec<Group>,
    /// For the collectives whose members give different sizes, each one's block, or a single one for all.
    pub uneven_blocks: FxHashMap<GateId, Vec<u64>>,
    pub call_times: CallTimes,
    /// For the row of a task, the threads that ran it, each from a time on. Only for a timeline.
    pub hosts: FxHashMap<ContainerId, Vec<(f64, ContainerId)>>,
    /// Whether a thread is taken to wait for threads that it never waited for in the run.
    pub infers_joins: bool,
    pub has_locks: bool,
    /// The names of the declared waits that keep their measured causes.
    pub fixed_waits: BTreeSet<Arc<str>>,
    /// How many declared waits have ended without a cause.
    pub cancelled_waits: u64,
    /// The first locks, which are those of a simulation.
    pub resources: Vec<Resource>,
    pub servers: FxHashMap<ContainerId, Server>,
    /// Where locks are taken in a new order, the measured time over that of an unchanged replay.
    pub correction: f64,
    pub is_real_mpi: bool,
    pub keeps_timeline: bool,
    pub start: f64,
    pub end: f64,
    /// The time from the end of the last flow to the end of the run.
    pub tail: f64,
}

/// What is known of a row besides its steps.
#[derive(Clone, Copy, Default)]
pub struct Flow {
    /// The rank or the other container that the row counts for.
    pub actor: ContainerId,
    pub rank: Option<WorldRank>,
    /// Whether the run ends without waiting for it.
    pub is_background: bool,
    /// Whether that is because it seems only to display what other rows do.
    pub is_follower: bool,
    /// The tracer's own work after each of its MPI calls.
    pub overhead: f64,
}

/// A lock that goes strictly to the first in line, and that several may hold at once.
pub struct Resource {
    /// The name of the wait for it.
    pub name: Arc<str>,
    pub capacity: NonZero<u32>,
    /// Otherwise those who are waiting keep their measured order.
    pub is_first_come_first_served: bool,
}

/// A row that only runs the jobs that others ask it for.
#[derive(Clone, Copy)]
pub struct Server {
    /// The first of the servers that share its queue.
    pub queue: ContainerId,
    pub is_first_come_first_served: bool,
    pub last_reply: f64,
    /// Whether the trace ends within one of its jobs.
    pub has_unanswered_job: bool,
}

/// The members of a communicator.
#[derive(Default)]
pub struct Group {
    pub members: Vec<ContainerId>,
    /// The collectives that they call.
    pub kinds: Vec<Collective>,
}

impl Program {
    /// The bytes that one member of a collective has for another.
    pub fn block(&self, part: &Participation, from: usize, to: usize) -> u64 {
        let kind = self.groups[part.group as usize].kinds[usize::from(part.kind)];
        let owner = if kind == Collective::Scatterv { to } else { from };
        let blocks = self.uneven_blocks.get(&part.collective);
        blocks.map_or(part.bytes, |blocks| blocks[owner.min(blocks.len() - 1)])
    }

    /// The collective that `part` belongs to, whose sizes `block` gives as [`Self::block`] does.
    pub fn plan<'a>(
        &self,
        part: &Participation,
        block: &'a dyn Fn(usize, usize) -> u64,
    ) -> Plan<'a> {
        let group = &self.groups[part.group as usize];
        let is_uneven = self.uneven_blocks.get(&part.collective).is_some_and(|it| it.len() > 1);
        Plan {
            kind: group.kinds[usize::from(part.kind)],
            size: group.members.len(),
            root: part.root as usize,
            blocks: if is_uneven { Blocks::Between(block) } else { Blocks::Even(block(0, 0)) },
        }
    }
}
