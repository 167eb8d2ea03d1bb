//! Rare but legal uses of MPI.

use crate::harness::Mpi;
use crate::rows::{arrows, names};

#[test]
fn callbacks_that_finalize_runs_may_communicate_and_are_traced() {
    for mpi in Mpi::all() {
        let run = mpi.trace("tests/programs/corners.c", 2, &["finalize-callback"]);
        run.assert_sound();
        let paje = run.paje();
        assert_eq!(arrows(&paje), [(0, 1, 10), (1, 0, 20)]);
        let last = ["MPI_Send", "MPI_Wait", "MPI_Barrier", "MPI_Finalize"];
        assert_eq!(names(&paje, "rank-0")[2..], last);
    }
}

#[test]
fn another_thread_may_free_a_handle_during_a_call() {
    for mpi in Mpi::all() {
        let run = mpi.trace("tests/programs/corners.c", 2, &["freed-during-call"]);
        assert_eq!(run.reported("problem"), [""; 0]);
        assert_eq!(arrows(&run.paje()), [(0, 1, 2), (0, 1, 200_000), (1, 0, 1)]);
    }
}
