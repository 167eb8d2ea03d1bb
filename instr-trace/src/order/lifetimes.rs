//! When each container is created and destroyed.

use crate::model::{Catalog, ContainerId, IdVec, Time};

/// From a container's first record to its last.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub first: Time,
    pub last: Time,
    pub is_destroyed: bool,
}

impl Span {
    pub const UNUSED: Self = Self { first: Time::MAX, last: Time::ZERO, is_destroyed: false };

    pub fn cover(&mut self, time: Time) {
        (self.first, self.last) = (self.first.min(time), self.last.max(time));
    }
}

/// A creation or a destruction.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Milestone {
    pub time: Time,
    pub is_end: bool,
    pub container: ContainerId,
}

/// All creations and destructions, in order, and the time at which the trace ends.
///
/// A lifetime covers the container's records and its children's lifetimes. One that is never
/// destroyed ends with its parent.
pub(super) fn milestones(
    catalog: &Catalog,
    mut spans: IdVec<ContainerId, Span>,
    finish: Time,
) -> (Vec<Milestone>, Time) {
    let (parent, paths) = (|id| catalog.containers[id].parent, catalog.path_order());
    let mut parents_first: Vec<ContainerId> = spans.ids().skip(1).collect();
    parents_first.sort_by_key(|&id| paths[id]);
    for &id in parents_first.iter().rev() {
        let (inner, outer) = (spans[id], &mut spans[parent(id)]);
        (outer.first, outer.last) = (outer.first.min(inner.first), outer.last.max(inner.last));
    }
    let end = finish.max(spans[ContainerId::ROOT].last);
    spans[ContainerId::ROOT] = Span { first: Time::ZERO, last: end, is_destroyed: true };
    let mut milestones = Vec::new();
    for container in parents_first {
        let (outer, span) = (spans[parent(container)], &mut spans[container]);
        if !span.is_destroyed {
            span.last = outer.last;
        }
        // One whose every record was lost has no time of its own.
        span.first = span.first.min(span.last).max(outer.first);
        milestones.push(Milestone { time: span.first, is_end: false, container });
        milestones.push(Milestone { time: span.last, is_end: true, container });
    }
    milestones.sort_by_key(|milestone| {
        let path = paths[milestone.container];
        (milestone.time, milestone.is_end, if milestone.is_end { !path } else { path })
    });
    (milestones, end)
}
