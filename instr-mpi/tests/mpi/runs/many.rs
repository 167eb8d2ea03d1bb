//! Many ranks, whose journals differ.

use std::fs;

use instr_tests::{Message, Replay, TiTrace};

use super::support::{Bench, assert_clean, assert_ended, words};
use crate::harness::{self, Mpi};

#[test]
fn sixty_four_ranks_give_one_trace_with_few_files_open() {
    let bench = Bench::new(Mpi::OpenMpi);
    let record =
        bench.recording(&["--paje", "a.trace", "--ti", "a.ti"], bench.mpirun(64, "ring 5"));
    assert_clean(
        &bench.run(&[words(&["env", "INSTR_CFG=tracing/keep-journal:yes"]), record].concat()),
    );
    let ring =
        (0..64).flat_map(|from| [(); 5].map(|()| Message { from, to: (from + 1) % 64, bytes: 8 }));
    let ring: Vec<_> = ring.collect();
    assert_eq!(bench.paje("a.trace").messages(), ring);
    assert_eq!(TiTrace::read(bench.folder.join("a.ti")).paired_messages(), ring);
    assert!(Replay::of(bench.folder.join("a.ti")).seconds() > 0.0);

    let limited = bench.tool("sh").args(["-c", r#"ulimit -n 20; exec "$@""#, "sh"]);
    limited.arg(harness::instr()).args(["recover", &bench.journals(), "--into", "again"]).succeed();
    assert!(bench.folder.read("again/a.trace") == bench.folder.read("a.trace"));
}

#[test]
fn communicators_are_one_however_each_rank_numbers_them() {
    let bench = Bench::new(Mpi::OpenMpi);
    let flags = ["--paje", "a.trace", "--ti", "a.ti"];
    assert_clean(&bench.run(&bench.recording(&flags, bench.mpirun(4, "communicators"))));
    let messages = bench.paje("a.trace").messages();
    let pairs: Vec<_> = messages.iter().map(|message| (message.from, message.to)).collect();
    let expected = [(0, 1), (0, 2), (1, 2), (1, 3), (1, 3), (2, 0), (2, 3), (3, 0), (3, 1), (3, 1)];
    assert_eq!(pairs, expected);
    assert!(Replay::of(bench.folder.join("a.ti")).seconds() > 0.0);
}

#[test]
fn journals_that_are_damaged_missing_or_named_twice_cost_only_themselves() {
    let bench = Bench::new(Mpi::OpenMpi);
    let program = bench.preloaded("tracing/keep-journal:yes", "ring 2");
    assert_clean(&bench.run(&[bench.mpi.mpirun_words(4), program].concat()));
    let folder = bench.journals();
    let run = folder.split('.').nth(2).unwrap();
    let [first, second] = [0, 1].map(|rank| format!("{folder}/rank-{rank}.{run}.journal"));
    fs::write(bench.folder.join(&first), "").unwrap();
    fs::copy(bench.folder.join(second), bench.folder.join("copy.journal")).unwrap();

    let report =
        bench.instr(&["recover", &folder, "copy.journal", "--into", "out"]).succeed().stdout;
    assert!(report.contains("no journal of rank 0") && report.contains(&first), "{report}");
    let dump = bench.paje("out/instr.trace");
    assert_eq!((dump.containers().len(), dump.messages().len()), (4, 4));
    assert_ended(&bench.instr(&["recover", "out"]).run(), 1, &["no file *.journal in out"]);
}

#[test]
fn a_spawned_run_has_a_trace_of_its_own() {
    let bench = Bench::new(Mpi::OpenMpi);
    let preload = words(&["-x", &format!("LD_PRELOAD={}", crate::harness::library().display())]);
    // The harness allows only shared memory, which doesn't reach from one run to another.
    let mpirun = words(&["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "-n", "1"]);
    assert_ended(&bench.run(&[mpirun, preload, bench.scenario("spawn")].concat()), 0, &["wrote"]);
    let traces = bench.folder.entries();
    let ranks: Vec<_> = traces.iter().map(|it| bench.paje(it).containers().len()).collect();
    assert_eq!((&*traces[1], ranks), ("instr.trace", vec![2, 1]));
}
