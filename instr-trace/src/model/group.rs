//! The members of a communicator.

use rustc_hash::FxHashMap;

use super::WorldRank;

/// World ranks, in the order of their local ranks.
#[derive(Debug)]
pub struct Group {
    members: Vec<WorldRank>,
    local_ranks: FxHashMap<WorldRank, usize>,
    is_world: bool,
}

impl Group {
    /// `None` unless the members are distinct ranks of a world of that size.
    pub fn new(members: Vec<WorldRank>, world_size: u32) -> Option<Self> {
        let local_ranks: FxHashMap<_, _> = members.iter().copied().zip(0..).collect();
        let is_world = members.iter().map(|member| member.0).eq(0..world_size);
        (local_ranks.len() == members.len() && members.iter().all(|member| member.0 < world_size))
            .then_some(Self { members, local_ranks, is_world })
    }

    pub(crate) fn len(&self) -> usize {
        self.members.len()
    }

    /// Whether the members are all ranks, in the world's order.
    pub(crate) fn is_world(&self) -> bool {
        self.is_world
    }

    /// The members, in the order of their local ranks.
    pub fn members(&self) -> &[WorldRank] {
        &self.members
    }

    /// The local rank of `rank`, if it is a member.
    #[inline]
    pub(crate) fn local_rank(&self, rank: WorldRank) -> Option<usize> {
        match self.is_world {
            true => Some(rank.0 as usize).filter(|&local| local < self.len()),
            false => self.local_ranks.get(&rank).copied(),
        }
    }
}
