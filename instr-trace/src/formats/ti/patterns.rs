//! The messages of collectives and of new communicators, between world ranks.

use crate::collectives::{Algorithms, Blocks, Part, Plan};
use crate::model::{Collective, CollectiveCall, Creation, Group, SiteId, Transfer, WorldRank};

/// One member's transfers, in steps: all of a step are posted, then all waited for.
type Steps = Vec<Vec<Transfer>>;

fn steps(rounds: Vec<Vec<Part>>, group: &Group, number: u64, site: SiteId) -> Steps {
    let transfer = |Part { direction, peer, bytes }| {
        let peer = group.members()[peer];
        Transfer { direction, peer, bytes, number, site, tied: false, is_synchronous: false }
    };
    rounds.into_iter().map(|round| round.into_iter().map(transfer).collect()).collect()
}

/// The transfers of `rank` in a collective. Unless it is `blocking`, they are one step.
pub(super) fn collective(
    call: &CollectiveCall,
    rank: WorldRank,
    blocking: bool,
    algorithms: Algorithms,
) -> Steps {
    let Some(me) = call.members.local_rank(rank) else { return Steps::new() };
    let between = |from, to| call.bytes_between(from, to);
    let blocks = if call.is_even { Blocks::Even(call.bytes[0]) } else { Blocks::Between(&between) };
    let plan = Plan { kind: call.kind, size: call.members.len(), root: call.root, blocks };
    let rounds = match blocking {
        true => plan.rounds(me, algorithms),
        false => vec![plan.at_once(me, algorithms, call.last)],
    };
    steps(rounds, &call.members, call.number, call.site)
}

/// The messages that SimGrid sends to create a communicator. A split gathers the colours and keys
/// and distributes the groups, and then each new communicator agrees on its id.
pub(super) fn creation(creation: &Creation, rank: WorldRank) -> Steps {
    let Creation { parent, joins, members, number } = creation;
    let plan = |kind, group: &Group, bytes| Plan {
        kind,
        size: group.len(),
        root: 0,
        blocks: Blocks::Even(bytes),
    };
    let mut all = Steps::new();
    if let (Some(joins), Some(me)) = (joins, parent.local_rank(rank)) {
        let gather = plan(Collective::Gather, parent, 8);
        let mut rounds = gather.rounds(me, Algorithms::Simgrid);
        rounds.push(gather.fan_out((me, 0), |member| joins[member].then_some(8)));
        all.extend(steps(rounds, parent, *number, SiteId::UNKNOWN));
    }
    if let Some((group, me)) = members.as_deref().and_then(|it| Some((it, it.local_rank(rank)?))) {
        let rounds = plan(Collective::Bcast, group, 4).rounds(me, Algorithms::Simgrid);
        all.extend(steps(rounds, group, *number, SiteId::UNKNOWN));
    }
    all
}
