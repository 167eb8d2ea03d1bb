//! Ranks that a signal handler ends, and a run whose machine is suspended.

use std::fs;

use instr_tests::for_random;

use super::support::{Bench, assert_clean, assert_ended, assert_only_problem, text, words};
use crate::harness::Mpi;
use crate::rows::names;

fn bench(mpi: Mpi) -> Bench {
    let bench = Bench::new(mpi);
    Bench { program: text(&mpi.compile("tests/programs/interrupted.c", &bench.aside)), ..bench }
}

#[test]
fn a_signal_handler_may_exit_or_abort_at_any_instant() {
    // MPICH starts a single rank fastest, and needs no launcher for it.
    let bench = bench(Mpi::Mpich);
    for how in ["exit", "abort"] {
        for_random(20, &(1..30_000_u32), |micros| {
            let rank = bench.scenario(&format!("{how} {micros}"));
            let bounded = [words(&["timeout", "-sKILL", "60"]), rank].concat();
            let output = bench.run(&bench.recording(&[], bounded));
            assert_ended(&output, 3, &[]);
            assert_only_problem(&output.stderr, "rank 0 never got through MPI_Finalize");
            assert!(names(&bench.paje("instr.trace"), "rank-0").contains(&"MPI_Barrier".into()));
            fs::remove_file(bench.folder.join("instr.trace")).unwrap();
            Ok(())
        });
    }
}

#[test]
fn a_wait_keeps_its_length_when_the_machine_is_suspended_later() {
    let bench = bench(Mpi::OpenMpi);
    let output = bench.run(&bench.recording(&[], bench.mpirun(2, "suspend")));
    assert_clean(&output);
    let measured: f64 = output.stdout.trim().parse().unwrap();
    let states = bench.paje("instr.trace").states();
    let mut barriers = states.iter().filter(|state| state.value == "MPI_Barrier");
    let wait = barriers.find(|state| state.container == "rank-1").unwrap();
    let traced = wait.end - wait.start;
    assert!((measured * 0.8..measured * 1.01).contains(&traced), "{traced} s of {measured} s");
}
