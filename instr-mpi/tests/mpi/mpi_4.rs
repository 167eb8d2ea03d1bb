//! The functions that MPI 4 adds. Debian's Open MPI has none of them.

use instr_tests::{Action, PajeDump};

use crate::harness::Mpi;
use crate::rows::{arrows, names, sizes};

/// The sound trace of one part of the program, under each MPI that `has_it`.
fn traces(part: &str, has_it: fn(Mpi) -> bool) -> impl Iterator<Item = PajeDump> {
    let mpis = Mpi::all().into_iter().filter(move |&mpi| mpi != Mpi::OpenMpi && has_it(mpi));
    mpis.map(move |mpi| {
        let run = mpi.trace("tests/programs/mpi_4.c", 2, &[part]);
        run.assert_sound();
        assert_eq!(run.reported("note"), [""; 0]);
        run.paje()
    })
}

#[test]
fn large_counts_are_traced_like_small_ones() {
    for paje in traces("large-counts", |mpi| !mpi.is_open_mpi()) {
        assert_eq!(arrows(&paje), [(0, 1, 40), (1, 0, 44)]);
        assert_eq!(sizes(&paje, "rank-1", "MPI_Alltoallv"), ["20"]);
        assert_eq!(sizes(&paje, "rank-1", "MPI_Send"), ["5000000000"]);
    }
}

#[test]
fn one_request_ends_both_halves_of_an_exchange() {
    for paje in traces("exchange", |_| true) {
        assert_eq!(arrows(&paje), [(0, 1, 10), (1, 0, 11)]);
    }
}

#[test]
fn each_start_of_a_persistent_collective_is_a_collective() {
    for paje in traces("persistent-collectives", |_| true) {
        assert_eq!(sizes(&paje, "rank-1", "MPI_Start"), ["100", "8", "100", "8"]);
    }
}

#[test]
fn a_partitioned_message_is_not_mistaken_for_an_ordinary_one() {
    for paje in traces("partitioned", |_| true) {
        assert_eq!(arrows(&paje), [(0, 1, 3), (0, 1, 100)]);
        assert_eq!(sizes(&paje, "rank-1", "MPI_Recv"), ["3"]);
    }
}

#[test]
fn a_receiver_waits_until_the_last_partition_is_ready() {
    for mpi in Mpi::all().into_iter().filter(|&mpi| mpi != Mpi::OpenMpi) {
        let run = mpi.trace("tests/programs/mpi_4.c", 2, &["late-partition"]);
        run.assert_sound();
        // The sender sleeps before it marks the last partition, and the message leaves after that.
        let ti = run.ti();
        let is_long = |it: &&Action| it.name != "sleep" || it.args[0].parse::<f64>().unwrap() > 0.1;
        let names = ti.actions(0).iter().filter(is_long).map(|action| &*action.name);
        let order = Vec::from_iter(names.filter(|name| ["sleep", "isend"].contains(name)));
        assert_eq!(order, ["sleep", "isend", "sleep", "isend"]);
        let (paje, summary) = (run.paje(), run.summary());
        let starts = |row, names: &[&str]| {
            let states = paje.states_on(row).into_iter();
            Vec::from_iter(states.filter(|it| names.contains(&&*it.value)).map(|it| it.start))
        };
        let ready = starts("rank-0", &["MPI_Pready", "MPI_Pready_list"]);
        let waits = ready.iter().zip(starts("rank-1", &["MPI_Wait"]));
        let expected: f64 = waits.map(|(ready, waiting)| (ready - waiting).max(0.0)).sum();
        let mut rows = summary["waits"].as_array().unwrap().iter();
        let late = rows.find(|row| row["kind"] == "late_sender").unwrap();
        assert!((late["seconds"].as_f64().unwrap() - expected).abs() < 1e-5, "{late}: {expected}");
    }
}

#[test]
fn a_program_that_uses_only_sessions_is_traced() {
    for paje in traces("session", |_| true) {
        assert_eq!(arrows(&paje), [(0, 1, 4), (1, 0, 4)]);
        let calls =
            ["Session_init", "Comm_create_from_group", "Sendrecv", "Comm_free", "Session_finalize"];
        assert_eq!(names(&paje, "rank-0"), calls.map(|name| format!("MPI_{name}")));
    }
}
