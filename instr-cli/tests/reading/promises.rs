//! A sink that panics unless the reader keeps its promises. The fuzz targets use it too.

use std::collections::{HashMap, HashSet};
use std::io;

use instr_trace::model::{Catalog, ContainerId, Data, Event, Time, TypeId, TypeKind};
use instr_trace::order::Sink;

#[derive(Default)]
pub struct Promises {
    alive: HashSet<ContainerId>,
    /// The depth and the latest time of each container and type.
    tracks: HashMap<(ContainerId, TypeId), (usize, f64)>,
    /// Whether the start and the end have come.
    links: HashMap<u64, [bool; 2]>,
}

impl Promises {
    /// To be called after the last event.
    pub fn are_kept(&self) {
        assert!(self.alive.is_empty(), "never destroyed: {:?}", self.alive);
        assert!(self.tracks.values().all(|&(depth, _)| depth == 0), "a state is never popped");
        assert!(self.links.values().all(|ends| *ends == [true; 2]), "a link has only one end");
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

impl Sink for Promises {
    fn event(&mut self, catalog: &Catalog, time: Time, event: &Event<'_>) -> io::Result<()> {
        let time = time.seconds();
        assert!(time.is_finite());
        let checked = |id: TypeId, kind, extra: Option<Data<'_>>| {
            assert_eq!(catalog.types[id].kind, kind);
            assert!(
                extra.is_none_or(|data| Data::new(data.layout, data.values, catalog).is_some())
            );
            id
        };
        let owner = |value| catalog.values[value].owner;
        match *event {
            Event::Create(container) => {
                self.assert_alive(catalog.containers[container].parent);
                assert!(self.alive.insert(container));
            }
            Event::Destroy(container) => {
                assert!(self.alive.remove(&container));
                self.assert_alive(catalog.containers[container].parent);
            }
            Event::Push { container, value, data: extra, .. } => {
                *self.advance(container, checked(owner(value), TypeKind::State, extra), time) += 1;
            }
            Event::Pop { container, state_type, data: extra, .. } => {
                let depth =
                    self.advance(container, checked(state_type, TypeKind::State, extra), time);
                *depth = depth.checked_sub(1).expect("a pop has its push");
            }
            Event::Variable { container, variable, .. } => {
                self.advance(container, checked(variable, TypeKind::Variable, None), time);
            }
            Event::Instant { container, value, data: extra, .. } => {
                checked(owner(value), TypeKind::Event, extra);
                self.assert_alive(container);
            }
            Event::LinkStart(arrow, records) | Event::LinkEnd(arrow, records) => {
                let side = usize::from(matches!(event, Event::LinkEnd(..)));
                checked(owner(arrow.value), TypeKind::Link, records.unwrap().data[side]);
                assert!(
                    catalog.containers.contains(arrow.from)
                        && catalog.containers.contains(arrow.to)
                );
                assert!(!std::mem::replace(
                    &mut self.links.entry(arrow.number).or_default()[side],
                    true
                ));
            }
            Event::Wait { call, .. } => {
                let dependency = call.dependency.unwrap();
                assert!(dependency.since <= dependency.until && dependency.since <= call.entered);
            }
            Event::Note(_) | Event::Replay(..) => panic!("a reader gave {event:?}"),
        }
        Ok(())
    }
}
