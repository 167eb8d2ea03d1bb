//! SimGrid's default algorithms, most of which are linear.

use super::{Blocks, Part, Plan, Rounds};
use crate::model::Collective::*;

pub(super) fn rounds(plan: &Plan<'_>, me: usize) -> Rounds {
    let broadcast = || plan.tree(me, |_| plan.block(0, 0));
    match (plan.kind, plan.blocks) {
        (Barrier, _) => vec![plan.gather(me), plan.scatter(me)],
        (Bcast, _) => broadcast(),
        (Allreduce, _) => [vec![plan.gather(me)], broadcast()].concat(),
        (ReduceScatter, Blocks::Even(bytes)) => {
            let blocks = Blocks::Even(bytes.saturating_mul(plan.size as u64));
            vec![Plan { blocks, ..*plan }.gather(me), plan.scatter(me)]
        }
        _ => vec![at_once(plan, me)],
    }
}

pub(super) fn at_once(plan: &Plan<'_>, me: usize) -> Vec<Part> {
    match plan.kind {
        Barrier => [plan.gather(me), plan.scatter(me)].concat(),
        Bcast | Scatter | Scatterv => plan.scatter(me),
        Gather | Gatherv | Reduce => plan.gather(me),
        Scan | Exscan => plan.exchange(me, |from, to| (from < to).then(|| plan.block(from, to))),
        _ => plan.exchange(me, |from, to| Some(plan.block(from, to))),
    }
}
