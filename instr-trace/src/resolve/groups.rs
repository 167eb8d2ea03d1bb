//! The members of the communicators that calls name.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::model::{Catalog, CommunicatorId, Group, IdVec, WorldRank};

pub(super) struct Groups {
    /// `None` for a communicator whose members aren't distinct ranks of the world.
    groups: IdVec<CommunicatorId, Option<Rc<Group>>>,
    /// A program's own world communicator is the one that calls without `comm` use.
    canonical: IdVec<CommunicatorId, CommunicatorId>,
    pub numbers: FxHashMap<CommunicatorId, u32>,
    pub world_size: u32,
}

impl Groups {
    pub fn new(catalog: &Catalog) -> Self {
        let world_size = catalog.world_size();
        let groups: IdVec<_, _> = (catalog.communicators.iter())
            .map(|(id, communicator)| match id {
                CommunicatorId::WORLD => (0..world_size).map(WorldRank).collect(),
                _ => communicator.members.clone(),
            })
            .map(|members| Group::new(members, world_size).map(Rc::new))
            .collect();
        let canonical = (catalog.communicators.iter())
            .map(|(id, communicator)| {
                let is_world =
                    groups[id].as_ref().is_some_and(|group: &Rc<Group>| group.is_world());
                if is_world && communicator.id == 0 { CommunicatorId::WORLD } else { id }
            })
            .collect();
        let numbers = FxHashMap::from_iter([(CommunicatorId::WORLD, 0)]);
        Self { groups, canonical, numbers, world_size }
    }

    /// The communicator that a record names, if it is a usable one.
    #[inline]
    pub fn find(&self, recorded: u64) -> Option<(CommunicatorId, &Rc<Group>)> {
        let id = *self.canonical.get(CommunicatorId(recorded.try_into().ok()?))?;
        Some((id, self.groups[id].as_ref()?))
    }

    #[inline]
    pub fn get(&self, id: CommunicatorId) -> Option<&Rc<Group>> {
        self.groups[id].as_ref()
    }

    /// The world rank of a member.
    #[inline]
    pub fn world_rank(&self, id: CommunicatorId, local: i64) -> Option<WorldRank> {
        self.get(id)?.members().get(usize::try_from(local).ok()?).copied()
    }

    /// Takes the number that the ranks have agreed on.
    #[cfg(feature = "parquet")]
    pub fn set_number(&mut self, id: CommunicatorId, number: u32) {
        self.numbers.insert(id, number);
    }

    /// Numbers communicators in the order in which the output meets them.
    pub fn number(&mut self, id: CommunicatorId) -> u32 {
        let next = self.numbers.len() as u32;
        *self.numbers.entry(id).or_insert(next)
    }
}
