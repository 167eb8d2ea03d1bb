//! The messages of collectives, as SimGrid's default algorithms send them.

use crate::model::{
    Collective, CollectiveCall, Creation, Direction, Group, SiteId, Transfer, WorldRank,
};

/// One member's transfers, in steps: all of a step are posted, then all waited for.
type Steps = Vec<Vec<Transfer>>;

/// One member's view of a pattern. Members are given by local rank.
struct Member<'a> {
    group: &'a Group,
    me: usize,
    number: u64,
    site: SiteId,
}

impl<'a> Member<'a> {
    fn of(group: &'a Group, rank: WorldRank, number: u64, site: SiteId) -> Option<Self> {
        Some(Self { group, me: group.local_rank(rank)?, number, site })
    }

    fn transfer(&self, direction: Direction, peer: usize, bytes: u64) -> Transfer {
        let peer = self.group.members()[peer];
        Transfer { direction, peer, bytes, number: self.number, site: self.site, tied: false }
    }

    /// Receives first, then sends. `bytes` gives the size of what one member sends another, if anything.
    fn exchange(&self, bytes: impl Fn(usize, usize) -> Option<u64>) -> Vec<Transfer> {
        let others = || (0..self.group.len()).filter(|&other| other != self.me);
        let receives = others().filter_map(|from| {
            Some(self.transfer(Direction::Receive, from, bytes(from, self.me)?))
        });
        let sends =
            others().filter_map(|to| Some(self.transfer(Direction::Send, to, bytes(self.me, to)?)));
        receives.chain(sends).collect()
    }

    /// The root exchanges with each other member, in `direction` as the root sees it.
    fn star(
        &self,
        root: usize,
        direction: Direction,
        bytes: impl Fn(usize) -> Option<u64>,
    ) -> Vec<Transfer> {
        if self.me == root {
            let others = (0..self.group.len()).filter(|&other| other != root);
            return others
                .filter_map(|other| Some(self.transfer(direction, other, bytes(other)?)))
                .collect();
        }
        let opposite =
            if direction == Direction::Send { Direction::Receive } else { Direction::Send };
        bytes(self.me).map(|bytes| self.transfer(opposite, root, bytes)).into_iter().collect()
    }

    /// A broadcast along a binomial tree: from the parent, then to each child, farthest first.
    fn tree(&self, root: usize, bytes: u64) -> Steps {
        let size = self.group.len();
        let (place, member_at) =
            ((self.me + size - root) % size, |place: usize| (place + root) % size);
        let reach = if place == 0 { size.next_power_of_two() } else { 1 << place.trailing_zeros() };
        let parent =
            (place > 0).then(|| self.transfer(Direction::Receive, member_at(place - reach), bytes));
        let children =
            (0..reach.ilog2()).rev().map(|bit| place + (1 << bit)).filter(|&child| child < size);
        let sends = children.map(|child| self.transfer(Direction::Send, member_at(child), bytes));
        parent.into_iter().chain(sends).map(|transfer| vec![transfer]).collect()
    }
}

/// The transfers of `rank` in a collective. A non-blocking one posts all its steps at once.
pub(super) fn collective(call: &CollectiveCall, rank: WorldRank, blocking: bool) -> Steps {
    let Some(member) = Member::of(&call.members, rank, call.number, call.site) else {
        return Steps::new();
    };
    let block = |local: usize| Some(call.bytes[local]);
    let gather =
        |bytes: &dyn Fn(usize) -> Option<u64>| member.star(call.root, Direction::Receive, bytes);
    let scatter = || member.star(call.root, Direction::Send, block);
    match call.kind {
        Collective::Barrier => vec![gather(&block), scatter()],
        Collective::Bcast if blocking => member.tree(call.root, call.bytes[call.root]),
        Collective::Bcast | Collective::Scatter | Collective::Scatterv => vec![scatter()],
        Collective::Gather | Collective::Gatherv | Collective::Reduce => vec![gather(&block)],
        Collective::Allreduce if blocking => {
            [vec![gather(&block)], member.tree(call.root, call.bytes[0])].concat()
        }
        Collective::ReduceScatter
            if blocking && call.bytes.iter().all(|&bytes| bytes == call.bytes[0]) =>
        {
            vec![
                gather(&|_| Some(call.bytes[0].saturating_mul(call.bytes.len() as u64))),
                scatter(),
            ]
        }
        Collective::Scan | Collective::Exscan => {
            vec![member.exchange(|from, to| block(from).filter(|_| from < to))]
        }
        _ => vec![member.exchange(|from, to| Some(call.bytes_between(from, to)))],
    }
}

