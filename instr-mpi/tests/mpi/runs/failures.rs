//! Ranks that fail, hang, are slow, or can't be traced.

use std::fs;

use instr_core::state;
use instr_tests::{PajeDump, Scratch};
use mpi::traits::{Communicator, Destination, Source};

use super::support::{
    Bench, assert_clean, assert_ended, assert_only_problem, copy_files, signal, text, this_test,
    until_the_mpi_finalizes, words,
};
use crate::harness::{Mpi, is_rank};
use crate::rows::names;

#[state]
fn prepare() {}

/// What the scenario `fail` has done on three ranks by the time that rank 1 fails.
#[track_caller]
fn assert_has_the_ring(dump: &PajeDump) {
    assert_eq!(dump.messages().len(), 9);
    assert!(names(dump, "rank-1").contains(&"MPI_Barrier".into()));
}

#[test]
fn a_rank_that_aborts_exits_or_is_killed_leaves_a_trace_and_its_status() {
    for bench in Mpi::BOTH.map(Bench::new) {
        for how in ["abort", "exit", "kill"] {
            let output = bench.run(&bench.recording(&[], bench.mpirun(3, &format!("fail {how}"))));
            // MPICH mixes in the statuses of the ranks that it kills.
            match (bench.mpi, how) {
                (Mpi::OpenMpi, "kill") => assert_ended(&output, 137, &[]),
                (Mpi::OpenMpi, _) => assert_ended(&output, 7, &[]),
                _ => assert!(!output.status.success()),
            }
            assert_only_problem(&output.stderr, "ranks 0-2 never got through MPI_Finalize");
            assert_eq!(bench.folder.entries(), ["instr.trace"]);
            assert_has_the_ring(&bench.paje("instr.trace"));
            fs::remove_file(bench.folder.join("instr.trace")).unwrap();
        }
    }
}

#[test]
fn a_journal_that_is_full_is_the_only_problem() {
    let bench = Bench::new(Mpi::OpenMpi);
    let output = bench.run(&bench.recording(&[], bench.mpirun(2, "overflow")));
    assert_ended(&output, 0, &["consequence: a message from rank 0 to rank 1"]);
    assert_only_problem(&output.stderr, "rank 1: the journal stopped growing");
}

