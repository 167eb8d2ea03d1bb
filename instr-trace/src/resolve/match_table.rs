//! What pairing has learned, for the passes that follow it.

use std::io;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::groups::Groups;
use super::step::{Mark, Step, Steps};
use crate::model::{Behavior, Catalog, Collective, CollectiveCall, Group, Operation};

/// How many described collectives are kept for the members still to come.
const CACHED_COLLECTIVES: usize = 64;

/// The table of steps, and the collectives last put together from it.
pub(super) struct MatchTable {
    pub steps: Steps,
    pub groups: Groups,
    collectives: FxHashMap<u64, Rc<CollectiveCall>>,
}

impl MatchTable {
    pub fn new(steps: Steps, groups: Groups) -> Self {
        Self { steps, groups, collectives: FxHashMap::default() }
    }

    /// The collective that `step` is part of, if its members agree.
    pub fn collective(
        &mut self,
        step: &Step,
        catalog: &Catalog,
    ) -> io::Result<Option<Rc<CollectiveCall>>> {
        match catalog.sites[step.site].operation.map(|operation| operation.behavior) {
            Some(Behavior::Collective(_)) => self.collective_or_creation(step, catalog),
            _ => Ok(None),
        }
    }

    /// Like `collective`, for a step that may also make a communicator. That is given as a barrier.
    pub fn collective_or_creation(
        &mut self,
        step: &Step,
        catalog: &Catalog,
    ) -> io::Result<Option<Rc<CollectiveCall>>> {
        let operation = catalog.sites[step.site].operation;
        let (Some(operation), Some(group), true) =
            (operation, self.groups.get(step.communicator), step.is(Mark::Matched))
        else {
            return Ok(None);
        };
        if !self.collectives.contains_key(&step.number) {
            if self.collectives.len() == CACHED_COLLECTIVES {
                self.collectives.clear();
            }
            let call = describe(operation, step, group, &mut self.steps)?;
            self.collectives.insert(step.number, Rc::new(call));
        }
        Ok(self.collectives.get(&step.number).cloned())
    }
}

/// The steps of a matched collective, by local rank.
pub(super) fn members_of(step: &Step, group: &Group, steps: &mut Steps) -> io::Result<Vec<Step>> {
    let mut members: Vec<Step> =
        steps.chain(step.partner, |step| step.next)?.into_iter().map(|(_, step)| step).collect();
    members.sort_by_cached_key(|member| group.local_rank(member.rank));
    Ok(members)
}

/// Puts together what each member of a matched collective knows of it.
fn describe(
    operation: &Operation,
    step: &Step,
    group: &Rc<Group>,
    steps: &mut Steps,
) -> io::Result<CollectiveCall> {
    let kind = match operation.behavior {
        Behavior::Collective(kind) => kind,
        _ => Collective::Barrier,
    };
    let (members, size) = (members_of(step, group, steps)?, group.len());
    let root = group.local_rank(step.peer).unwrap_or_default();
    let own = |member: &Step| member.bytes.unwrap_or_default();
    let largest = members.iter().map(own).max().unwrap_or_default();
    let bytes = match kind {
        Collective::Bcast => vec![own(&members[root]); size],
        Collective::Scatter => vec![own(&members[root]) / size as u64; size],
        Collective::Alltoall => vec![largest / size as u64; size],
        Collective::Scatterv | Collective::ReduceScatter => {
            steps.list(members[root].detail, size)?
        }
        Collective::Gatherv | Collective::Allgatherv => members.iter().map(own).collect(),
        Collective::Alltoallv => {
            let rows = members.iter().map(|member| steps.list(member.detail, size));
            rows.collect::<io::Result<Vec<_>>>()?.concat()
        }
        _ => vec![largest; size],
    };
    Ok(CollectiveCall {
        kind,
        members: Rc::clone(group),
        root,
        is_even: bytes.iter().all(|&block| block == bytes[0]),
        bytes,
        is_blocking: !operation.nonblocking,
        last: (0..size).max_by_key(|&member| members[member].began).unwrap_or_default(),
        flops: members.iter().map(|member| member.amount).collect(),
        number: step.number,
        site: step.site,
    })
}
