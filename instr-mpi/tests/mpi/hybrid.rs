//! Programs that use OpenMP beside MPI.

use instr_tests::Scratch;

use crate::harness::{Mpi, Run, in_package};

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
            let (regions, waits) = (states(row, "omp parallel"), states(row, "omp barrier"));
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
        assert_eq!(on_path[0]["state"], "omp parallel", "{on_path:?}");
        assert!(on_path[0]["seconds"].as_f64().unwrap() > 0.5, "{on_path:?}");
    }
}
