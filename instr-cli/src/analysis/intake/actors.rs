//! Who acts: a rank with all that is under it, or another container with its lanes.

use std::sync::Arc;

use instr_trace::model::{Catalog, ContainerDef, ContainerId, IdVec, TypeId, WorldRank, built_in};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::summary::{Container, Place};
use crate::input::{Paths, Reading};

/// What is known of a container's times once the file is read.
#[derive(Clone, Copy)]
pub struct Life {
    pub created: f64,
    pub destroyed: f64,
    pub last_state: f64,
    pub last_link: f64,
    /// The last time at which it is known to have run, where it has waits.
    pub last_run: f64,
}

impl Default for Life {
    fn default() -> Self {
        let (created, never) = (f64::INFINITY, f64::NEG_INFINITY);
        Self { created, destroyed: never, last_state: never, last_link: never, last_run: never }
    }
}

/// From an actor's creation to its last state or message.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: f64,
    pub end: f64,
    pub has_states: bool,
    /// The end of its last state, not counting the waits that nothing has ended.
    pub last_run: f64,
    /// Whether its running time is known.
    pub is_measured: bool,
    /// Whether a state is still open when the trace ends.
    pub is_cut_off: bool,
}

pub struct Actors<'a> {
    pub catalog: &'a Catalog,
    pub end: f64,
    of_row: &'a IdVec<ContainerId, ContainerId>,
    names: IdVec<ContainerId, Arc<str>>,
    pub spans: IdVec<ContainerId, Span>,
    types_with_states: FxHashSet<TypeId>,
    main_thread: Option<ContainerId>,
}

impl<'a> Actors<'a> {
    pub fn new(reading: &'a Reading, lives: &IdVec<ContainerId, Life>) -> Self {
        let &Reading { ref catalog, actors: ref of_row, start, end, .. } = reading;
        let mut spans: IdVec<ContainerId, Span> = IdVec::default();
        for (id, &actor) in of_row.iter() {
            let life = lives.get(id).copied().unwrap_or_default();
            let start = if life.created.is_finite() { life.created } else { start };
            spans.push(Span {
                start,
                end: start,
                has_states: false,
                last_run: start,
                is_measured: false,
                is_cut_off: false,
            });
            let span = &mut spans[actor];
            span.end = span.end.max(life.last_state).max(life.last_link);
            // A container whose next state begins after a window is at work until that ends.
            if reading.last_pushes[id] > Some(end) {
                span.end = end;
            }
            span.has_states |= life.last_state.is_finite() && !holds_tasks(actor, catalog);
            span.is_cut_off |= life.last_state == end && !reading.is_clipped;
            span.last_run = span.last_run.max(life.last_run);
        }
        reading.measured.iter().for_each(|&row| spans[of_row[row]].is_measured = true);
        let with_states = spans.iter().filter(|(_, span)| span.has_states);
        let types_with_states = with_states.map(|(id, _)| catalog.containers[id].kind).collect();
        let names = distinct_names(catalog, of_row);
        let is_main = |it: &ContainerDef| {
            &*it.name == "main" && catalog.types[it.kind].name == built_in::THREAD
        };
        let main_thread = catalog.containers.iter().find(|(_, it)| is_main(it)).map(|(id, _)| id);
        Self { catalog, names, end, of_row, spans, types_with_states, main_thread }
    }

    #[inline]
    pub fn of(&self, row: ContainerId) -> ContainerId {
        self.of_row[row]
    }

    pub fn rank(&self, actor: ContainerId) -> Option<WorldRank> {
        self.catalog.containers[actor].rank
    }

    pub fn type_name(&self, container: ContainerId) -> &'a str {
        &self.catalog.types[self.catalog.containers[container].kind].name
    }

    /// Whether it is a further thread of the main thread's process. Then another has started it,
    /// although that may lie before the trace.
    pub fn is_beside_main(&self, id: ContainerId) -> bool {
        let place = |id| (self.catalog.containers[id].parent, self.catalog.containers[id].kind);
        self.of(id) == id
            && self.spans[id].is_measured
            && self.main_thread.is_some_and(|main| main != id && place(main) == place(id))
    }

    /// The ranks, and the other actors that have states.
    pub fn active(&self) -> impl Iterator<Item = ContainerId> {
        let is_active = |&id: &ContainerId| self.spans[id].has_states || self.rank(id).is_some();
        self.of_row.ids().filter(|&id| self.of(id) == id).filter(is_active)
    }

    /// How many actors it is inside whose type has states. Their time overlaps its own.
    pub fn level(&self, actor: ContainerId) -> usize {
        let parent =
            |&id: &_| (id != ContainerId::ROOT).then(|| self.catalog.containers[id].parent);
        let above = std::iter::successors(parent(&actor), parent);
        let has_states = |id| self.types_with_states.contains(&self.catalog.containers[id].kind);
        above.filter(|&id| self.of(id) == id && has_states(id)).count()
    }

    pub fn named(&self, id: ContainerId) -> Container {
        Container { id, name: self.names[id].clone() }
    }

    pub fn place(&self, id: ContainerId, (start, end): (f64, f64)) -> Place {
        Place { container: self.named(id), start, end }
    }
}

/// Whether it is the container `tasks`, whose work counts for the threads that do it.
pub fn holds_tasks(container: ContainerId, catalog: &Catalog) -> bool {
    catalog.types[catalog.containers[container].kind].name == built_in::TASKS
}

/// Containers that share a name get their paths.
fn distinct_names(
    catalog: &Catalog,
    actors: &IdVec<ContainerId, ContainerId>,
) -> IdVec<ContainerId, Arc<str>> {
    let mut bearers: FxHashMap<&str, u32> = FxHashMap::default();
    for (id, container) in catalog.containers.iter().skip(1) {
        let is_later_life = container.rank.is_some() && actors[id] != id;
        *bearers.entry(&container.name).or_default() += u32::from(!is_later_life);
    }
    let paths = Paths::of(catalog);
    let name_of = |id: ContainerId| {
        let container = &catalog.containers[id];
        if id == ContainerId::ROOT || bearers[container.name.as_str()] < 2 {
            return container.name.as_str().into();
        }
        paths.path(id, catalog).into()
    };
    catalog.containers.ids().map(name_of).collect()
}