#[test]
fn a_launcher_that_is_killed_leaves_a_trace() {
    let bench = Bench::new(Mpi::OpenMpi);
    let telling = words(&["sh", "-c", r#"echo "launcher $$"; exec "$@""#, "sh"]);
    let command = [telling, bench.mpirun(3, "fail hang")].concat();
    let mut record = bench.start(&bench.recording(&[], command));
    let launcher = record.wait_for("launcher");
    record.wait_for("stuck");
    signal(launcher.trim_start_matches("launcher "), "KILL");
    assert!(!record.end().0.success());
    assert_has_the_ring(&bench.paje("instr.trace"));
}

#[test]
fn a_plain_run_that_aborts_says_how_to_get_its_trace() {
    let bench = Bench::new(Mpi::OpenMpi);
    let output =
        bench.run(&[bench.mpi.mpirun_words(3), bench.preloaded("", "fail abort")].concat());
    let folder = text(&bench.folder.join(bench.journals()));
    assert_ended(&output, 7, &[&format!("`instr recover {folder}`")]);
    bench.instr(&["recover", &folder]).succeed();
    assert_has_the_ring(&bench.paje("instr.trace"));
}

#[test]
fn a_rank_that_panics_has_its_events_on_disk_before_it_blocks() {
    if is_rank() {
        let universe = mpi::initialize().unwrap();
        let world = universe.world();
        prepare();
        if world.rank() == 1 {
            world.process_at_rank(0).synchronous_send(&1);
            panic!("rank 1 gives up");
        }
        loop {
            world.process_at_rank(1).receive::<i32>();
        }
    }
    let bench = Bench::new(Mpi::OpenMpi);
    // It hangs without tracing too: rank 1 waits in `MPI_Finalize` for rank 0.
    let mut mpirun = bench.start(&[bench.mpi.mpirun_words(2), this_test()].concat());
    assert!(mpirun.wait_for("finalizes in a panic").contains("instr recover"));

    let copy = Scratch::new();
    copy_files(&bench.folder.join(bench.journals()), copy.path());
    bench.instr(&["recover", &text(copy.path())]).succeed();
    let states = names(&PajeDump::of(copy.join("instr.trace")), "rank-1");
    assert!(["prepare", "MPI_Ssend", "MPI_Finalize"].iter().all(|&it| states.contains(&it.into())));
    assert_ended(&bench.instr(&["recover", &bench.journals()]).run(), 1, &["still runs"]);

    mpirun.signal("TERM");
    mpirun.end();
    bench.instr(&["recover", &bench.journals()]).succeed();
    assert!(names(&bench.paje("instr.trace"), "rank-0").contains(&"MPI_Recv".into()));
}

#[test]
fn a_panic_that_nobody_waits_on_ends_the_run_with_its_trace() {
    if is_rank() {
        let universe = mpi::initialize().unwrap();
        prepare();
        assert_ne!(universe.world().rank(), 1, "rank 1 gives up");
        return;
    }
    let bench = Bench::new(Mpi::OpenMpi);
    assert_ended(&bench.run(&[bench.mpi.mpirun_words(3), this_test()].concat()), 101, &["wrote"]);
    assert_eq!(bench.folder.entries(), ["instr.trace"]);
    assert!(names(&bench.paje("instr.trace"), "rank-1").contains(&"prepare".into()));
}

#[test]
fn ranks_that_are_to_outlive_a_dead_one_do() {
    // Untraced too, Open MPI 4.1 hangs in about one run of eight if the ranks call `MPI_Finalize`
    // some time after the death.
    let (bench, output) = until_the_mpi_finalizes(2, || {
        let bench = Bench::new(Mpi::OpenMpi);
        let mpirun = [bench.mpi.mpirun_words(3), words(&["--enable-recovery"])].concat();
        let output = bench.run(&[mpirun, bench.preloaded("", "die-last watched")].concat());
        (bench, output)
    });
    assert_ended(&output, 0, &["rank 1 never got through MPI_Finalize"]);
    assert_has_the_ring(&bench.paje("instr.trace"));
}

#[test]
fn a_rank_that_is_slower_than_the_timeout_loses_nothing() {
    for bench in Mpi::BOTH.map(Bench::new) {
        let program = bench.preloaded("tracing/smpi/timeout:2", "slow 3");
        let output = bench.run(&[bench.mpi.mpirun_words(2), program].concat());
        assert_clean(&output);
        assert_eq!(output.stderr.lines().count(), 1, "{}", output.stderr);
        let states = names(&bench.paje("instr.trace"), "rank-1");
        assert_eq!(states[states.len() - 3..], ["MPI_Barrier", "MPI_Barrier", "MPI_Finalize"]);
    }
}

#[test]
fn a_rank_that_cannot_be_traced_runs_on_with_the_others() {
    for (untraced, options, reason) in [
        (1, "tracing/journal-dir:absent", "rank 1 on"),
        (0, "tracing/journal-dir:absent", "rank 0 on"),
        (0, "tracing/precison:3", "the nearest is `tracing/precision`"),
        (0, "tracing:no", ""),
    ] {
        let bench = Bench::new(Mpi::OpenMpi);
        let mut command = bench.mpi.mpirun_words(1);
        for rank in 0..3 {
            command.extend(words(if rank > 0 { &[":", "-n", "1"] } else { &[] }));
            command.extend(bench.preloaded(if rank == untraced { options } else { "" }, "ring 2"));
        }
        let output = bench.run(&command);
        assert_ended(&output, 0, &[reason]);
        assert_only_problem(&output.stderr, &format!("there is no journal of rank {untraced}"));
        let dump = bench.paje("instr.trace");
        assert_eq!((dump.containers().len(), dump.messages().len()), (3, 2));
    }
}

#[test]
fn a_mistake_of_all_ranks_is_told_once_and_the_program_runs() {
    let bench = Bench::new(Mpi::OpenMpi);
    for options in ["tracing/precison:3", "tracing/filename:absent/a.trace"] {
        let output =
            bench.run(&[bench.mpi.mpirun_words(3), bench.preloaded(options, "ring 1")].concat());
        assert_ended(&output, 0, &["the run is not traced"]);
        assert_eq!((output.stderr.lines().count(), bench.folder.entries().len()), (1, 0));
    }
}

#[test]
fn a_rank_without_the_library_is_named_and_the_program_ends_as_it_would() {
    for (mpi, absent) in Mpi::all().into_iter().flat_map(|mpi| [(mpi, 0), (mpi, 1)]) {
        let bench = Bench::new(mpi);
        let part = |rank| match rank == absent {
            true => bench.scenario("communicators"),
            false => bench.preloaded("tracing/smpi/timeout:1", "communicators"),
        };
        let output =
            bench.run(&[mpi.mpirun_words(1), part(0), words(&[":", "-n", "1"]), part(1)].concat());
        assert_ended(&output, 0, &[&format!("rank {absent} lacks the library"), "on every host"]);
        assert_eq!((output.stderr.lines().count(), bench.folder.entries().len()), (1, 0));
    }
}
