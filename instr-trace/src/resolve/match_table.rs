//! What pairing has learned, for the passes that follow it.

use std::io;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::groups::Groups;
use super::step::{Mark, Step, Steps};
use crate::model::{Behavior, Catalog, Collective, CollectiveCall, Group};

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
        let behavior = catalog.sites[step.site].operation.map(|operation| operation.behavior);
        let (Some(Behavior::Collective(kind)), Some(group), true) =
            (behavior, self.groups.get(step.communicator), step.is(Mark::Matched))
        else {
            return Ok(None);
        };
        if !self.collectives.contains_key(&step.number) {
            if self.collectives.len() == CACHED_COLLECTIVES {
                self.collectives.clear();
            }
            let call = describe(kind, step, group, &mut self.steps)?;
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
    kind: Collective,
    step: &Step,
    group: &Rc<Group>,
    steps: &mut Steps,
) -> io::Result<CollectiveCall> {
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
    let flops = members.iter().map(|member| member.amount).collect();
    let (number, site) = (step.number, step.site);
    Ok(CollectiveCall { kind, members: Rc::clone(group), root, bytes, flops, number, site })
}
