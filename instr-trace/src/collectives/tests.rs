use std::collections::{BTreeMap, BTreeSet};

use super::*;
use Algorithms::{Simgrid, Tuned};
use Collective::*;

const KINDS: [Collective; 15] = [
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

/// Calls `check` with every kind, for small and large data among 1 to 17 members.
fn for_each_plan(check: impl Fn(&Plan<'_>)) {
    let sizes = || (1..18).flat_map(|size| [(size, 100), (size, 1_000_003)]);
    for (kind, (size, bytes)) in
        KINDS.into_iter().flat_map(|kind| sizes().map(move |it| (kind, it)))
    {
        let by_sender = |from: usize, _| bytes + from as u64;
        let by_receiver = |_, to: usize| bytes + to as u64;
        let blocks = match kind {
            Gatherv | Allgatherv | Alltoallv => Blocks::Between(&by_sender),
            Scatterv | ReduceScatter => Blocks::Between(&by_receiver),
            _ => Blocks::Even(bytes),
        };
        check(&Plan { kind, size, root: if kind.has_root() { size / 2 } else { 0 }, blocks });
    }
}

/// Plays the rounds, with sends that wait for their receives. Returns whom each member has heard of.
fn play(members: &[Rounds]) -> Vec<BTreeSet<usize>> {
    let mut heard = Vec::from_iter((0..members.len()).map(|me| BTreeSet::from([me])));
    let mut next = vec![0; members.len()];
    let mut open: Vec<Vec<Part>> = vec![Vec::new(); members.len()];
    let mut known_at_post = heard.clone();
    loop {
        for me in 0..members.len() {
            while open[me].is_empty() && next[me] < members[me].len() {
                (open[me], known_at_post[me]) = (members[me][next[me]].clone(), heard[me].clone());
                next[me] += 1;
            }
        }
        let matches = |(from, parts): (usize, &Vec<Part>)| {
            parts.iter().filter(|part| part.direction == Direction::Send).find_map(|&send| {
                let receive = Part::receive(from, send.bytes);
                open[send.peer].contains(&receive).then_some((send, receive))
            })
        };
        let Some((send, receive)) = open.iter().enumerate().find_map(matches) else { break };
        open[receive.peer].retain(|part| *part != send);
        open[send.peer].retain(|part| *part != receive);
        heard[send.peer].extend(&known_at_post[receive.peer]);
    }
    assert!(open.iter().all(Vec::is_empty), "these never complete: {open:?}");
    heard
}

/// The members whose data `me` needs.
fn needed(plan: &Plan<'_>, me: usize) -> Vec<usize> {
    match plan.kind {
        Bcast | Scatter | Scatterv => vec![plan.root],
        Gather | Gatherv | Reduce if me != plan.root => Vec::new(),
        Scan | Exscan => (0..me).collect(),
        _ => (0..plan.size).collect(),
    }
}

#[test]
fn the_rounds_complete_and_bring_each_member_what_it_needs() {
    for algorithms in [Tuned, Simgrid] {
        for_each_plan(|plan| {
            let heard = play(&Vec::from_iter((0..plan.size).map(|me| plan.rounds(me, algorithms))));
            for (me, heard) in heard.iter().enumerate() {
                let has_all = needed(plan, me).iter().all(|member| heard.contains(member));
                assert!(has_all, "{algorithms:?} {:?} on {}: {heard:?}", plan.kind, plan.size);
            }
        });
    }
}

#[test]
fn posted_at_once_they_complete_and_wait_for_the_last_member() {
    for_each_plan(|plan| {
        let last = plan.size / 3;
        let posts =
            |algorithms| (0..plan.size).map(move |me| vec![plan.at_once(me, algorithms, last)]);
        play(&Vec::from_iter(posts(Simgrid)));
        for (me, heard) in play(&Vec::from_iter(posts(Tuned))).iter().enumerate() {
            let awaited =
                needed(plan, me).into_iter().filter(|&it| it == last || plan.kind == Bcast);
            assert!(BTreeSet::from_iter(awaited).is_subset(heard), "{:?}", plan.kind);
        }
    });
}

#[test]
fn no_reduction_takes_more_than_two_log_n_rounds() {
    for kind in [Reduce, Allreduce, ReduceScatter, Scan, Exscan] {
        for (bytes, me) in [(8, 0), (8, 777), (1 << 30, 0), (1 << 30, 99_999)] {
            let plan = Plan { kind, size: 100_000, root: 0, blocks: Blocks::Even(bytes) };
            assert!(plan.rounds(me, Tuned).concat().len() <= 4 * 17, "{kind:?}");
            assert!(plan.at_once(me, Tuned, 5).len() <= 4 * 17 + 1, "{kind:?}");
        }
    }
}

#[test]
fn a_member_receives_the_bytes_that_it_lacks_and_no_more() {
    let received = |kind, bytes| {
        let plan = Plan { kind, size: 12, root: 0, blocks: Blocks::Even(bytes) };
        let mut totals = BTreeMap::new();
        for part in plan.rounds(5, Tuned).concat() {
            *totals.entry(part.direction == Direction::Receive).or_insert(0) += part.bytes;
        }
        totals[&true]
    };
    assert_eq!(received(Allgather, 1000), 11_000);
    assert_eq!(received(ReduceScatter, 1000), 11_000);
    assert_eq!(received(Allreduce, 1_200_000), 2 * 1_100_000);
}

#[test]
fn a_broadcast_goes_to_the_farthest_child_first() {
    let plan = Plan { kind: Bcast, size: 6, root: 0, blocks: Blocks::Even(100) };
    let peers = |me| Vec::from_iter(plan.rounds(me, Simgrid).concat().iter().map(|it| it.peer));
    assert_eq!([0, 2, 4, 5].map(peers), [vec![4, 2, 1], vec![0, 3], vec![0, 5], vec![4]]);
}
