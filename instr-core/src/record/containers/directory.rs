//! A tracer's living containers by name, which of them are connected, and what they work on.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use instr_trace::model::{ContainerId, TypeId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::load::Charges;
use crate::record::Handle;

type Key = (TypeId, Arc<str>, ContainerId);

/// It holds handles, which hold the tracer, so it is emptied when that ends.
#[derive(Default)]
pub(crate) struct Directory {
    containers: BTreeMap<Key, Handle>,
    /// How many were alive when the others were last removed.
    swept: usize,
    /// In the order in which they were connected.
    neighbours: FxHashMap<ContainerId, Vec<Handle>>,
    pub ranks: FxHashMap<usize, Handle>,
    /// Each pair, with the lower id first.
    connections: FxHashSet<[ContainerId; 2]>,
    /// The links that an arrow comes to.
    have_source: FxHashSet<ContainerId>,
    pub(super) charges: Charges,
    /// For each category, the variables that it counts in as it was first declared.
    pub categories: FxHashMap<String, [Vec<TypeId>; 2]>,
}

fn key(handle: &Handle) -> Key {
    (handle.node.kind, Arc::clone(&handle.node.name), handle.node.id)
}

impl Directory {
    pub(super) fn add(&mut self, handle: &Handle) {
        // Nothing tells of a container that ends with its parent.
        if self.containers.len() > 2 * self.swept {
            self.containers.retain(|_, known| known.is_alive());
            self.swept = self.containers.len();
        }
        self.containers.insert(key(handle), handle.now());
    }

    pub(super) fn remove(&mut self, handle: &Handle) {
        self.containers.remove(&key(handle));
    }

    /// The last created of that type and name.
    pub fn find(&self, kind: TypeId, name: &str) -> Option<Handle> {
        let name: Arc<str> = name.into();
        let namesakes =
            (kind, Arc::clone(&name), ContainerId::ROOT)..=(kind, name, ContainerId(u32::MAX));
        self.containers
            .range(namesakes)
            .map(|(_, handle)| handle)
            .rfind(|handle| handle.is_alive())
            .cloned()
    }

    /// All of that type, by name.
    pub fn all(&self, kind: TypeId) -> Vec<Handle> {
        let from_first = self.containers.range((kind, "".into(), ContainerId::ROOT)..);
        let of_kind =
            from_first.take_while(|((other, ..), _)| *other == kind).map(|(_, handle)| handle);
        of_kind.filter(|handle| handle.is_alive()).cloned().collect()
    }

    /// Connects a link to `end`. Returns a number for the connection, and whether `end` is the
    /// link's source; or `None` if the two are one, or were connected already.
    pub fn connect(&mut self, link: &Handle, end: &Handle) -> Option<(u64, bool)> {
        let (one, other) = (link.node.id, end.node.id);
        if one == other || !self.connections.insert([one.min(other), one.max(other)]) {
            return None;
        }
        self.neighbours.entry(one).or_default().push(end.now());
        self.neighbours.entry(other).or_default().push(link.now());
        let is_source = self.have_source.insert(one);
        self.have_source.extend((!is_source).then_some(other));
        Some((self.connections.len() as u64, is_source))
    }

    /// A way from one container to another that has the fewest of the type `counted` on it, and
    /// those that it has.
    pub fn way(&self, from: &Handle, to: &Handle, counted: TypeId) -> Option<Vec<Handle>> {
        let mut reached_from: FxHashMap<ContainerId, Option<&Handle>> = FxHashMap::default();
        let mut queue = VecDeque::from([(from, None)]);
        while let Some((here, previous)) = queue.pop_front() {
            if reached_from.contains_key(&here.node.id) || !here.is_alive() {
                continue;
            }
            reached_from.insert(here.node.id, previous);
            if here.node.id == to.node.id {
                let back = std::iter::successors(Some(here), |step| reached_from[&step.node.id]);
                let mut way: Vec<Handle> =
                    back.filter(|step| step.node.kind == counted).map(Handle::now).collect();
                way.reverse();
                return Some(way);
            }
            for next in self.neighbours.get(&here.node.id).into_iter().flatten() {
                // What costs nothing goes first, which keeps the queue in order of cost.
                match next.node.kind == counted {
                    true => queue.push_back((next, Some(here))),
                    false => queue.push_front((next, Some(here))),
                }
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use crate::Tracer;
    use crate::platform::Host;

    #[test]
    fn containers_that_end_with_their_parents_are_freed() {
        let folder = tempfile::tempdir().unwrap();
        let tracer = Tracer::builder().paje(folder.path().join("run.trace")).start().unwrap();
        tracer.zone("lasting").host("kept", 1e9, 1);
        for number in 0..1000 {
            let zone = tracer.zone(format!("zone-{number}"));
            zone.host("host", 1e9, 1);
            zone.destroy();
        }
        let held = tracer.handle().session().directory(|directory| directory.containers.len());
        assert!(held.unwrap() < 20, "{held:?}");
        assert!(tracer.find::<Host>("kept").is_some());
    }
}
