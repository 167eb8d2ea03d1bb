//! Finds the member that each member of a collective needed last.

use std::cmp::Reverse;
use std::io;

use crate::model::{Behavior, Collective, Group, Time};
use crate::resolve::step::{Step, StepId, Steps};

type Member = (StepId, Step);

/// Of members that enter together, the lowest rank counts as the last.
fn arrival((_, step): &Member) -> (Time, Reverse<u32>) {
    (step.began, Reverse(step.rank.0))
}

/// Sets `awaited` for all members. A call never waited for a member that came after it returned.
pub(super) fn find(
    members: &mut [Member],
    behavior: Behavior,
    group: &Group,
    steps: &mut Steps,
) -> io::Result<()> {
    use Collective::{Alltoallv, Exscan, Scan};
    members.sort_by_cached_key(|(_, step)| group.local_rank(step.rank));
    let mut arrivals: Vec<usize> = (0..members.len()).collect();
    arrivals.sort_by_key(|&local| arrival(&members[local]));
    let root = members.first().and_then(|(_, step)| group.local_rank(step.peer));
    let mut sizes = Vec::new();
    if behavior == Behavior::Collective(Alltoallv) {
        let rows = members.iter().map(|(_, step)| steps.list(step.detail, group.len()));
        sizes = rows.collect::<io::Result<_>>()?;
    }
    let mut last_below = 0;
    for local in 0..members.len() {
        let own = members[local].1;
        let in_time = &arrivals[..arrivals.partition_point(|&it| members[it].1.began <= own.ended)];
        let awaited = match behavior {
            Behavior::Collective(Scan | Exscan) => {
                last_below = std::cmp::max_by_key(last_below, local, |&it| arrival(&members[it]));
                Some(last_below)
            }
            Behavior::Collective(Alltoallv) => {
                let exchanges = |other: usize| sizes[local][other] > 0 || sizes[other][local] > 0;
                last_partner(members, &own, in_time, exchanges)
            }
            Behavior::Collective(kind) if kind.is_sized_by_root() => root,
            Behavior::Collective(kind) if kind.has_root() && root != Some(local) => None,
            _ => in_time.last().copied(),
        };
        let awaited = awaited.filter(|&other| members[other].1.began <= own.ended);
        members[local].1.awaited = awaited.map(|other| members[other].0);
    }
    Ok(())
}

/// The last member that `own` exchanges data with. Some MPIs wait for the others too, which shows
/// in a call that returns right after such a member has entered.
fn last_partner(
    members: &[Member],
    own: &Step,
    in_time: &[usize],
    exchanges: impl Fn(usize) -> bool,
) -> Option<usize> {
    let began = |local: usize| members[local].1.began;
    let (last, partner) = (*in_time.last()?, in_time.iter().copied().rfind(|&it| exchanges(it)));
    let ready = partner.map_or(own.began, began).max(own.began);
    let was_held = own.ended.since(began(last)) < began(last).since(ready) / 10.0;
    if was_held { Some(last) } else { partner }
}
