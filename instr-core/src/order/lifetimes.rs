//! When each container is created and destroyed.

use crate::model::{Catalog, ContainerId, IdVec, Time};
use crate::resolve::Use;

/// A creation or a destruction.
#[derive(Clone, Copy)]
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
    uses: &IdVec<ContainerId, Use>,
    finish: Time,
) -> (Vec<Milestone>, Time) {
    let parent = |id| catalog.containers[id].parent;
    let mut spans = uses.map(|used| (used.first, used.last));
    // Parents have lower ids than their children.
    for id in spans.ids().rev() {
        let ((first, last), outer) = (spans[id], spans[parent(id)]);
        spans[parent(id)] = (outer.0.min(first), outer.1.max(last));
    }
    let end = finish.max(spans[ContainerId::ROOT].1);
    spans[ContainerId::ROOT] = (Time::ZERO, end);
    let mut milestones = Vec::new();
    for container in spans.ids().skip(1) {
        let (outer, span) = (spans[parent(container)], &mut spans[container]);
        if uses[container].destroyed.is_none() {
            span.1 = outer.1;
        }
        // One whose every record was lost has no time of its own.
        span.0 = span.0.min(span.1).max(outer.0);
        milestones.push(Milestone { time: span.0, is_end: false, container });
        milestones.push(Milestone { time: span.1, is_end: true, container });
    }
    let paths = catalog.path_order();
    milestones.sort_by_key(|milestone| {
        let path = paths[milestone.container];
        (milestone.time, milestone.is_end, if milestone.is_end { !path } else { path })
    });
    (milestones, end)
}
