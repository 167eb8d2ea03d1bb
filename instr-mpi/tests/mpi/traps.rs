//! Faults that users met in other tracers, each in an rsmpi program with `instr-mpi` linked in.

use std::time::Duration;

use instr_tests::{PajeDump, Scratch, Tool};
use mpi::point_to_point::send_receive_into;
use mpi::request::{multiple_scope, scope, wait_any};
use mpi::topology::{Color, SimpleCommunicator};
use mpi::traits::{AsRaw, Communicator, CommunicatorCollectives, Destination, Source};

use crate::harness::{Mpi, Run, instr, is_rank, this_test};
use crate::rows::arrows;

pub fn in_world(body: impl FnOnce(&SimpleCommunicator)) -> impl FnOnce() {
    || body(&mpi::initialize().unwrap().world())
}

#[test]
fn a_first_trace_needs_no_option() {
    if is_rank() {
        return in_world(|world| {
            let (rank, size) = (world.rank(), world.size());
            let [next, last] =
                [1, size - 1].map(|step| world.process_at_rank((rank + step) % size));
            for round in 0..10 {
                send_receive_into(&round, &next, &mut 0, &last);
            }
        })();
    }
    let folder = Scratch::new();
    this_test(Mpi::OpenMpi.mpirun(4, &folder)).succeed();
    assert_eq!(folder.entries(), ["instr.trace"]);
    let ring = (0..4).flat_map(|rank| [(rank, (rank + 1) % 4, 4); 10]);
    assert_eq!(arrows(&PajeDump::of(folder.join("instr.trace"))), Vec::from_iter(ring));
}

#[test]
fn a_link_ends_in_the_call_that_completes_its_request() {
    let program = |world: &SimpleCommunicator| {
        let other = world.process_at_rank(1 - world.rank());
        if world.rank() == 0 {
            return (1..=3).for_each(|bytes| other.send(&vec![0u8; bytes][..]));
        }
        let [mut a, mut b, mut c] = [[0u8; 3]; 3];
        multiple_scope(1, |scope, all| {
            let first = other.immediate_receive_into(scope, &mut a[..]);
            let second = other.immediate_receive_into(scope, &mut b);
            all.add(other.immediate_receive_into(scope, &mut c[..]));
            all.wait_all(&mut Vec::new());
            wait_any(&mut vec![second]);
            first.wait_without_status();
        });
    };
    let Some(run) = Run::linked_in(2, in_world(program)) else { return };
    run.assert_sound();
    let paje = run.paje();
    let states = paje.states_on("rank-1");
    let ending_at = |end| &*states.iter().find(|state| state.end == end).unwrap().value;
    let ends: Vec<&str> = paje.links().iter().map(|link| ending_at(link.end)).collect();
    assert_eq!(ends, ["MPI_Wait", "MPI_Waitany", "MPI_Waitall"]);
}

#[test]
fn a_matched_receive_keeps_its_communicator() {
    let program = |world: &SimpleCommunicator| {
        let side = world.split_by_color(Color::with_value(world.rank() % 2)).unwrap();
        match world.rank() {
            3 => side.process_at_rank(0).send(&[1.5f64; 7][..]),
            1 => assert_eq!(side.any_process().receive_vec::<f64>().0.len(), 7),
            _ => {}
        }
    };
    let Some(run) = Run::linked_in(4, in_world(program)) else { return };
    run.assert_sound();
    assert_eq!(arrows(&run.paje()), [(3, 1, 56)]);
}

#[test]
#[allow(unsafe_code)]
fn an_ignored_status_is_no_pointer() {
    let program = |world: &SimpleCommunicator| {
        use mpi::ffi::{MPI_Sendrecv, RSMPI_ANY_SOURCE, RSMPI_INT32_T, RSMPI_STATUS_IGNORE};
        let (mut value, rank) = (-1, world.rank());
        let (sent, received) = ((&raw const rank).cast(), (&raw mut value).cast());
        // SAFETY: Each buffer holds the one integer that the call names.
        unsafe {
            let (int, any, comm) = (RSMPI_INT32_T, RSMPI_ANY_SOURCE, world.as_raw());
            MPI_Sendrecv(
                sent,
                1,
                int,
                1 - rank,
                0,
                received,
                1,
                int,
                any,
                0,
                comm,
                RSMPI_STATUS_IGNORE,
            );
        }
        assert_eq!(value, 1 - rank);
    };
    let Some(run) = Run::linked_in(2, in_world(program)) else { return };
    assert_eq!(arrows(&run.paje()), [(0, 1, 4), (1, 0, 4)]);
}

#[test]
fn one_command_names_a_late_sender() {
    let program = |world: &SimpleCommunicator| {
        let other = world.process_at_rank(1 - world.rank());
        world.barrier();
        if world.rank() == 0 {
            std::thread::sleep(Duration::from_millis(100));
            scope(|scope| other.immediate_send(scope, &1u8).wait());
        } else {
            other.receive_vec::<u8>();
        }
    };
    let Some(run) = Run::linked_in(2, in_world(program)) else { return };
    let trace = run.folder.join("run.trace");
    let summary = Tool::new(instr()).args(["summary", "--json"]).arg(trace).succeed().stdout;
    let summary: serde_json::Value = serde_json::from_str(&summary).unwrap();
    let waits = summary["waits"].as_array().unwrap();
    let late = waits.iter().find(|wait| wait["kind"] == "late_sender").unwrap();
    assert_eq!([&late["container"], &late["cause"]], ["rank-1", "rank-0"]);

    // That is 100 ms, and what a busy machine adds or takes away.
    let paje = run.paje();
    let waited = paje.links()[0].start - paje.states_on("rank-1")[2].start;
    assert!(waited > 0.02 && (late["seconds"].as_f64().unwrap() - waited).abs() < 1e-6, "{late}");
}
