//! Finds the queues of a simulation, which a replay serves in a new order, and its barriers.
//!
//! A simulator either gives a server a container of its own, or has each job hold a resource while
//! it works on its own container. Either shows only in the declared waits.

mod barriers;
mod idle_waits;
mod load;
mod resources;
mod servers;

use std::io;

use instr_trace::model::ContainerId;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Source;
use super::points::SortedPoints;
use crate::analysis::intake::StateId;
use crate::replay::Server;
pub(super) use resources::Resource;

#[derive(Default)]
pub(super) struct Queues {
    pub servers: FxHashMap<ContainerId, Server>,
    /// The waits of servers for their next client.
    pub idle_waits: FxHashSet<StateId>,
    pub resources: Vec<Resource>,
    pub barriers: FxHashSet<StateId>,
}

impl Queues {
    pub fn is_for_resource(&self, wait: StateId) -> bool {
        self.resources.iter().any(|resource| resource.wait == wait)
    }

    pub fn of(source: &Source<'_>, points: &SortedPoints) -> io::Result<Self> {
        let causes = points.awaited_containers.iter().copied();
        let causes = Vec::from_iter(causes.filter(|&row| is_simulated(row, source.actors)));
        if causes.is_empty() {
            return Ok(Self::default());
        }
        let idle_waits = idle_waits::find(points)?;
        let servers = servers::find(source, points, &causes, &idle_waits)?;
        Ok(Self {
            servers,
            idle_waits,
            resources: resources::find(source)?,
            barriers: barriers::find(points)?,
        })
    }
}

/// Whether a row is a container that is neither a rank nor a thread, and so idle outside its states.
pub(super) fn is_simulated(row: ContainerId, actors: &super::Actors<'_>) -> bool {
    actors.of(row) == row && actors.rank(row).is_none() && !actors.spans[row].is_measured
}
