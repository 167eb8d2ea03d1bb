//! The kinds of algorithm that real MPIs choose: few rounds for small data, and few bytes for large.
//!
//! Where a real MPI goes round a ring, these move the same bytes in log N rounds, so that no
//! reduction takes N² messages.

use std::collections::BTreeMap;
use std::iter::successors;

use super::{Blocks, Part, Plan, Rounds, flipped};
use crate::model::Collective::*;
use crate::model::{BLOCKING_BYTES, Direction};

/// From this size on, an allreduce is a reduce-scatter and an allgather.
const LARGE_ALLREDUCE: u64 = 10_000;
/// From this size on, a broadcast is a scatter and an allgather, and a reduction is the reverse.
const LARGE_BROADCAST: u64 = BLOCKING_BYTES;
/// An alltoall of smaller blocks among more members takes Bruck's algorithm.
const SMALL_ALLTOALL: u64 = 200;
const FEW_MEMBERS: usize = 12;

pub(super) fn rounds(plan: &Plan<'_>, me: usize) -> Rounds {
    let Plan { kind, size, blocks, .. } = *plan;
    let bytes = plan.block(0, 0);
    // Two members gain nothing from splitting a vector.
    let is_split = |from_size| bytes >= from_size && size > 2;
    let pieces = |count: usize| bytes.div_ceil(size as u64) * count as u64;
    let broadcast = || match is_split(LARGE_BROADCAST) {
        true => [plan.tree(me, pieces), allgather(size, me, |_, count| pieces(count))].concat(),
        false => plan.tree(me, |_| bytes),
    };
    let own_blocks = |first: usize, count: usize| match blocks {
        Blocks::Even(bytes) => bytes.saturating_mul(count as u64),
        Blocks::Between(bytes) => {
            let members = (first..first + count).map(|member| member % size);
            members.map(|member| bytes(member, member)).fold(0, u64::saturating_add)
        }
    };
    match kind {
        Bcast => broadcast(),
        Reduce => reversed(broadcast()),
        Allreduce if is_split(LARGE_ALLREDUCE) => {
            let spread = allgather(size, me, |_, count| pieces(count));
            [reversed(spread.clone()), spread].concat()
        }
        Barrier | Allreduce => allgather(size, me, |_, _| bytes),
        Allgather | Allgatherv => allgather(size, me, own_blocks),
        ReduceScatter => reversed(allgather(size, me, own_blocks)),
        Scan | Exscan => scan(size, me, bytes),
        Scatter | Scatterv => vec![plan.scatter(me)],
        Gather | Gatherv => vec![plan.gather(me)],
        Alltoall if bytes < SMALL_ALLTOALL && size > FEW_MEMBERS => small_alltoall(size, me, bytes),
        Alltoall | Alltoallv => {
            vec![plan.exchange(me, |from, to| Some(plan.block(from, to)).filter(|&it| it > 0))]
        }
    }
}

/// Posted at once, the rounds move the right bytes, but no member waits for those that it hears of
/// only through others. So it gets an empty message from the one that it needed last.
pub(super) fn at_once(plan: &Plan<'_>, me: usize, last: usize) -> Vec<Part> {
    let source = if plan.kind.is_sized_by_root() { plan.root } else { last };
    let needs_source = |member: usize| match plan.kind {
        Gather | Gatherv | Reduce => member == plan.root,
        Scan | Exscan => member > source,
        Alltoallv => false,
        _ => true,
    };
    let signals = plan.fan_out((me, source), |member| needs_source(member).then_some(0));
    // One message for each peer, and receives first.
    let mut totals = BTreeMap::<_, u64>::new();
    for Part { direction, peer, bytes } in rounds(plan, me).into_iter().flatten().chain(signals) {
        let total = totals.entry((direction == Direction::Send, peer)).or_default();
        *total = total.saturating_add(bytes);
    }
    let part = |((is_send, peer), bytes)| match is_send {
        true => Part::send(peer, bytes),
        false => Part::receive(peer, bytes),
    };
    totals.into_iter().map(part).collect()
}

/// The powers of two below `size`.
fn distances(size: usize) -> impl Iterator<Item = usize> {
    successors(Some(1), |distance| Some(distance * 2)).take_while(move |&it| it < size)
}

/// Bruck's allgather, in which what a member has doubles in each round. `bytes` gives the size of
/// the blocks of a run of members, from its first and its length.
fn allgather(size: usize, me: usize, bytes: impl Fn(usize, usize) -> u64) -> Rounds {
    let round = |distance: usize| {
        let (from, to) = ((me + distance) % size, (me + size - distance) % size);
        let count = distance.min(size - distance);
        vec![Part::receive(from, bytes(from, count)), Part::send(to, bytes(me, count))]
    };
    distances(size).map(round).collect()
}

/// Bruck's alltoall, in which a block takes the hops that add up to its distance.
fn small_alltoall(size: usize, me: usize, block: u64) -> Rounds {
    let round = |hop: usize| {
        let blocks = size / (2 * hop) * hop + (size % (2 * hop)).saturating_sub(hop);
        let bytes = block * blocks as u64;
        vec![Part::receive((me + size - hop) % size, bytes), Part::send((me + hop) % size, bytes)]
    };
    distances(size).map(round).collect()
}

/// Recursive doubling, in which data only goes to higher ranks.
fn scan(size: usize, me: usize, bytes: u64) -> Rounds {
    let round = |distance: usize| {
        let receive = me.checked_sub(distance).map(|from| Part::receive(from, bytes));
        let send = (me + distance < size).then(|| Part::send(me + distance, bytes));
        Vec::from_iter(receive.into_iter().chain(send))
    };
    distances(size).map(round).filter(|parts| !parts.is_empty()).collect()
}

/// Played backward, an algorithm that spreads data reduces it.
fn reversed(rounds: Rounds) -> Rounds {
    let backward = |round: Vec<Part>| flipped(round).into_iter().rev().collect();
    rounds.into_iter().rev().map(backward).collect()
}
