//! Finds the containers that only display what others do, such as the row of a simulated queue.
//!
//! Such a container has no dependency, is idle at times, and changes only at instants at which a
//! container that has dependencies changes too. A replay keeps the lengths of its states, so the
//! run must not wait for it.

use instr_trace::model::{ContainerId, IdVec};

#[derive(Clone, Copy, Default, PartialEq)]
enum Relation {
    #[default]
    Unknown,
    /// It waits for others, or others wait for it.
    Connected,
    /// It has changed on its own.
    Independent,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Actor {
    relation: Relation,
    has_idled: bool,
}

pub(super) struct Followers {
    actors: IdVec<ContainerId, Actor>,
    /// The actors that have changed at this instant, and whose relation was unknown then.
    changed: Vec<ContainerId>,
    has_connected_changed: bool,
}

impl Followers {
    pub fn new(actors: IdVec<ContainerId, Actor>) -> Self {
        Self { actors, changed: Vec::new(), has_connected_changed: false }
    }

    #[inline]
    pub fn note_change(&mut self, actor: ContainerId) {
        match self.actors[actor].relation {
            Relation::Unknown => self.changed.push(actor),
            Relation::Connected => self.has_connected_changed = true,
            Relation::Independent => {}
        }
    }

    #[inline]
    pub fn note_dependency(&mut self, actor: ContainerId) {
        self.actors[actor].relation = Relation::Connected;
    }

    pub fn note_idle_time(&mut self, actor: ContainerId) {
        self.actors[actor].has_idled = true;
    }

    #[inline]
    pub fn end_instant(&mut self) {
        let is_explained = std::mem::take(&mut self.has_connected_changed)
            || self.changed.iter().any(|&it| self.actors[it].relation == Relation::Connected);
        for actor in self.changed.drain(..).filter(|_| !is_explained) {
            self.actors[actor].relation = Relation::Independent;
        }
    }

    pub fn contains(&self, actor: ContainerId) -> bool {
        self.actors[actor].relation == Relation::Unknown && self.actors[actor].has_idled
    }
}
