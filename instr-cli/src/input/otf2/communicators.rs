//! The members of an archive's MPI communicators.

use instr_trace::model::WorldRank;
use rustc_hash::FxHashMap;

use crate::otf2::records::{Group, GroupRef, group_type, paradigm};

pub struct Communicator {
    /// Empty for `MPI_COMM_SELF`. An inter-communicator has one group after the other.
    members: Vec<WorldRank>,
    places: FxHashMap<WorldRank, usize>,
    /// The size of the first group of an inter-communicator.
    first_group: Option<usize>,
    has_world_ranks: bool,
    pub is_world: bool,
}

impl Communicator {
    /// `None` unless its groups are made of the `world_size` ranks of MPI.
    pub fn of(
        (one, other): (GroupRef, Option<GroupRef>),
        groups: &FxHashMap<GroupRef, Group>,
        world_size: usize,
        is_named_world: bool,
    ) -> Option<Self> {
        let find = |id| groups.get(&id).filter(|group| group.paradigm == paradigm::MPI);
        let (one, other) = (find(one)?, other.map_or(Some(None), |id| find(id).map(Some))?);
        let listed = one.members.iter().chain(other.iter().flat_map(|group| &group.members));
        let rank = |&member: &u64| (member < world_size as u64).then_some(WorldRank(member as u32));
        let members = match one.kind {
            group_type::SELF => Vec::new(),
            _ => listed.map(rank).collect::<Option<_>>()?,
        };
        let is_everyone = members.iter().map(|rank| rank.0 as usize).eq(0..world_size);
        Some(Self {
            places: members.iter().copied().zip(0..).collect(),
            members,
            first_group: other.map(|_| one.members.len()),
            has_world_ranks: one.has_world_ranks,
            is_world: is_named_world && is_everyone,
        })
    }

    /// The members, as the rank `own` has them.
    pub fn members<'a>(&'a self, own: &'a WorldRank) -> &'a [WorldRank] {
        if self.is_self() { std::slice::from_ref(own) } else { &self.members }
    }

    pub fn is_self(&self) -> bool {
        self.members.is_empty()
    }

    pub fn is_inter(&self) -> bool {
        self.first_group.is_some()
    }

    /// The place among the members of the rank that an event of `own` names. `None` for
    /// `MPI_PROC_NULL`.
    pub fn place_of(&self, named: u32, own: WorldRank) -> Option<usize> {
        if self.has_world_ranks && !self.is_self() {
            return self.places.get(&WorldRank(named)).copied();
        }
        let is_in_first = |size: &usize| self.places.get(&own).is_some_and(|place| place < size);
        let place = named as usize + self.first_group.filter(is_in_first).unwrap_or(0);
        (place < self.members(&own).len()).then_some(place)
    }

    pub fn world_rank(&self, named: u32, own: WorldRank) -> Option<WorldRank> {
        Some(self.members(&own)[self.place_of(named, own)?])
    }
}
