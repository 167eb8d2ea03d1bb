//! Waits in collectives.
#![allow(unused_variables, reason = "only the attribute reads the parameters")]

use instr_cli::__private::TrafficKind;
use instr_core::{Tracer, mpi_call};

use crate::program::*;
use crate::{NONE, stretches, summary_of, waits};

/// Three ranks enter at 1, 4 and 2, and leave as given.
fn three(exits: [i32; 3], call: impl Fn(Until<'_>, &Group)) -> impl Fn(usize, &Clock<'_>) {
    move |rank, c| call(c.at([1, 4, 2][rank], exits[rank]), &Group::world(3))
}

#[test]
fn all_wait_for_the_last_at_a_barrier_and_at_n_by_n() {
    type Call = fn(Until<'_>, &Group);
    let calls: [(&str, Call); 5] = [
        ("wait at barrier", barrier),
        ("wait at barrier", meet),
        ("wait at N-to-N", allreduce),
        ("wait at N-to-N", alltoall),
        ("wait at N-to-N", agree),
    ];
    for (kind, call) in calls {
        let expected =
            [format!("{kind}: rank-0 <- rank-1 3"), format!("{kind}: rank-2 <- rank-1 2")];
        assert_eq!(waits(&run(3, three([5, 5, 6], call))), expected);
    }
    assert_eq!(waits(&run_bare(3, three([5, 5, 6], barrier))).len(), 2);
}

#[test]
fn a_broadcast_waits_for_its_root_alone() {
    for call in [bcast, scatter, spread] {
        let program = three([4, 5, 3], |until, world| call(until, world, 2));
        assert_eq!(waits(&run(3, program)), ["late broadcast: rank-0 <- rank-2 1"]);
    }
    let inferred = run_bare(3, three([4, 5, 3], |until, world| bcast(until, world, 2)));
    assert_eq!(waits(&inferred), ["late broadcast: rank-0 <- rank-2 1"]);
    assert!(inferred.notes[0].sentence.contains("inferred: 3 calls"), "{:?}", inferred.notes);
}

#[test]
fn only_the_root_of_a_reduction_waits_and_for_the_last() {
    let program = |call: fn(Until<'_>, &Group, usize)| {
        move |rank: usize, c: &Clock<'_>| {
            call(c.at([1.0, 4.0, 2.0][rank], [1.5, 4.5, 5.0][rank]), &Group::world(3), 2);
        }
    };
    for call in [reduce, gather, collect] {
        assert_eq!(waits(&run(3, program(call))), ["early reduce: rank-2 <- rank-1 2"]);
    }
    assert_eq!(waits(&run_bare(3, program(reduce))), ["early reduce: rank-2 <- rank-1 2"]);
    let root_is_last = three([5, 5, 5], |until, world| reduce(until, world, 1));
    assert_eq!(waits(&run(3, root_is_last)), NONE);
}

#[test]
fn a_scan_waits_for_lower_ranks() {
    assert_eq!(waits(&run(3, three([5, 5, 5], scan))), ["early scan: rank-2 <- rank-1 2"]);
}

#[test]
fn a_communicator_waits_for_its_own_members() {
    let halves = [Group(1, vec![0, 2]), Group(1, vec![3, 1])];
    let program = |rank: usize, c: &Clock<'_>| {
        barrier(c.at([0, 2, 1, 5][rank], [1.5, 6.0, 1.5, 6.0][rank]), &halves[rank % 2]);
    };
    let expected = ["wait at barrier: rank-0 <- rank-2 1", "wait at barrier: rank-1 <- rank-3 3"];
    assert_eq!(waits(&run(4, program)), expected);
    assert_eq!(waits(&run_bare(4, program)), expected);

    // The root is rank 0 of its half, and rank 3 of the world.
    let summary = run(4, |rank, c| {
        if rank % 2 == 1 {
            bcast(c.at(rank as f64, 4), &halves[1], 0);
        }
        allreduce(c.at(if rank == 0 { 6 } else { 5 }, 7), &Group::world(4));
    });
    let on_all = (1..4).map(|rank| format!("wait at N-to-N: rank-{rank} <- rank-0 1"));
    let on_half = "late broadcast: rank-1 <- rank-3 2".to_owned();
    assert_eq!(waits(&summary), [on_half].into_iter().chain(on_all).collect::<Vec<_>>());
}

#[test]
fn a_root_may_run_ahead_of_the_others() {
    let summary = run(2, |rank, c| {
        let times = [[(2, 3), (3, 4), (4, 5), (20, 21)], [(0, 6), (7, 8), (9, 10), (15, 21)]];
        times[rank].into_iter().for_each(|(a, b)| bcast(c.at(a, b), &Group::world(2), 0));
    });
    assert_eq!(waits(&summary), ["late broadcast: rank-1 <- rank-0 7"]);
}

#[test]
fn a_non_blocking_collective_waits_in_the_call_that_completes_it() {
    let program = |rank: usize, c: &Clock<'_>| {
        let (world, late) = (Group::world(2), rank as i32);
        ibarrier(c.at(3 * late, 3 * late), &world, 1);
        work(c.at(3 * late, 1 + 2 * late));
        wait(c.at(1 + 2 * late, 4), 1);
        barrier(c.at(6 - late, 7), &world);
    };
    let expected = ["wait at barrier: rank-0 <- rank-1 2", "wait at barrier: rank-1 <- rank-0 1"];
    assert_eq!(waits(&run_bare(2, program)), expected);
    let summary = run(2, program);
    assert_eq!(waits(&summary), expected);
    assert_eq!(stretches(&summary), ["rank-1 0..3", "rank-0 3..7"]);
    let waiting = summary.states.iter().find(|row| &*row.state.name == "MPI_Wait");
    assert_eq!((waiting.unwrap().wait_seconds, summary.notes.len()), (2.0, 0));
}