/// The messages that SimGrid sends to create a communicator. A split gathers the colours and keys
/// and distributes the groups, and then each new communicator agrees on its id.
pub(super) fn creation(creation: &Creation, rank: WorldRank) -> Steps {
    let member_of = |group| Member::of(group, rank, creation.number, SiteId::UNKNOWN);
    let mut steps = Steps::new();
    if let (Some(joins), Some(member)) = (&creation.joins, member_of(&creation.parent)) {
        steps.push(member.star(0, Direction::Receive, |_| Some(8)));
        steps.push(member.star(0, Direction::Send, |local| joins[local].then_some(8)));
    }
    if let Some(member) = creation.members.as_deref().and_then(member_of) {
        steps.extend(member.tree(0, 4));
    }
    steps
}

#[cfg(test)]
mod tests {
    use std::rc::Rc;

    use super::*;
    use Collective::*;

    fn call(kind: Collective, size: u32, root: usize) -> CollectiveCall {
        let members = Rc::new(Group::new((0..size).rev().map(WorldRank).collect(), size).unwrap());
        let bytes = match kind {
            Alltoallv => (1..=u64::from(size * size)).collect(),
            Scatterv | Gatherv | Allgatherv => (1..=u64::from(size)).collect(),
            _ => vec![100; size as usize],
        };
        let root = if kind.has_root() { root } else { 0 };
        CollectiveCall {
            kind,
            members,
            root,
            bytes,
            flops: Vec::new(),
            number: 1,
            site: SiteId::UNKNOWN,
        }
    }

    /// The messages as their senders see them, and as their receivers do.
    fn both_views(call: &CollectiveCall, blocking: bool) -> [Vec<(WorldRank, WorldRank, u64)>; 2] {
        let mut views = [Vec::new(), Vec::new()];
        for &rank in call.members.members() {
            for Transfer { direction, peer, bytes, .. } in collective(call, rank, blocking).concat()
            {
                match direction {
                    Direction::Send => views[0].push((rank, peer, bytes)),
                    Direction::Receive => views[1].push((peer, rank, bytes)),
                }
            }
        }
        views.iter_mut().for_each(|view| view.sort());
        views
    }

    #[test]
    fn every_message_has_both_its_ends() {
        let kinds = [
            Barrier,
            Bcast,
            Scatter,
            Scatterv,
            Gather,
            Gatherv,
            Reduce,
            Allreduce,
            Allgather,
            Allgatherv,
            Alltoall,
            Alltoallv,
            ReduceScatter,
            Scan,
            Exscan,
        ];
        for (kind, size, blocking) in
            kinds.into_iter().flat_map(|kind| (2..20).map(move |n| (kind, n / 2, n % 2 == 0)))
        {
            let [sent, received] = both_views(&call(kind, size, size as usize / 2), blocking);
            assert_eq!(sent, received, "{kind:?} on {size}");
            assert!(sent.len() >= size as usize - 1, "{kind:?} on {size}");
        }
    }

    #[test]
    fn a_broadcast_goes_to_the_farthest_child_first() {
        let call = call(Bcast, 6, 0);
        let peers = |local: usize| -> Vec<_> {
            let transfers = collective(&call, call.members.members()[local], true).concat();
            transfers.iter().filter_map(|transfer| call.members.local_rank(transfer.peer)).collect()
        };
        assert_eq!(
            [peers(0), peers(2), peers(4), peers(5)],
            [vec![4, 2, 1], vec![0, 3], vec![0, 5], vec![4]]
        );
    }
}
