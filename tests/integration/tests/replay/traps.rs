//! Faults that other tools' TI traces are known to have.

use std::fs;

use instr_core::options::Compute;
use instr_core::{ProblemKind, Tracer, mpi_call};
use instr_examples::wait_all;
use instr_tests::{Message, Replay, Scratch, Traced};

use crate::small_mpi::{run_correct, run_with, zeros};

/// A size that tells the test's own messages from those that make a communicator.
const BYTES: usize = 100_000;

fn exchange() -> Traced {
    let (traced, _) = run_correct(2, |world| {
        let other = 1 - world.rank();
        wait_all(&mut [world.isend(other, 1, &zeros(BYTES)), world.irecv(other, 1)]);
    });
    traced
}

/// SimGrid aborts on `Isend`, and its `waitall` would wait for more than the call names.
#[test]
fn actions_are_spelled_as_simgrid_wants_them() {
    let ti = exchange().ti();
    for rank in 0..2 {
        let names = ti.actions(rank).iter().map(|action| action.name.as_str());
        let names: Vec<&str> = names.filter(|&name| name != "compute").collect();
        assert_eq!(names, ["init", "isend", "irecv", "wait", "wait", "finalize"]);
    }
}

#[test]
fn a_trace_replays_after_its_folder_has_moved() {
    let traced = exchange();
    let seconds = traced.replay().seconds();
    assert!(seconds > 0.0);

    // The tracer was given an absolute path, which must not have reached the index.
    let elsewhere = Scratch::new();
    fs::rename(traced.scratch.path(), elsewhere.join("moved")).unwrap();
    assert_eq!(
        elsewhere.read("moved/run.ti"),
        "run.ti_files/rank-0.txt\nrun.ti_files/rank-1.txt\n"
    );
    assert_eq!(Replay::of(elsewhere.join("moved/run.ti")).seconds(), seconds);
}

#[test]
fn local_ranks_are_written_as_world_ranks() {
    let (traced, _) = run_correct(4, |world| {
        let half = world.split(Some(world.rank() % 2), 0).unwrap();
        match half.rank() {
            0 => half.send(1, 0, &zeros(BYTES)),
            _ => drop(half.recv::<u8>(0, 0)),
        }
    });

    let expected = [(0, 2), (1, 3)].map(|(from, to)| Message { from, to, bytes: BYTES as u64 });
    let mut written = traced.ti().paired_messages();
    written.retain(|message| message.bytes == BYTES as u64);
    assert_eq!(written, expected);
    assert_eq!(traced.paje().messages(), expected);
    assert!(traced.replay().seconds() > 0.0);
}

/// The action `barrier` spans all ranks, so it would wait for ever for the others.
#[test]
fn a_barrier_among_some_ranks_does_not_deadlock() {
    let (traced, _) = run_correct(4, |world| {
        if let Some(odd) = world.create(&[1, 3]) {
            odd.barrier();
        }
    });

    let mut empty = traced.ti().paired_messages();
    empty.retain(|message| message.bytes == 0);
    assert_eq!(empty, [(1, 3), (3, 1)].map(|(from, to)| Message { from, to, bytes: 0 }));
    assert!(traced.replay().seconds() > 0.0);
}

#[test]
fn a_world_barrier_that_only_some_ranks_reach_is_reported() {
    #[mpi_call(state = "MPI_Barrier")]
    fn barrier_that_waits_for_nobody() {}

    let (traced, _) = run_with(Compute::CpuTime, 4, |world| {
        if world.rank() % 2 == 1 {
            barrier_that_waits_for_nobody();
        }
    });

    let report = &traced.report;
    assert!(!report.replays(), "{report}");
    let mismatch = report
        .problems()
        .iter()
        .find(|problem| problem.kind() == ProblemKind::IncompleteCollective);
    assert!(mismatch.is_some_and(|problem| problem.to_string().contains(file!())), "{report}");

    let states = traced.paje().states();
    assert_eq!(states.iter().filter(|state| state.value == "MPI_Barrier").count(), 2);
}

/// Taken for a wait, the failed test would block rank 0 before it has sent its question.
#[test]
fn a_test_that_returns_false_completes_nothing() {
    #[mpi_call("MPI_Irecv")]
    fn post(src: usize, request: u32) {}
    #[mpi_call("MPI_Send", bytes = 8)]
    fn send(dst: usize) {}
    #[mpi_call("MPI_Recv")]
    fn recv(src: usize) {}
    #[mpi_call("MPI_Test")]
    fn test(request: u32, found: bool) -> bool {
        found
    }
    #[mpi_call("MPI_Testall")]
    fn test_all(requests: &[u32]) -> Result<bool, ()> {
        Ok(false)
    }

    let traced = Traced::ranks(Tracer::builder(), |tracer| {
        let [asker, helper] = [0, 1].map(|rank| tracer.rank(rank));
        asker.run(|| (post(1, 7), test(7, false), test_all(&[7]).unwrap(), send(1)));
        helper.run(|| (recv(0), send(0)));
        asker.run(|| test(7, true));
    });
    let ti = traced.ti();
    let names = ti.actions(0).iter().map(|action| action.name.as_str());
    let names: Vec<&str> = names.filter(|&name| name != "compute").collect();
    assert_eq!(names, ["init", "irecv", "send", "wait", "finalize"]);
    assert!(traced.report.replays() && traced.replay().seconds() > 0.0, "{}", traced.report);
}
