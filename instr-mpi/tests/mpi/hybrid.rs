//! Programs that use threads or OpenMP beside MPI.

use instr_tests::Scratch;

use crate::harness::{Mpi, Run, in_package};
use crate::rows::names;

const REGION: &str = "omp parallel at hybrid.c:10";

#[test]
fn regions_and_barrier_waits_show_under_both_runtimes() {
    for compiler in ["gcc", "clang"] {
        let (mpi, folder) = (Mpi::OpenMpi, Scratch::new());
        let build = mpi
            .compiler("mpicc")
            .env("OMPI_CC", compiler)
            .args(["-fopenmp", "-g", "-O2", "-o", "hybrid"]);
        build.arg(in_package("tests/programs/hybrid.c")).in_folder(folder.path()).succeed();
        let run = Run::of(mpi.preloading(2, &folder).arg("./hybrid"), folder);
        run.assert_sound();
        let paje = run.paje();
        let thread = paje.containers().into_iter().find(|row| row.name == "thread-1.1").unwrap();
        assert_eq!(thread.parent, "rank-1");

        let states = |row: &str, name: &str| {
            Vec::from_iter(paje.states_on(row).into_iter().filter(|state| state.value == name))
        };
        let barriers = states("rank-1", "MPI_Barrier");
        for row in ["rank-1", "thread-1.1"] {
            let (regions, waits) = (states(row, REGION), states(row, "omp barrier"));
            assert_eq!(regions.len(), 3, "{compiler} on {row}");
            assert!(regions.iter().zip(&barriers).all(|(region, next)| region.end <= next.start));
            // A thread that sleeps is at no barrier.
            let waited: f64 = waits.iter().map(|wait| wait.end - wait.start).sum();
            let total: f64 = regions.iter().map(|region| region.end - region.start).sum();
            assert!(
                waits.len() >= 6 && waited > 0.1 && total - waited >= 0.3,
                "{compiler} on {row}: {waits:?}"
            );
        }
        let summary = run.summary();
        let on_path = summary["critical_path"]["states"].as_array().unwrap();
        assert_eq!(on_path[0]["state"], REGION, "{on_path:?}");
        assert!(on_path[0]["seconds"].as_f64().unwrap() > 0.5, "{on_path:?}");
    }
}

#[test]
fn the_root_cause_is_the_region_that_is_uneven() {
    for (flag, cause) in
        [("-g", "omp parallel at regions.c:15"), ("-g0", "omp parallel in main._omp_fn.1")]
    {
        let (mpi, folder) = (Mpi::OpenMpi, Scratch::new());
        let program = mpi.compile_with("tests/programs/regions.c", &["-fopenmp", flag], &folder);
        let run = Run::of(mpi.preloading(2, &folder).arg(program), folder);
        run.assert_sound();
        let summary = run.summary();
        assert_eq!(summary["delays"][0]["state"], cause, "{}", summary["delays"]);
        let states = summary["states"].to_string();
        assert!(!states.contains("fn.1 in "), "{states}");
        // A worker's own MPI call is on the row of its regions.
        assert!(names(&run.paje(), "thread-0.1").contains(&"MPI_Barrier".into()));
    }
}

#[test]
fn each_thread_has_a_row_that_a_later_thread_reuses() {
    for mpi in Mpi::all() {
        let run = mpi.trace("tests/programs/thread_rows.c", 2, &[]);
        run.assert_sound();
        let paje = run.paje();
        let rows = paje.containers().into_iter().filter(|row| row.parent == "rank-0");
        let mut calls = Vec::from_iter(rows.map(|row| (names(&paje, &row.name), row.name)));
        calls.sort();
        let (calls, mut rows): (Vec<_>, Vec<_>) = calls.into_iter().unzip();
        rows.sort();
        assert_eq!(rows, ["thread-0.1", "thread-0.2"]);
        assert_eq!(calls, [["MPI_Sendrecv"; 6]; 2]);
        assert_eq!(names(&paje, "rank-0"), ["MPI_Init_thread", "MPI_Barrier", "MPI_Finalize"]);
        assert_eq!(paje.messages().len(), 24);
    }
}
