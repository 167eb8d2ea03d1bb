//! The dialect of SimGrid 3.17. Today's SimGrid can't replay it, so its text is checked.

use instr_core::ProblemKind::{BeyondDialect, DelayedWait};
use instr_core::Tracer;
use instr_core::options::TiDialect;
use instr_tests::Traced;
use instr_tests::calls::*;

use crate::lines;

fn old(ranks: usize, program: impl Fn(usize)) -> Traced {
    let builder = Tracer::builder().ti_dialect(TiDialect::Of2017);
    let builder = builder.option("tracing/smpi/collectives", "simgrid");
    Traced::in_turn(builder, ranks, |rank, _| program(rank))
}

/// Rank 0 runs `program`, and rank 1 sends it `count` messages, each of as many bytes as its tag.
fn receiving(count: i32, program: impl Fn()) -> Traced {
    old(2, |rank| match rank {
        0 => program(),
        _ => (1..=count).for_each(|tag| send(0, tag, tag as u64)),
    })
}

#[test]
fn point_to_point_actions_have_no_tag() {
    let traced = old(2, |rank| {
        compute(1500.0);
        sleep(0.5);
        if rank == 0 {
            send(1, 7, 100);
            isend(1, 8, 200, 1);
            wait(1);
        } else {
            recv(0, 7);
            irecv(0, 8, 1);
            test(1);
        }
        sendrecv(1 - rank, 1 - rank, 300);
    });
    let expected = "0 init\n0 compute 1500\n0 sleep 0.5\n0 send 1 100\n0 Isend 1 200\n0 wait\n\
        0 Irecv 1 300\n0 Isend 1 300\n0 waitAll\n0 finalize\n";
    assert_eq!(traced.scratch.read("run.ti_files/rank-0.txt"), expected);
    assert_eq!(lines(&traced, 1)[2..6], ["recv 0 100", "Irecv 0 200", "test", "wait"]);
    assert_eq!(traced.kinds(), []);
}

#[test]
fn collectives_have_their_roots_and_a_blank_between_all_counts() {
    let world = Group::world(3);
    let traced = old(3, |rank| {
        let own = 10 * (rank as u64 + 1);
        barrier(&world);
        for root in [0, 2] {
            bcast(&world, root, 64);
            reduce(&world, root, 16, 5.0);
            gather(&world, root, 8);
            gatherv(&world, root, own);
        }
        allreduce(&world, 24, 7.0);
        alltoall(&world, 30);
        allgather(&world, 4);
        alltoallv(&world, &[own + 1, own + 2, own + 3]);
        allgatherv(&world, own);
        reduce_scatter(&world, &[1, 2, 3], 9.0);
    });
    let expected = [
        "barrier",
        "bcast 64",
        "reduce 16 5",
        "gather 8 8 0",
        "gatherV 20 10 20 30 0",
        "bcast 64 2",
        "reduce 16 5 2",
        "gather 8 8 2",
        "gatherV 20 10 20 30 2",
        "allReduce 24 7",
        "allToAll 10 10",
        "allGather 4 4",
        "allToAllV 66 21 22 23 66 12 22 32",
        "allGatherV 20 10 20 30",
        "reduceScatter 1 2 3 9",
    ];
    assert_eq!(lines(&traced, 1), expected);
    assert_eq!(traced.kinds(), []);
}

#[test]
fn what_it_has_no_action_for_becomes_messages() {
    let world = Group::world(2);
    let traced = old(2, |_| {
        scatter(&world, 0, 20);
        scatterv(&world, 1, &[3, 4]);
        scan(&world, 5);
        exscan(&world, 6);
        comm_dup(&world, Some(&Group(1, vec![0, 1])));
        ibcast(&world, 0, 7, 1);
        wait(1);
    });
    let of_first =
        ["send 1 10", "recv 1 3", "send 1 5", "send 1 6", "send 1 4", "Isend 1 7", "wait"];
    let of_second =
        ["recv 0 10", "send 0 3", "recv 0 5", "recv 0 6", "recv 0 4", "Irecv 0 7", "wait"];
    assert_eq!([lines(&traced, 0), lines(&traced, 1)], [of_first, of_second]);
    assert_eq!(traced.kinds(), []);
}

#[test]
fn waits_from_the_newest_request_on_are_exact() {
    let traced = receiving(2, || {
        (1..=2).for_each(|tag| irecv(1, tag, tag as u64));
        wait(2);
        compute(1.0);
        wait(1);
    });
    assert_eq!(lines(&traced, 0)[2..], ["wait", "compute 1", "wait"]);
    assert_eq!(traced.kinds(), []);
}

#[test]
fn a_wait_for_an_older_request_is_delayed_and_noted() {
    let traced = receiving(2, || {
        (1..=2).for_each(|tag| irecv(1, tag, tag as u64));
        wait(1);
        compute(1.0);
        wait(2);
    });
    assert_eq!(lines(&traced, 0)[2..], ["compute 1", "waitAll"]);
    assert_eq!((traced.kinds(), traced.report.replays()), (vec![DelayedWait], true));
}

#[test]
fn a_delay_is_noted_even_where_an_earlier_one_ends() {
    #[instr_core::mpi_call(state = "MPI_Waitsome")]
    fn wait_some(requests: [u64; 2]) {}

    let traced = receiving(4, || {
        (1..=4).for_each(|tag| irecv(1, tag, tag as u64));
        wait(3);
        wait_some([1, 4]);
        wait(2);
    });
    assert_eq!(traced.count(DelayedWait), 2);
}

#[test]
fn messages_that_overtake_each_other_are_reported() {
    let traced = receiving(2, || {
        recv(1, 2);
        recv(1, 1);
    });
    assert_eq!((traced.kinds(), traced.report.replays()), (vec![BeyondDialect], false));
    assert!(traced.finding(BeyondDialect).site().is_some());
}
