//! Ranks on hosts. With these programs, SimGrid 3.32 writes files that `pj_dump` refuses.

use instr_core::{ProblemKind, SimClock, Tracer};
use instr_tests::calls::{recv, recv_any, send, sendrecv};
use instr_tests::{Message, Traced};

use crate::rows::{Rows, two_hosts};

/// Ranks 0 and 1 share a host, 2 is two zones deeper, and 3 is on no host.
fn place(tracer: &Tracer) {
    let world = tracer.zone("world");
    let (near, far) =
        (world.host("near", 1.0, 2), world.zone("fr").zone("lyon").host("far", 1.0, 1));
    for (rank, host) in [&near, &near, &far].into_iter().enumerate() {
        host.rank(rank);
    }
    tracer.rank(3);
}

fn ring(options: &[(&str, &str)], exchange: fn(usize, usize, &SimClock)) -> Rows {
    let builder =
        options.iter().fold(Tracer::builder(), |it, &(name, value)| it.option(name, value));
    let traced = Traced::simulated_ranks(builder, |tracer, clock| {
        place(tracer);
        for rank in 0..4 {
            clock.set(0.0);
            tracer.rank(rank).run(|| exchange((rank + 1) % 4, (rank + 3) % 4, clock));
        }
        clock.set(2.0);
    });
    let rows = Rows::read(&traced, &[]);
    let messages = [0, 1, 2, 3].map(|from| Message { from, to: (from + 1) % 4, bytes: 64 });
    assert_eq!(rows.0.messages(), messages);
    assert_eq!(traced.ti().paired_messages(), messages);
    rows
}

fn send_and_receive(next: usize, previous: usize, clock: &SimClock) {
    send(next, 7, 64);
    clock.set(1.0);
    recv(previous, 7);
}

#[test]
fn arrows_join_ranks_on_hosts_at_any_depth() {
    let rows = ring(&[], send_and_receive);
    let lives = ["near/rank-0 0..2", "near/rank-1 0..2", "far/rank-2 0..2", "0/rank-3 0..2"];
    assert_eq!(rows.lives("MPI"), lives);
    assert_eq!(rows.arrows("PTP")[1], "rank-1>rank-2 0..1");
}

#[test]
fn sendrecv_has_both_ends_of_its_arrows() {
    let rows = ring(&[], |next, previous, _| sendrecv(next, previous, 64));
    assert_eq!(rows.states("rank-2"), ["MPI_Sendrecv 0..0"]);
}

#[test]
fn wildcard_receives_end_their_arrows() {
    let rows = ring(&[], |next, _, clock| {
        send(next, 7, 64);
        clock.set(1.0);
        recv_any(None, None);
    });
    assert_eq!(rows.arrows("PTP")[3], "rank-3>rank-0 0..1");
}

#[test]
fn call_locations_are_declared_where_they_are_written() {
    let rows = ring(&[("smpi/trace-call-location", "yes")], send_and_receive);
    let has_file = |extra: &[String]| extra[extra.len() - 2].contains("calls.rs");
    assert_eq!(rows.0.states().iter().filter(|state| has_file(&state.extra)).count(), 8);
}

#[test]
fn a_rank_stays_where_it_was_first_placed() {
    let traced = Traced::simulation(Tracer::builder(), |tracer, clock| {
        let (a, b) = two_hosts(tracer);
        tracer.rank(0);
        for _ in 0..2 {
            a.rank(1);
        }
        a.rank(0);
        b.rank(1);
        clock.set(1.0);
    });
    assert_eq!(traced.count(ProblemKind::MisplacedRank), 2);
    let rows = Rows::read(&traced, &[ProblemKind::MisplacedRank]);
    assert_eq!(rows.lives("MPI"), ["0/rank-0 0..1", "a/rank-1 0..1"]);
}
