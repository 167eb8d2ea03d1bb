//! When the output's containers begin and end.

use std::cmp::Reverse;

use instr_trace::model::{Catalog, ContainerId, IdVec};

/// The span of each container that is written.
#[derive(Default)]
pub(super) struct Lifetimes(IdVec<ContainerId, Option<[f64; 2]>>);

/// At equal times, creations come before all else, and destructions after.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Turn {
    Create(ContainerId),
    Destroy(Reverse<ContainerId>),
}

impl Lifetimes {
    /// Has `container` written, and alive at these times.
    pub fn cover(&mut self, container: ContainerId, [one, other]: [f64; 2]) {
        let [start, end] = self.0.grow_to(container).get_or_insert([one, one]);
        (*start, *end) = (start.min(one).min(other), end.max(one).max(other));
    }

    /// Has each container outlive its children, which have higher ids.
    pub fn cover_children(&mut self, catalog: &Catalog) {
        for container in self.0.ids().rev() {
            if let Some(span) = self.0[container] {
                self.cover(catalog.containers[container].parent, span);
            }
        }
    }

    /// The latest time of the output.
    pub fn end(&self) -> f64 {
        self.0.get(ContainerId::ROOT).copied().flatten().map_or(0.0, |[_, end]| end)
    }

    /// The earliest time of the output.
    pub fn start(&self) -> f64 {
        self.0.get(ContainerId::ROOT).copied().flatten().map_or(0.0, |[start, _]| start)
    }

    /// All but the root, parents first.
    pub fn iter(&self) -> impl Iterator<Item = (ContainerId, [f64; 2])> {
        self.0.iter().skip(1).filter_map(|(container, span)| Some((container, (*span)?)))
    }

    pub fn turns(&self) -> Vec<(f64, Turn)> {
        let both = |(id, [start, end]): (_, [f64; 2])| {
            [(start, Turn::Create(id)), (end, Turn::Destroy(Reverse(id)))]
        };
        let mut turns: Vec<_> = self.iter().flat_map(both).collect();
        turns.sort_by(|one, other| one.0.total_cmp(&other.0).then(one.1.cmp(&other.1)));
        turns
    }
}
