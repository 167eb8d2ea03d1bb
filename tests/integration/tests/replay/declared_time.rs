//! The operations `compute` and `sleep`, whose time is declared instead of measured.

use instr_core::options::Compute;
use instr_examples::{compute, sleep};
use instr_tests::Traced;

use crate::small_mpi::run_with;

fn declared() -> Traced {
    let (traced, _) = run_with(Compute::Declared, 2, |world| match world.rank() {
        0 => {
            compute(2.5e8, || ());
            sleep(0.002);
        }
        _ => sleep(0.001),
    });
    assert!(traced.report.problems().is_empty(), "{}", traced.report);
    traced
}

#[test]
fn declared_flops_and_sleep_take_their_time_in_the_replay() {
    // The hosts run at 1 Gflop/s.
    assert_eq!(declared().replay().with_compute().seconds(), 0.252);
}

#[test]
fn sleep_counts_even_where_computation_is_skipped() {
    assert_eq!(declared().replay().seconds(), 0.002);
}

#[test]
fn both_are_states() {
    let states = declared().paje().states_on("rank-0");
    let names: Vec<&str> = states.iter().map(|state| state.value.as_str()).collect();
    assert_eq!(names, ["MPI_Init", "computing", "sleeping", "MPI_Finalize"]);
}
