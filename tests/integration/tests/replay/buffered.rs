//! Channels never block, and SimGrid's large sends do.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use instr_core::ProblemKind::BufferedSend;
use instr_core::{SimClock, Tracer, mpi_call};
use instr_tests::Traced;
use instr_tests::calls::{self, Group};

use crate::{LARGE, actions, assert_replays, in_turn};

#[mpi_call(state = "MPI_Send")]
fn send(wire: &Sender<Vec<u8>>, dst: usize, buf: &[u8]) {
    wire.send(buf.to_vec()).unwrap();
}

#[mpi_call(state = "MPI_Recv")]
fn recv(wire: &Receiver<Vec<u8>>, src: usize) -> Vec<u8> {
    wire.recv().unwrap()
}

/// Both ranks send, and then receive.
fn head_to_head(tracer: &Tracer, bytes: usize) {
    let ((to_first, first), (to_second, second)) = (channel(), channel());
    thread::scope(|threads| {
        for (rank, outgoing, incoming) in [(0, to_second, first), (1, to_first, second)] {
            let exchange = move || {
                send(&outgoing, 1 - rank, &vec![0; bytes]);
                assert_eq!(recv(&incoming, 1 - rank).len(), bytes);
            };
            threads.spawn(move || tracer.rank(rank).run(exchange));
        }
    });
}

#[test]
fn head_to_head_sends_replay_in_real_time() {
    let traced = Traced::ranks(Tracer::builder(), |tracer| head_to_head(tracer, 65_536));
    assert_replays(&traced);
    let note = traced.finding(BufferedSend).to_string();
    assert!(note.contains("buffered::send") && note.contains("op = \"MPI_BSEND\""), "{note}");
}

#[test]
fn with_a_clock_that_stands_still_one_of_the_two_is_buffered() {
    let traced =
        Traced::simulated_ranks(Tracer::builder(), |tracer, _| head_to_head(tracer, 65_536));
    assert_replays(&traced);
    let mut both = [actions(&traced, 0), actions(&traced, 1)];
    both.sort();
    assert_eq!(both, ["isend recv wait", "send recv"]);
    assert_eq!(traced.count(BufferedSend), 1);
}

#[test]
fn sends_below_64_kib_stay_plain() {
    let traced = Traced::ranks(Tracer::builder(), |tracer| head_to_head(tracer, 65_535));
    assert_replays(&traced);
    assert_eq!([actions(&traced, 0), actions(&traced, 1)], ["send recv"; 2]);
    assert_eq!(traced.kinds(), []);
}

#[test]
fn a_send_that_ended_before_its_receive_began_does_not_hold_its_rank_up() {
    let traced = in_turn(2, |rank, clock| {
        if rank == 0 {
            calls::send(1, 0, LARGE);
            calls::sleep(3.0);
        } else {
            clock.set(2.0);
            calls::recv(0, 0);
        }
    });
    assert_eq!(actions(&traced, 0), "isend sleep wait");
    assert_eq!(assert_replays(&traced), 3.0);
}

#[test]
fn a_declared_buffered_send_needs_no_note() {
    let traced = in_turn(2, |rank, _| {
        calls::bsend(1 - rank, 0, LARGE);
        calls::recv(1 - rank, 0);
    });
    assert_replays(&traced);
    assert_eq!((actions(&traced, 0), traced.kinds()), ("isend recv wait".into(), vec![]));
}

#[test]
fn a_pipeline_on_a_clock_that_stands_still_stays_plain() {
    let traced = in_turn(4, |rank, _| {
        if rank < 3 {
            calls::send(rank + 1, 0, LARGE);
        }
        if rank > 0 {
            calls::recv(rank - 1, 0);
        }
    });
    assert_replays(&traced);
    assert_eq!(traced.kinds(), []);
}

#[test]
fn a_send_that_waited_until_its_receive_began_stays_plain() {
    #[mpi_call(state = "MPI_Send")]
    fn send_until(clock: &SimClock, end: f64, dst: usize, bytes: u64) {
        clock.set(end);
    }

    let traced = in_turn(2, |rank, clock| {
        if rank == 0 {
            send_until(clock, 5.0, 1, LARGE);
        } else {
            clock.set(5.0);
            calls::recv(0, 0);
        }
    });
    assert_replays(&traced);
    assert_eq!((actions(&traced, 0), traced.kinds()), ("send".into(), vec![]));
}

#[test]
fn a_send_that_only_waits_behind_a_cycle_stays_plain() {
    let traced = in_turn(3, |rank, _| {
        if rank == 0 {
            return calls::send(1, 0, LARGE);
        }
        calls::send(3 - rank, 0, LARGE);
        calls::recv(3 - rank, 0);
        if rank == 1 {
            calls::recv(0, 0);
        }
    });
    assert_replays(&traced);
    assert_eq!((actions(&traced, 0), traced.count(BufferedSend)), ("send".into(), 1));
}

#[test]
fn a_send_is_buffered_across_a_collective_a_wait_or_to_oneself() {
    let world = Group::world(2);
    let programs: [&dyn Fn(usize); 4] = [
        &|rank| {
            calls::send(rank, 0, LARGE);
            calls::recv(rank, 0);
        },
        &|rank| {
            calls::isend(1 - rank, 0, LARGE, 1);
            calls::wait(1);
            calls::recv(1 - rank, 0);
        },
        &|rank| {
            (rank == 0).then(|| calls::send(1, 0, LARGE));
            calls::alltoallv(&world, &[1, 2]);
            (rank == 1).then(|| calls::recv(0, 0));
        },
        &|rank| {
            (rank == 0).then(|| calls::send(1, 0, LARGE));
            calls::comm_dup(&world, Some(&Group(1, vec![0, 1])));
            (rank == 1).then(|| calls::recv(0, 0));
        },
    ];
    for program in programs {
        let traced = in_turn(2, |rank, _| program(rank));
        assert_replays(&traced);
        assert_eq!(traced.kinds(), [BufferedSend]);
    }
}

#[instr_core::mpi_call(state = "MPI_Ssend", bytes = 8)]
fn ssend(clock: &instr_core::SimClock, dst: usize, until: f64) {
    clock.set(until);
}

#[test]
fn a_small_synchronous_send_waits_for_its_receive_unless_it_did_not() {
    for (returns, expected) in [(2.5, 5.0), (0.0, 3.0)] {
        let traced = in_turn(2, |rank, clock| {
            if rank == 0 {
                ssend(clock, 1, returns);
                clock.advance(3.0);
            } else {
                clock.advance(2.0);
                calls::recv(0, 0);
            }
        });
        assert!((assert_replays(&traced) - expected).abs() < 0.001);
    }
}
