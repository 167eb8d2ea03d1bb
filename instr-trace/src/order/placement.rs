//! Where containers are while they migrate.
//!
//! A container of a trace has one parent for life. So one that migrates ends, and goes on as a
//! namesake, as do all that are inside it. Both exist at the instant of the move.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io;

use rustc_hash::FxHashMap;

use super::lifetimes::Span;
use crate::journal::{Key, Kind, Record, Timeline, fields_in};
use crate::model::{Catalog, ContainerDef, ContainerId, IdVec, Time};

/// A container that the program created, and the namesakes that stand for it before and after.
#[derive(Clone, Copy)]
pub(super) struct Relocation {
    container: ContainerId,
    pub from: ContainerId,
    pub to: ContainerId,
}

#[derive(Default)]
pub(super) struct Placement {
    /// For each container that has moved, what stands for it now.
    current: FxHashMap<ContainerId, ContainerId>,
    /// For each container that ever moves, its namesakes and when they begin.
    history: FxHashMap<ContainerId, Vec<(Time, ContainerId)>>,
    /// What stood for a container at its first link end of an instant in which it then moved.
    linked_before_move: BTreeMap<(ContainerId, Time), ContainerId>,
    /// For each migration that is still to come: the container itself, then those inside it.
    migrations: VecDeque<Vec<Relocation>>,
}

impl Placement {
    /// Adds the namesakes to the catalog, and tells when each container is in use.
    pub fn plan(
        timeline: &Timeline<'_>,
        catalog: &mut Catalog,
    ) -> io::Result<(Self, IdVec<ContainerId, Span>)> {
        let mut planner = Planner {
            placement: Self::default(),
            spans: catalog.containers.map(|_| Span::UNUSED),
            parents: catalog.containers.map(|container| container.parent),
            is_attached: catalog.containers.ids().map(|id| id == ContainerId::ROOT).collect(),
            children: FxHashMap::default(),
            last_linked: FxHashMap::default(),
            catalog,
        };
        timeline.for_each(|record| {
            planner.see(record);
            io::Result::Ok(())
        })?;
        planner.placement.current.clear();
        Ok((planner.placement, planner.spans))
    }

    #[inline]
    pub fn current(&self, container: ContainerId) -> ContainerId {
        if self.current.is_empty() {
            container
        } else {
            self.current.get(&container).copied().unwrap_or(container)
        }
    }

    /// What the container's link ends of that instant attach to: where it was at the first of them.
    pub fn at(&self, container: ContainerId, time: Time) -> ContainerId {
        if let Some(&before_move) = self.linked_before_move.get(&(container, time)) {
            return before_move;
        }
        let history = self.history.get(&container).map_or(&[][..], Vec::as_slice);
        history[..history.partition_point(|&(begins, _)| begins <= time)]
            .last()
            .map_or(container, |&(_, namesake)| namesake)
    }

    /// Carries out the next migration, which may move nothing.
    pub fn migrate(&mut self) -> Vec<Relocation> {
        let relocations = self.migrations.pop_front().unwrap_or_default();
        self.current.extend(relocations.iter().map(|moved| (moved.container, moved.to)));
        relocations
    }
}

struct Planner<'a> {
    catalog: &'a mut Catalog,
    placement: Placement,
    spans: IdVec<ContainerId, Span>,
    /// The tree of the program's own containers, as it is now.
    parents: IdVec<ContainerId, ContainerId>,
    is_attached: IdVec<ContainerId, bool>,
    children: FxHashMap<ContainerId, BTreeSet<ContainerId>>,
    /// The last instant at which a container had a link end, and what stood for it at the first.
    last_linked: FxHashMap<ContainerId, (Time, ContainerId)>,
}

impl Planner<'_> {
    fn see(&mut self, record: &Record<'_>) {
        let container = record.context.container;
        self.attach(container);
        let span = &mut self.spans[self.placement.current(container)];
        if record.kind != Kind::Work {
            span.cover(record.time);
        }
        match record.kind {
            Kind::Destroy => {
                span.is_destroyed = true;
                self.children.entry(self.parents[container]).or_default().remove(&container);
            }
            Kind::StartLink | Kind::EndLink => {
                let now = (record.time, self.placement.current(container));
                let last = self.last_linked.entry(container).or_insert(now);
                if last.0 < record.time {
                    *last = now;
                }
            }
            Kind::Migrate => {
                let destination =
                    fields_in(record.payload).find(|field| field.key == Key::Container);
                let destination = destination
                    .and_then(|field| Some(ContainerId(field.value.unsigned()?.try_into().ok()?)));
                let destination =
                    destination.filter(|&to| !span.is_destroyed && self.parents.contains(to));
                let relocations = destination.map(|to| self.migrate(container, to, record.time));
                self.placement.migrations.push_back(relocations.unwrap_or_default());
            }
            _ => {}
        }
    }

    /// Puts a container, when it is first met, inside what stands for its parent then.
    fn attach(&mut self, mut container: ContainerId) {
        while !std::mem::replace(&mut self.is_attached[container], true) {
            let parent = self.parents[container];
            self.catalog.containers[container].parent = self.placement.current(parent);
            self.children.entry(parent).or_default().insert(container);
            container = parent;
        }
    }

    fn migrate(
        &mut self,
        container: ContainerId,
        destination: ContainerId,
        time: Time,
    ) -> Vec<Relocation> {
        let mut ancestry = std::iter::successors(Some(destination), |&id| {
            (id != ContainerId::ROOT).then(|| self.parents[id])
        });
        if self.parents[container] == destination || ancestry.any(|ancestor| ancestor == container)
        {
            return Vec::new();
        }
        self.attach(destination);
        let origin = std::mem::replace(&mut self.parents[container], destination);
        self.children.entry(origin).or_default().remove(&container);
        self.children.entry(destination).or_default().insert(container);

        let (mut relocations, mut pending) = (Vec::new(), VecDeque::from([container]));
        while let Some(container) = pending.pop_front() {
            relocations.push(self.relocate(container, time));
            let mut children: Vec<_> =
                self.children.get(&container).into_iter().flatten().copied().collect();
            children.sort_by_key(|&child| &self.catalog.containers[child].name);
            pending.extend(children);
        }
        relocations
    }

    fn relocate(&mut self, container: ContainerId, time: Time) -> Relocation {
        let (from, parent) =
            (self.placement.current(container), self.placement.current(self.parents[container]));
        let namesake = ContainerDef { parent, ..self.catalog.containers[container].clone() };
        let to = self.catalog.containers.push(namesake);
        self.spans[from].cover(time);
        self.spans[from].is_destroyed = true;
        self.spans.push(Span { first: time, last: time, is_destroyed: false });
        if let Some(&(_, linked)) = self.last_linked.get(&container).filter(|last| last.0 == time) {
            self.placement.linked_before_move.insert((container, time), linked);
        }
        self.placement.current.insert(container, to);
        self.placement.history.entry(container).or_default().push((time, to));
        Relocation { container, from, to }
    }
}
