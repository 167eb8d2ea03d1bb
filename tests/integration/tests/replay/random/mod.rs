//! Random correct programs: each must replay, with every message paired and every byte accounted
//! for.
//!
//! The seed is fixed. For a longer or another search, set `PROPTEST_CASES` or `PROPTEST_RNG_SEED`.

mod collective;
mod execute;
mod ledger;
mod program;

use std::cell::RefCell;
use std::collections::BTreeSet;

use instr_tests::{draw_with_vite, for_random};

use crate::small_mpi::run_correct;
use program::Program;

const CASES: u32 = 64;

/// The operations that have a non-blocking form, and those that have none, without `MPI_`.
const WITH_TWO_FORMS: &str = "Send Ssend Bsend Rsend Recv Probe Barrier Bcast Scatter Scatterv \
    Gather Gatherv Reduce Allreduce Allgather Allgatherv Alltoall Alltoallv Reduce_scatter \
    Scan Exscan";
const WITH_ONE_FORM: &str = "Init Finalize Sendrecv Wait Waitall Waitany Waitsome Test Testall \
    Testany Testsome Cancel Request_free Comm_dup Comm_create Comm_split Cart_create Cart_sub";

fn all_operations() -> BTreeSet<String> {
    let blocking = WITH_TWO_FORMS.split(' ').chain(WITH_ONE_FORM.split(' '));
    let non_blocking =
        WITH_TWO_FORMS.split(' ').map(|name| format!("MPI_I{}", name.to_lowercase()));
    let declared = ["computing", "sleeping"].map(String::from);
    blocking.map(|name| format!("MPI_{name}")).chain(non_blocking).chain(declared).collect()
}

/// Runs and judges one program. Returns the names of the states in its trace.
fn check(program: &Program) -> impl Iterator<Item = String> + use<> {
    let (traced, ledgers) = run_correct(program.ranks, |world| execute::run(program, world));
    let paje = traced.paje();
    ledger::audit(&ledgers, &paje, &traced.ti());
    draw_with_vite(traced.paje_file());
    if let Err(failure) = traced.replay().with_compute().run() {
        panic!("{failure}");
    }
    paje.states().into_iter().map(|state| state.value)
}

#[test]
fn random_correct_programs_replay() {
    let seen = RefCell::new(BTreeSet::new());
    for_random(CASES, &program::any_program(), |program| {
        let states = check(&program);
        seen.borrow_mut().extend(states);
        Ok(())
    });
    assert_eq!(seen.into_inner(), all_operations(), "the programs must use every operation");
}