#[test]
fn a_non_blocking_collective_that_work_hides_has_no_wait() {
    let summary = run(2, |rank, c| {
        let late = rank as i32;
        iallreduce(c.at(3 * late, 3 * late), &Group::world(2), 1);
        // Rank 0 also waits for something else, which ends before rank 1 joins.
        if rank == 0 {
            isend(c.at(0, 0), 1, 2);
            wait(c.at(1, 2), 2);
        } else {
            recv(c.at(3, 3), 0);
        }
        wait(c.at(4, 5), 1);
    });
    assert_eq!(waits(&summary), NONE);
}

#[test]
fn a_waitall_counts_the_longest_of_its_collectives() {
    let program = |rank: usize, c: &Clock<'_>| {
        let (world, [first, second]) = (Group::world(3), [[0, 0], [2, 2], [1, 5]][rank]);
        iallreduce(c.at(first, first), &world, 1);
        ibcast(c.at(second, second), &world, 2, 2);
        wait_all(c.at(second, 6), &[1, 2]);
    };
    let expected = ["late broadcast: rank-0 <- rank-2 5", "late broadcast: rank-1 <- rank-2 3"];
    assert_eq!(waits(&run(3, program)), expected);
    // Nothing tells the root there.
    assert_eq!(waits(&run_bare(3, program)), ["wait at N-to-N: rank-0 <- rank-1 2"]);
}

#[test]
fn calls_that_cannot_be_matched_are_left_out() {
    let summary = run_bare(3, |rank, c| {
        if rank < 2 {
            (0..2).for_each(|n| barrier(c.at(n, n + 1), &Group(1, vec![0, 1])));
        }
        barrier(c.at(3 + rank as i32, 6), &Group::world(3));
    });
    assert_eq!(waits(&summary), NONE);
    assert!(summary.notes[0].sentence.ends_with("the same calls: 7 calls."), "{:?}", summary.notes);
}

#[test]
fn the_messages_inside_a_collective_add_no_wait() {
    #[mpi_call(state = "MPI_Bcast", root = 0, bytes = 100)]
    fn made_of_messages(until: Until<'_>, inside: impl FnOnce()) {
        inside();
        until.pass();
    }
    let builder = Tracer::builder().option("tracing/smpi/internals", "yes");
    let summary = summary_of(&trace_with(builder, 2, |rank, c| match rank {
        0 => made_of_messages(c.at(3, 5), || send(c.at(4, 5), 1)),
        _ => made_of_messages(c.at(0, 5), || recv(c.at(1, 5), 0)),
    }));
    assert_eq!(waits(&summary), ["late broadcast: rank-1 <- rank-0 3"]);
    let traffic = summary.traffic.iter().map(|row| (row.kind, row.messages, row.bytes));
    let expected = [TrafficKind::Collective, TrafficKind::Message].map(|kind| (kind, 1, Some(100)));
    assert_eq!(traffic.collect::<Vec<_>>(), expected);
    assert_eq!(summary.containers[1].communication_seconds, 5.0);
}

#[test]
fn a_scan_goes_by_the_ranks_of_its_communicator() {
    let reversed = Group(1, vec![2, 1, 0]);
    let summary = run(3, |rank, c| scan(c.at([1, 4, 2][rank], 5), &reversed));
    assert_eq!(waits(&summary), ["early scan: rank-0 <- rank-1 3"]);
}

#[test]
fn making_a_communicator_waits_for_the_last() {
    let summary = run(2, |rank, c| split(c.at([3, 0][rank], 4), &Group(1, vec![0, 1])));
    assert_eq!(waits(&summary), ["wait at N-to-N: rank-1 <- rank-0 3"]);
}

#[test]
fn a_sparse_exchange_waits_for_a_stranger_only_if_it_is_held_up() {
    // Ranks 0 and 1 exchange, and rank 2 has nothing to do with them.
    let exchange = |exit: f64| {
        let summary = run(3, |rank, c| {
            let sizes = [[0, 8, 0], [8, 0, 0], [0; 3]][rank];
            alltoallv(c.at([0, 1, 5][rank], if rank == 2 { 5.0 } else { exit }), &sizes);
        });
        waits(&summary)
    };
    for exit in [2.0, 8.0] {
        assert_eq!(exchange(exit), ["wait at N-to-N: rank-0 <- rank-1 1"]);
    }
    assert_eq!(
        exchange(5.0),
        ["wait at N-to-N: rank-0 <- rank-2 5", "wait at N-to-N: rank-1 <- rank-2 4"]
    );
}

#[test]
fn the_bytes_of_collectives_are_traffic() {
    let summary = run(3, |_, c| {
        allreduce(c.at(0, 1), &Group::world(3));
        bcast(c.at(1, 2), &Group::world(3), 1);
        barrier(c.at(2, 3), &Group::world(3));
    });
    assert_eq!(summary.all_traffic(TrafficKind::Collective), (4, Some(32)));
    assert_eq!((&*summary.traffic[0].from.name, &summary.traffic[0].to), ("rank-1", &None));
}
