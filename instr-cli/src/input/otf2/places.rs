//! Defines the container of each location, and the state of each region.

use std::io;

use instr_trace::journal::{Context, Head, Key, Kind, Payload};
use instr_trace::model::{
    ContainerId, SiteId, TaskId, Time, TypeKind, ValueId, WorldRank, built_in,
};
use rustc_hash::FxHashMap;

use super::definitions::{Definitions, Region};
use super::transcript::{STATE_TYPE, Transcript};
use crate::otf2::records::{Location, RegionRef, location_type};

/// The containers and the states that have been defined.
pub struct Places {
    ranks: Vec<ContainerId>,
    processes: FxHashMap<u32, ContainerId>,
    states: FxHashMap<RegionRef, ValueId>,
    tasks: u32,
}

impl Places {
    pub fn new(definitions: &Definitions, transcript: &mut Transcript) -> io::Result<Self> {
        let ranks = (0..definitions.main_threads.len() as u32).map(|rank| {
            let name = format!("rank-{rank}");
            transcript.container(ContainerId::ROOT, built_in::RANK, name, Some(WorldRank(rank)))
        });
        let (ranks, (processes, states, tasks)) =
            (ranks.collect::<Result<_, _>>()?, Default::default());
        Ok(Self { ranks, processes, states, tasks })
    }

    /// Creates a location's container, and returns it with the context of its calls. Those of a
    /// rank's other threads are made on the rank, whose requests they share.
    pub fn create(
        &mut self,
        location: &Location,
        now: Time,
        definitions: &Definitions,
        transcript: &mut Transcript,
    ) -> io::Result<(ContainerId, Context)> {
        let rank = definitions.rank_of(location).map(|rank| rank.0 as usize);
        let name = match definitions.text(location.name) {
            "" => format!("location {}", location.id),
            name => name.into(),
        };
        let parent = match (rank, self.processes.get(&location.process)) {
            (Some(rank), _) => self.ranks[rank],
            (None, Some(&process)) => process,
            (None, None) => {
                let name = definitions.process_names.get(&location.process);
                let name = name.map_or("process", |&name| definitions.text(name)).into();
                let process = transcript.container(ContainerId::ROOT, "PROCESS", name, None)?;
                *self.processes.entry(location.process).or_insert(process)
            }
        };
        let row = match location.kind {
            _ if rank.is_some_and(|rank| definitions.main_threads[rank] == location.id) => parent,
            location_type::THREAD => transcript.container(parent, built_in::THREAD, name, None)?,
            location_type::ACCELERATOR_STREAM => {
                transcript.container(parent, "STREAM", name, None)?
            }
            _ => transcript.container(parent, "LOCATION", name, None)?,
        };
        self.tasks += 1;
        let own = Context {
            container: row,
            task_id: TaskId::new(self.tasks, false),
            parent: TaskId::NONE,
        };
        let (mut payload, mut created) = (Payload::default(), now);
        if rank.is_some() && row != parent {
            payload.put_unsigned(Key::Part, 1);
            // At one time, a rank's records come before those of its rows.
            created = Time::from_seconds(created.seconds().next_down()).unwrap_or_default();
        }
        let stamp = transcript.stamp(created);
        transcript.write(own, Head::new(Kind::Create, SiteId::UNKNOWN, 0), stamp, &payload);
        Ok((row, Context { container: if rank.is_some() { parent } else { row }, ..own }))
    }

    pub fn state_of(
        &mut self,
        id: RegionRef,
        region: &Region,
        transcript: &mut Transcript,
    ) -> io::Result<ValueId> {
        if let Some(&state) = self.states.get(&id) {
            return Ok(state);
        }
        let kind = if region.is_instant { TypeKind::Event } else { TypeKind::State };
        let usual_type =
            if region.mpi_function.is_some() { built_in::MPI_STATE } else { STATE_TYPE };
        // A poll names the lane of its task, which an archive has no place for.
        let own_type = region.own_type.as_deref().filter(|&name| name != built_in::POLL);
        let state = transcript.value_named(kind, own_type.unwrap_or(usual_type), &region.name)?;
        Ok(*self.states.entry(id).or_insert(state))
    }
}
