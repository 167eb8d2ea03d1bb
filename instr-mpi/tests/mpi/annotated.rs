//! Annotated functions beside real MPI calls.

use instr_core::{mpi_call, state};
use instr_tests::{PajeDump, Scratch};
use mpi::topology::{Process, SimpleCommunicator};
use mpi::traits::{Communicator, Destination, Source};

use crate::harness::{Mpi, Run, is_rank, this_test};
use crate::rows::{arrows, names, sizes};
use crate::traps::in_world;

#[mpi_call(state = "post", op = "MPI_Send")]
fn post(world: &SimpleCommunicator, dst: i32, buf: &[u8]) {
    buf.chunks(6).for_each(|chunk| world.process_at_rank(dst).send(chunk));
}

/// No parameter gives its source, which would be a problem if it had to give a message.
#[mpi_call(state = "MPI_RECV")]
fn collect(from: &Process<'_>) {
    from.receive_vec::<u8>();
}

#[mpi_call(state = "shut down", op = "MPI_Finalize")]
fn shut_down(universe: mpi::environment::Universe) {
    drop(universe);
}

#[test]
fn a_call_around_real_ones_keeps_just_its_state() {
    let program = || {
        let universe = mpi::initialize().unwrap();
        let world = universe.world();
        match world.rank() {
            0 => post(&world, 1, &[0; 10]),
            _ => (0..2).for_each(|_| collect(&world.process_at_rank(0))),
        }
        shut_down(universe);
    };
    let Some(run) = Run::linked_in(2, program) else { return };
    run.assert_sound();
    let paje = run.paje();
    assert_eq!(arrows(&paje), [(0, 1, 4), (0, 1, 6)]);
    assert_eq!(run.ti().paired_messages(), paje.messages());
    assert_eq!(
        names(&paje, "rank-0")[1..],
        ["post", "MPI_Send", "MPI_Send", "shut down", "MPI_Finalize"]
    );
    assert_eq!(names(&paje, "rank-1")[1..4], ["MPI_RECV", "MPI_Mprobe", "MPI_Mrecv"]);
    assert!(sizes(&paje, "rank-0", "post").is_empty());
}

#[mpi_call(state = "MPI_Send")]
fn send_by_other_means(dst: usize, bytes: usize) {}

#[mpi_call(state = "MPI_Recv")]
fn receive_by_other_means(src: usize) {}

#[mpi_call(op = "compute", flops = 1234)]
fn declared_work() {}

#[test]
fn a_call_around_none_is_still_an_operation() {
    let program = |world: &SimpleCommunicator| {
        let other = world.process_at_rank(1 - world.rank());
        if world.rank() == 0 {
            send_by_other_means(1, 500);
            post(world, 1, &[0]);
            declared_work();
        } else {
            other.receive::<u8>();
            receive_by_other_means(0);
        }
    };
    let Some(run) = Run::linked_in(2, in_world(program)) else { return };
    run.assert_sound();
    assert_eq!(arrows(&run.paje()), [(0, 1, 1), (0, 1, 500)]);
    assert!(run.ti().actions(0).iter().any(|it| it.name == "compute" && it.args == ["1234"]));
}

#[state]
fn look_for_work(world: &SimpleCommunicator) {
    (0..100).for_each(|_| assert!(world.any_process().immediate_probe().is_none()));
}

#[test]
fn a_run_of_polls_ends_with_the_state_around_it() {
    let program = |world: &SimpleCommunicator| (0..2).for_each(|_| look_for_work(world));
    if is_rank() {
        return in_world(program)();
    }
    // Without a TI trace, annotated calls take a shorter way.
    let folder = Scratch::new();
    this_test(Mpi::OpenMpi.mpirun(1, &folder)).succeed();
    let paje = PajeDump::of(folder.join("instr.trace"));
    // An interrupt may split a run of polls. Its last part is kept.
    let mut states = paje.states_on("rank-0");
    states.reverse();
    states.dedup_by_key(|state| state.value.clone());
    states.reverse();
    let names: Vec<_> = states.iter().map(|state| &state.value).collect();
    assert_eq!(names[1..5], ["look_for_work", "MPI_Iprobe"].repeat(2));
    assert_eq!(states.len(), 6);
    assert!(states[2].end <= states[1].end && states[4].end <= states[3].end, "{states:?}");
}
