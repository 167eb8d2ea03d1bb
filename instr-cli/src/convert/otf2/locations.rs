//! The locations and the processes of an archive, and the regions that are open on each.
//!
//! A location has one stack for all types of state. A state that doesn't nest with those of other
//! types goes on a further location of its container.

use std::collections::BTreeMap;

use instr_trace::model::{ContainerId, IdVec, Role, ValueId, WorldRank};
use rustc_hash::FxHashMap;

use crate::input::{Paths, Reading};
use crate::otf2::records::Ticks;

/// An index into the locations. Those of the ranks' main threads come first.
pub type LocationId = usize;

#[derive(Clone, Copy)]
pub struct OpenState {
    pub value: ValueId,
    /// Among the states of its type.
    pub depth: u32,
    pub role: Role,
    pub times: [Ticks; 2],
}

pub struct Location {
    pub name: String,
    /// An index into the processes. That of a rank is its number in the archive.
    pub process: usize,
    pub open: Vec<OpenState>,
}

pub struct Locations<'a> {
    reading: &'a Reading,
    paths: Paths,
    /// The archive numbers the ranks without gaps.
    ranks: BTreeMap<WorldRank, u32>,
    pub all: Vec<Location>,
    /// The name of each, and its first location.
    pub processes: Vec<(String, LocationId)>,
    /// For what belongs to no rank, the process by the parent.
    process_of_parent: FxHashMap<ContainerId, usize>,
    of_container: IdVec<ContainerId, Vec<LocationId>>,
}

impl<'a> Locations<'a> {
    pub fn new(reading: &'a Reading) -> Self {
        let catalog = &reading.catalog;
        let mut ranks =
            BTreeMap::from_iter(catalog.containers.iter().filter_map(|it| Some((it.1.rank?, 0))));
        ranks.values_mut().zip(0..).for_each(|(number, next)| *number = next);
        let main_thread =
            |process| Location { name: "Master thread".into(), process, open: Vec::new() };
        Self {
            reading,
            paths: Paths::of(catalog),
            all: (0..ranks.len()).map(main_thread).collect(),
            processes: ranks.keys().map(|rank| format!("MPI Rank {rank}")).zip(0..).collect(),
            ranks,
            process_of_parent: FxHashMap::default(),
            of_container: IdVec::default(),
        }
    }

    pub fn world_size(&self) -> usize {
        self.ranks.len()
    }

    pub fn ids(&self) -> std::ops::Range<LocationId> {
        0..self.all.len()
    }

    /// A rank's number in the archive.
    pub fn number_of(&self, rank: WorldRank) -> Option<u32> {
        self.ranks.get(&rank).copied()
    }

    /// The number of the rank that a container is, or is part of.
    pub fn rank_of(&self, container: ContainerId) -> Option<u32> {
        self.number_of(self.reading.catalog.containers[self.reading.actors[container]].rank?)
    }

    /// The number of the rank that a location belongs to.
    pub fn rank_at(&self, location: LocationId) -> Option<u32> {
        let process = self.all[location].process;
        (process < self.world_size()).then_some(process as u32)
    }

    fn add(&mut self, container: ContainerId) -> LocationId {
        let (catalog, id) = (&self.reading.catalog, self.all.len());
        let (rank, parent) = (self.rank_of(container), catalog.containers[container].parent);
        let process = rank.map(|rank| rank as usize).unwrap_or_else(|| {
            *self.process_of_parent.entry(parent).or_insert_with(|| {
                let is_top = parent == ContainerId::ROOT;
                let name = if is_top { "process".into() } else { self.paths.path(parent, catalog) };
                self.processes.push((name, id));
                self.processes.len() - 1
            })
        });
        let own = self.of_container.grow_to(container);
        let name = match (self.paths.label(container), own.len()) {
            (label, 0) => label.into(),
            (label, lane) => format!("{label} lane {lane}"),
        };
        own.push(id);
        self.all.push(Location { name, process, open: Vec::new() });
        id
    }

    /// The first location of a container, if it has one. A rank that migrates has the same on all
    /// its hosts.
    pub fn find(&self, container: ContainerId) -> Option<LocationId> {
        let rank = self.reading.catalog.containers[container].rank;
        let main_thread = || Some(self.number_of(rank?)? as LocationId);
        self.of_container.get(container).and_then(|own| own.first().copied()).or_else(main_thread)
    }

    /// The same, after adding one if need be.
    pub fn of(&mut self, container: ContainerId) -> LocationId {
        let Some(first) = self.find(container) else { return self.add(container) };
        let own = self.of_container.grow_to(container);
        own.extend(own.is_empty().then_some(first));
        first
    }

    /// The location with a container's innermost call that communicates, and that call.
    pub fn call_on(&mut self, container: ContainerId) -> (LocationId, Option<OpenState>) {
        let first = self.of(container);
        let calls = self.of_container[container].iter().find_map(|&id| {
            Some((id, self.all[id].open.iter().rfind(|state| state.role.communicates()).copied()?))
        });
        calls.map_or((first, None), |(id, call)| (id, Some(call)))
    }

    pub fn enter(&mut self, container: ContainerId, state: OpenState) -> LocationId {
        self.of(container);
        let nests = |&&id: &&LocationId| {
            self.all[id].open.last().is_none_or(|it| state.times[1] <= it.times[1])
        };
        let fitting = self.of_container[container].iter().find(nests).copied();
        let id = fitting.unwrap_or_else(|| self.add(container));
        self.all[id].open.push(state);
        id
    }

    /// Ends a state, and returns its location and the states of other types above it, which end at
    /// the same time. `None` if it has been ended so.
    pub fn leave(
        &mut self,
        container: ContainerId,
        (value, depth): (ValueId, u32),
    ) -> Option<(LocationId, Vec<OpenState>)> {
        self.of_container.grow_to(container).iter().find_map(|&id| {
            let open = &mut self.all[id].open;
            let index = open.iter().rposition(|it| (it.value, it.depth) == (value, depth))?;
            let above = open.split_off(index + 1);
            open.pop();
            Some((id, above))
        })
    }
}
