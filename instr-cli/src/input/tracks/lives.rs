//! Containers, each of which outlives all that is in it.

use instr_trace::model::{ContainerId, Event, IdVec, WorldRank, built_in};
use rustc_hash::FxHashMap;

use super::{TrackId, Tracks};
use crate::input::text::Quoted;
use crate::input::{Limit, ReadError, RepairKind};

#[derive(Default)]
pub(super) struct Life {
    pub is_alive: bool,
    depth: usize,
    created: f64,
    destroyed: f64,
    /// When the last of its children ended.
    childless: Option<f64>,
    children: Vec<ContainerId>,
    pub tracks: Vec<TrackId>,
}

impl Life {
    pub fn of_root() -> Self {
        Self { is_alive: true, created: f64::MIN, ..Self::default() }
    }
}

impl Tracks<'_, '_> {
    pub fn is_alive(&self, container: ContainerId) -> bool {
        self.lives.get(container).is_some_and(|life| life.is_alive)
    }

    /// Starts the life of a container of the catalog, whose parent is alive or is the root.
    pub fn create(&mut self, time: f64, container: ContainerId) -> Result<(), ReadError> {
        let parent = self.lives.grow_to(self.catalog.containers[container].parent);
        parent.children.push(container);
        let depth = parent.depth + 1;
        if depth > Limit::ContainerDepth.most() {
            return Err(self.log.past(Limit::ContainerDepth));
        }
        *self.lives.grow_to(container) =
            Life { is_alive: true, depth, created: time, ..Life::default() };
        self.counts.containers += 1;
        self.emit(time, &Event::Create(container))
    }

    /// Ends a container with all that is open in it, and not before the last of that.
    pub fn destroy(&mut self, time: f64, container: ContainerId) -> Result<(), ReadError> {
        self.cover(time);
        if !self.is_alive(container) {
            return Ok(());
        }
        let last = self.close(time, container)?;
        if last > time {
            let name = Quoted(&self.catalog.containers[container].name);
            self.log.add(
                RepairKind::TimeGoesBack,
                format_args!(
                    "{name} is destroyed at {time}, but is used until {last}; it ends then"
                ),
            );
        }
        Ok(())
    }

    /// For each container, the one that it counts for. All must be destroyed.
    pub(super) fn actors(&mut self) -> IdVec<ContainerId, ContainerId> {
        let mut actors: IdVec<ContainerId, ContainerId> = IdVec::default();
        // A rank that migrates is a new container on each host.
        let mut ranks: FxHashMap<WorldRank, (ContainerId, f64)> = FxHashMap::default();
        for (id, container) in self.catalog.containers.iter() {
            let above = actors.get(container.parent).copied().unwrap_or(id);
            actors.push(match container.rank {
                Some(rank) => {
                    let life = self.lives.grow_to(id);
                    let (first, ended) = ranks.entry(rank).or_insert((id, f64::NEG_INFINITY));
                    let goes_on = *ended <= life.created;
                    *ended = ended.max(life.destroyed);
                    if goes_on { *first } else { id }
                }
                None if self.catalog.containers[above].rank.is_some() => above,
                None if self.catalog.types[container.kind].name == built_in::LANE => above,
                None => id,
            });
        }
        actors
    }

    /// Returns the time of the last record of the container and of what lived on in it.
    pub(super) fn close(&mut self, time: f64, container: ContainerId) -> Result<f64, ReadError> {
        let life = &mut self.lives[container];
        life.is_alive = false;
        let (children, tracks) =
            (std::mem::take(&mut life.children), std::mem::take(&mut life.tracks));
        let mut last = life.created;
        for child in children {
            if self.is_alive(child) {
                last = last.max(self.close(time, child)?);
            }
        }
        for &track in &tracks {
            self.release_all(track)?;
            last = last.max(self.track(track).latest);
        }
        let end = last.max(self.lives[container].childless.unwrap_or(time)).max(time);
        for track in tracks {
            self.reset(end, track)?;
            self.track(track).is_open = false;
        }
        if container != ContainerId::ROOT {
            let parent = &mut self.lives[self.catalog.containers[container].parent];
            parent.childless = Some(parent.childless.map_or(end, |earlier| earlier.max(end)));
            self.lives[container].destroyed = end;
            self.emit(end, &Event::Destroy(container))?;
        }
        Ok(last)
    }
}
