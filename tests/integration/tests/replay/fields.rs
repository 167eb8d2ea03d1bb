//! What the Paje records of operations carry.

use instr_core::{Builder, Tracer, mpi_call};
use instr_tests::calls::{self, Group};
use instr_tests::{Message, Traced};

use crate::{actions, assert_replays, in_turn, lines};

/// The name and the extra fields of each state of a rank.
fn states(traced: &Traced, rank: usize) -> Vec<String> {
    let states = traced.paje().states_on(&format!("rank-{rank}"));
    states.into_iter().map(|state| [vec![state.value], state.extra].concat().join(" ")).collect()
}

/// Rank 1 posts its receive at 1, and completes it at 3.
fn late_message(builder: Builder) -> Traced {
    Traced::in_turn(builder, 2, |rank, clock| {
        if rank == 0 {
            clock.set(2.0);
            calls::send(1, 7, 512);
        } else {
            clock.set(1.0);
            calls::irecv(0, 7, 9);
            clock.set(3.0);
            calls::wait(9);
        }
        clock.set(4.0);
        calls::bcast(&Group::world(2), 1, 64);
    })
}

#[test]
fn an_arrow_has_its_size_and_the_time_its_receive_was_posted() {
    let traced = late_message(Tracer::builder());
    let [arrow] = &traced.paje().links()[..] else { panic!("not one arrow") };
    assert_eq!((arrow.start, arrow.end), (2.0, 3.0));
    assert_eq!(arrow.extra, ["512", "1.000000000"]);
    assert_eq!(states(&traced, 0), ["MPI_Send 512", "MPI_Bcast 64 0 1"]);
    assert_eq!(states(&traced, 1), ["MPI_Irecv 512", "MPI_Wait", "MPI_Bcast 64 0 1"]);

    let text = traced.paje_text();
    assert!(text.contains("% Key string\n% Size int\n% Posted double\n"), "{text}");
    assert!(text.contains("% Value string\n% Size int\n% Comm int\n% Root int\n"), "{text}");
}

#[test]
fn a_collective_has_its_size_its_communicator_and_its_root_as_a_world_rank() {
    let (world, pair) = (Group::world(3), Group(40, vec![2, 0]));
    let traced = in_turn(3, |rank, _| {
        calls::barrier(&world);
        calls::allreduce(&world, 8, 0.0);
        // Only the root knows the sizes of these.
        calls::scatter(&world, 2, if rank == 2 { 30 } else { 0 });
        calls::scatterv(&world, 2, if rank == 2 { &[1, 2, 3] } else { &[] });
        if rank != 1 {
            calls::bcast(&pair, 0, if rank == 2 { 100 } else { 0 });
        }
    });
    let common = ["MPI_Barrier 0 0", "MPI_Allreduce 8 0"];
    let of_others = ["MPI_Scatter 10 0 2", "MPI_Scatterv 1 0 2", "MPI_Bcast 100 1 2"];
    let of_root = ["MPI_Scatter 30 0 2", "MPI_Scatterv 6 0 2", "MPI_Bcast 100 1 2"];
    assert_eq!(states(&traced, 0), [&common[..], &of_others].concat());
    assert_eq!(states(&traced, 2), [&common[..], &of_root].concat());
    assert_replays(&traced);
}

#[test]
fn display_sizes_takes_the_fields_out_of_paje_only() {
    let traced = late_message(Tracer::builder().option("tracing/smpi/display-sizes", "no"));
    assert_eq!(states(&traced, 0), ["MPI_Send", "MPI_Bcast"]);
    assert_eq!(traced.paje().links()[0].extra, [""; 0]);
    assert!(!traced.paje_text().contains("% Size"));
    assert_eq!(lines(&traced, 0), lines(&late_message(Tracer::builder()), 0));
}

#[mpi_call(state = "MPI_Bcast")]
fn bcast_made_of_sends(rank: usize, bytes: u64) {
    if rank == 0 { calls::send(1, 0, bytes) } else { calls::recv(0, 0) }
}

#[mpi_call(state = "MPI_Send")]
fn send_made_of_a_request(dst: usize, bytes: u64) {
    calls::isend(dst, 0, bytes, 1);
    calls::wait(1);
}

fn layered(builder: Builder) -> Traced {
    Traced::in_turn(builder, 2, |rank, _| {
        bcast_made_of_sends(rank, 64);
        if rank == 0 { send_made_of_a_request(1, 8) } else { calls::recv(0, 0) }
    })
}

#[test]
fn only_the_outermost_operation_shows() {
    let traced = layered(Tracer::builder());
    assert_eq!(states(&traced, 0), ["MPI_Bcast 64 0 0", "MPI_Send 8"]);
    assert_eq!(traced.paje().messages(), [Message { from: 0, to: 1, bytes: 8 }]);
    assert_eq!(lines(&traced, 0), ["bcast 64 0 6", "send 1 2 8 6"]);
}

#[test]
fn internals_shows_the_inner_operations_and_leaves_the_ti_trace_alone() {
    let traced = layered(Tracer::builder().option("tracing/smpi/internals", "yes"));
    let expected = ["MPI_Bcast 64 0 0", "MPI_Send 64", "MPI_Send 8", "MPI_Isend 8", "MPI_Wait"];
    assert_eq!(states(&traced, 0), expected);
    assert_eq!(traced.paje().messages(), [8, 64].map(|bytes| Message { from: 0, to: 1, bytes }));
    assert_eq!([actions(&traced, 0), actions(&traced, 1)], ["bcast send", "bcast recv"]);
    assert_eq!(assert_replays(&traced), assert_replays(&layered(Tracer::builder())));
}
