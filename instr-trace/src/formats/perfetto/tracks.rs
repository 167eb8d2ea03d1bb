//! The tree of tracks. A track is described when it is first used.
//!
//! Each container has a track. The slices of a track nest, so it can hold only one type of state:
//! the first that any container of its type uses. Every other type gets a track below it.

use rustc_hash::FxHashMap;

use super::messages::{
    CounterDescriptor, EXPLICIT_CHILD_ORDER, ModelField, NEVER_MERGE_SIBLINGS, TrackDescriptor,
};
use super::sequence::{Sequence, Track, without_nul};
use crate::model::{Catalog, ContainerId, IdVec, TypeId, TypeKind};

pub(super) const ROOT_NAME: &str = "trace";

// The sibling order of a container's own rows. Its children come after them, from 0 on.
const STATE_ROW: i32 = -3;
pub(super) const EVENT_ROW: i32 = -2;
const VARIABLE_ROW: i32 = -1;

pub(super) struct Tracks {
    containers: IdVec<ContainerId, Option<Track>>,
    /// The sibling order of the containers that were known at the start.
    path_order: IdVec<ContainerId, u32>,
    /// How many other containers have a track.
    latecomers: usize,
    /// For each container type, the state type that is on the container's own track.
    main_states: IdVec<TypeId, Option<TypeId>>,
    rows: FxHashMap<(ContainerId, TypeId), Track>,
}

impl Tracks {
    pub fn new(sequence: &mut Sequence, catalog: &Catalog) -> Self {
        // Perfetto only keeps the order of tracks that have a parent.
        let root = sequence.describe(None, descriptor(ROOT_NAME, 0));
        Self {
            containers: IdVec::from_iter([Some(root)]),
            path_order: catalog.path_order(),
            latecomers: 0,
            main_states: IdVec::default(),
            rows: FxHashMap::default(),
        }
    }

    /// The track of a container that has been created.
    pub fn of(&mut self, id: ContainerId, sequence: &mut Sequence, catalog: &Catalog) -> Track {
        self.create(id, Vec::new(), sequence, catalog)
    }

    /// Describes a container's track with these fields of the model, unless it has one.
    pub fn create(
        &mut self,
        id: ContainerId,
        model: Vec<ModelField>,
        sequence: &mut Sequence,
        catalog: &Catalog,
    ) -> Track {
        if let Some(track) = *self.containers.grow_to(id) {
            return track;
        }
        let container = &catalog.containers[id];
        let place = self.path_order.get(id).map(|&place| place as usize).unwrap_or_else(|| {
            self.latecomers += 1;
            self.path_order.len() + self.latecomers
        });
        let track = descriptor(&container.name, place.try_into().unwrap_or(i32::MAX));
        let parent = self.of(container.parent, sequence, catalog);
        *self.containers[id]
            .insert(sequence.describe(Some(parent), TrackDescriptor { model, ..track }))
    }

    /// The track for a container's states, events or variable of one type.
    pub fn row(
        &mut self,
        (container, kind): (ContainerId, TypeId),
        sequence: &mut Sequence,
        catalog: &Catalog,
    ) -> Track {
        let (own, definition) = (self.of(container, sequence, catalog), &catalog.types[kind]);
        let main_state = self.main_states.grow_to(catalog.containers[container].kind);
        if definition.kind == TypeKind::State && *main_state.get_or_insert(kind) == kind {
            return own;
        }
        *self.rows.entry((container, kind)).or_insert_with(|| {
            let (rank, counter) = match definition.kind {
                TypeKind::State => (STATE_ROW, None),
                TypeKind::Variable => (VARIABLE_ROW, Some(CounterDescriptor {})),
                _ => (EVENT_ROW, None),
            };
            let track = TrackDescriptor { counter, ..descriptor(&definition.name, rank) };
            sequence.describe(Some(own), track)
        })
    }
}

fn descriptor(name: &str, sibling_order_rank: i32) -> TrackDescriptor {
    TrackDescriptor {
        name: without_nul(name),
        sibling_order_rank,
        child_ordering: EXPLICIT_CHILD_ORDER,
        sibling_merge_behavior: NEVER_MERGE_SIBLINGS,
        ..TrackDescriptor::default()
    }
}
