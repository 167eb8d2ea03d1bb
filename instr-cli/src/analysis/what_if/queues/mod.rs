//! Finds the queues of a simulation, which a replay serves in a new order, and its barriers.
//!
//! A simulator either gives a server a container of its own, or has each job hold a resource while
//! it works on its own container. Either shows only in the declared waits.

mod barriers;
mod idle_waits;
mod resources;
mod servers;

use std::io;

use instr_trace::model::ContainerId;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Source;
use super::points::{Awaited, Happening, SortedPoints};
use crate::analysis::intake::{Record, StateId};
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

/// A wait that has a cause, from its row and its start.
type Wait = (ContainerId, f64, Awaited);

enum Item {
    Wait(Wait),
    Record(Record),
}

/// Goes through the records and the waits in time order. The waits of an instant come first.
fn for_each(
    source: &Source<'_>,
    points: &SortedPoints,
    mut take: impl FnMut(Item),
) -> io::Result<()> {
    let mut coming = points.tape.items();
    let mut next = coming.next()?;
    source.records.for_each(|record| {
        while let Some(point) = next.filter(|point| point.time <= record.time) {
            next = coming.next()?;
            if let Happening::Wait(wait) = point.what {
                take(Item::Wait((point.row, point.time, wait)));
            }
        }
        take(Item::Record(record));
        Ok(())
    })
}
