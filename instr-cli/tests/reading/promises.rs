//! A consumer that panics unless the reader keeps its promises. The fuzz targets use it too.

use std::collections::{HashMap, HashSet};
use std::io;

use instr_cli::__private::{Consumer, Item, LinkId};
use instr_trace::model::{Catalog, ContainerId, Data, TypeId, TypeKind};

#[derive(Default)]
pub struct Promises {
    alive: HashSet<ContainerId>,
    /// The depth and the latest time of each container and type.
    tracks: HashMap<(ContainerId, TypeId), (usize, f64)>,
    /// Whether the start and the end have come.
    links: HashMap<LinkId, [bool; 2]>,
}

impl Promises {
    /// To be called after the last item.
    pub fn are_kept(&self) {
        assert!(self.alive.is_empty(), "never destroyed: {:?}", self.alive);
        assert!(self.tracks.values().all(|&(depth, _)| depth == 0), "a state is never popped");
    }

    fn assert_alive(&self, container: ContainerId) {
        assert!(container == ContainerId::ROOT || self.alive.contains(&container));
    }

    /// Returns the track's depth.
    fn advance(&mut self, container: ContainerId, kind: TypeId, time: f64) -> &mut usize {
        self.assert_alive(container);
        let (depth, latest) = self.tracks.entry((container, kind)).or_insert((0, time));
        assert!(std::mem::replace(latest, time) <= time, "time goes back");
        depth
    }
}

impl Consumer for Promises {
    fn take(&mut self, catalog: &Catalog, time: f64, item: &Item<'_>) -> io::Result<()> {
        assert!(time.is_finite());
        let checked = |id: TypeId, kind, extra: Option<Data<'_>>| {
            assert_eq!(catalog.types[id].kind, kind);
            assert!(
                extra.is_none_or(|data| Data::new(data.layout, data.values, catalog).is_some())
            );
            id
        };
        let owner = |value| catalog.values[value].owner;
        match *item {
            Item::Create(container) => {
                self.assert_alive(catalog.containers[container].parent);
                assert!(self.alive.insert(container));
            }
            Item::Destroy(container) => {
                assert!(self.alive.remove(&container));
                self.assert_alive(catalog.containers[container].parent);
            }
            Item::Push { container, value, extra } => {
                *self.advance(container, checked(owner(value), TypeKind::State, extra), time) += 1;
            }
            Item::Pop { container, state_type, extra } => {
                let depth =
                    self.advance(container, checked(state_type, TypeKind::State, extra), time);
                *depth = depth.checked_sub(1).expect("a pop has its push");
            }
            Item::Variable { container, variable, .. } => {
                self.advance(container, checked(variable, TypeKind::Variable, None), time);
            }
            Item::Instant { container, value, extra } => {
                checked(owner(value), TypeKind::Event, extra);
                self.assert_alive(container);
            }
            Item::LinkStart(end) | Item::LinkEnd(end) => {
                checked(owner(end.value), TypeKind::Link, end.extra);
                assert!(catalog.containers.contains(end.container));
                let side = usize::from(matches!(item, Item::LinkEnd(_)));
                assert!(!std::mem::replace(
                    &mut self.links.entry(end.link).or_default()[side],
                    true
                ));
            }
        }
        Ok(())
    }
}
