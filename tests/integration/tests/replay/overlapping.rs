//! A rank's trace is one sequence, in which the calls of its threads must not block each other.

use std::thread;

use instr_core::{current, mpi_call};
use instr_tests::calls::{self, Group};

use crate::{actions, assert_replays, in_turn};

/// Another thread of the current rank does `work`.
fn on_another_thread(work: impl FnOnce() + Send) {
    let rank = current();
    thread::scope(|threads| _ = threads.spawn(|| rank.run(work)));
}

#[mpi_call(state = "MPI_Recv")]
fn recv_during(src: usize, work: impl FnOnce() + Send) {
    on_another_thread(work);
}

#[mpi_call(state = "MPI_Barrier")]
fn barrier_during(comm: &Group, work: impl FnOnce() + Send) {
    on_another_thread(work);
}

#[test]
fn a_receive_does_not_block_the_send_of_another_thread() {
    let traced = in_turn(2, |rank, _| recv_during(1 - rank, || calls::send(1 - rank, 0, 8)));
    assert_replays(&traced);
    assert_eq!(actions(&traced, 0), "irecv send wait");

    let paje = traced.paje();
    assert_eq!(paje.states_on("rank-0")[0].value, "MPI_Recv");
    assert_eq!(paje.states_on("rank-0 lane 1")[0].value, "MPI_Send");
    assert_eq!(paje.messages().len(), 2);
}

#[test]
fn a_collective_does_not_block_the_send_of_another_thread() {
    let world = Group::world(2);
    let traced = in_turn(2, |rank, _| {
        if rank == 0 {
            barrier_during(&world, || calls::send(1, 0, 8));
        } else {
            calls::recv(0, 0);
            calls::barrier(&world);
        }
    });
    assert!(assert_replays(&traced) > 0.0);
}

#[test]
fn collectives_on_two_communicators_may_begin_in_either_order() {
    let groups = [Group::world(2), Group(1, vec![0, 1])];
    let traced =
        in_turn(2, |rank, _| barrier_during(&groups[rank], || calls::barrier(&groups[1 - rank])));
    assert!(assert_replays(&traced) > 0.0);
}

#[mpi_call(state = "MPI_Comm_dup")]
fn dup_during(comm: &Group, new_comm: Option<&Group>, work: impl FnOnce() + Send) {
    on_another_thread(work);
}

#[test]
fn a_new_communicator_waits_for_its_members_but_does_not_block_another_thread() {
    let (world, copy) = (Group::world(2), Group(1, vec![0, 1]));
    let traced = in_turn(2, |rank, _| {
        if rank == 0 {
            dup_during(&world, Some(&copy), || calls::send(1, 0, 8));
            calls::sleep(1.0);
        } else {
            calls::recv(0, 0);
            calls::sleep(2.0);
            calls::comm_dup(&world, Some(&copy));
        }
    });
    assert!((assert_replays(&traced) - 3.0).abs() < 0.001);
}
