//! Installing, finding and preloading `libinstr_mpi.so`.

use std::fs;
use std::path::Path;

use instr_tests::Tool;

use super::support::{Bench, assert_clean, assert_ended, text, this_test, words};
use crate::harness::{self, Mpi, in_package, is_rank};

/// Copies a file to `place` beside the bench's folder. It is done by another process, or a fork of
/// this one might hold the copy open while it is run.
fn put(bench: &Bench, file: &Path, place: &str) -> String {
    Tool::new("install").arg("-D").arg(file).arg(bench.aside.join(place)).succeed();
    text(&bench.aside.join(place))
}

fn record(instr: &str, command: Vec<String>) -> Vec<String> {
    [words(&[instr, "record", "--"]), command].concat()
}

#[test]
#[ignore = "it builds all anew; scripts/check-packages runs it"]
fn one_command_installs_all_that_an_unchanged_program_needs() {
    let bench = Bench::new(Mpi::Mpich);
    let install = || {
        let target = harness::instr().ancestors().nth(2).unwrap();
        let script = Tool::new(in_package("../scripts/install")).env("CARGO_TARGET_DIR", target);
        script.in_folder(bench.aside.path()).args(["--debug", "--prefix", "local"])
    };
    install().succeed();
    let instr = text(&bench.aside.join("local/bin/instr"));
    assert_clean(&bench.run(&record(&instr, bench.mpirun(2, "ring 1"))));
    assert_eq!(bench.paje("instr.trace").messages().len(), 2);
}

#[test]
fn it_is_found_beside_the_command_and_missed_with_a_message() {
    let bench = Bench::new(Mpi::OpenMpi);
    let command = record(&put(&bench, harness::instr(), "bin/instr"), bench.mpirun(2, "ring 1"));
    let phrases = ["warning", "nothing was recorded", "no libinstr_mpi.so in", "scripts/install"];
    assert_ended(&bench.run(&command), 1, &phrases);
    put(&bench, &harness::library(), "bin/libinstr_mpi.so");
    assert_clean(&bench.run(&command));
}

#[test]
fn a_program_that_has_it_linked_in_needs_none_and_leaves_any_idle() {
    if is_rank() {
        let universe = mpi::initialize().unwrap();
        return mpi::traits::CommunicatorCollectives::barrier(&universe.world());
    }
    let bench = Bench::new(Mpi::OpenMpi);
    let mpirun = [bench.mpi.mpirun_words(2), this_test()].concat();
    let without = record(&put(&bench, harness::instr(), "bin/instr"), mpirun.clone());
    for command in [bench.recording(&[], mpirun), without] {
        let output = bench.run(&command);
        assert_clean(&output);
        assert!(!output.stderr.contains("libinstr_mpi"), "{}", output.stderr);
        assert_eq!(bench.folder.entries(), ["instr.trace"]);
        let states = bench.paje("instr.trace").states();
        assert_eq!(states.iter().filter(|state| state.value == "MPI_Barrier").count(), 2);
        fs::remove_file(bench.folder.join("instr.trace")).unwrap();
    }
}

#[test]
fn it_links_no_mpi() {
    let needed = Tool::new("ldd").arg(harness::library()).succeed().stdout;
    assert!(needed.contains("libc.so") && !needed.contains("libmpi"), "{needed}");
}

#[test]
fn one_that_cannot_be_preloaded_is_refused() {
    let bench = Bench::new(Mpi::OpenMpi);
    for (library, reason) in [
        ("absent.so".into(), "No such file"),
        (bench.program.clone(), "it is not instr's"),
        (put(&bench, &harness::library(), "a b/lib.so"), "blank or a colon"),
        (put(&bench, &harness::library(), "a:b/lib.so"), "blank or a colon"),
    ] {
        let output = bench.instr(&["record", "--library", &library, "--", "touch", "ran"]).run();
        assert_ended(&output, 1, &[&library, reason]);
    }
    assert_eq!(bench.folder.entries(), [""; 0]);
}

#[test]
fn a_process_that_never_calls_mpi_is_unaffected() {
    for bench in Mpi::BOTH.map(Bench::new) {
        // `posix_spawn` leaves glibc's own signals, 32 and 33, ignored, and `fork` doesn't.
        let script = "grep -E '^(Sig(Blk|Ign|Cgt)|Threads)' /proc/self/status \
                      | sed -E 's/^(SigIgn:.{8})[01][08]/\\100/'; ls /proc/self/fd";
        let command = words(&["sh", "-c", script]);
        let (plain, recorded) = (bench.run(&command), bench.run(&bench.recording(&[], command)));
        assert_eq!((plain.stdout.matches("Sig").count(), &recorded.stdout), (3, &plain.stdout));
        assert_eq!(recorded.stderr.lines().count(), 1, "{}", recorded.stderr);
    }
}

#[test]
fn the_users_own_preload_stays() {
    let bench = Bench::new(Mpi::OpenMpi);
    let record = bench.recording(&[], words(&["printenv", "LD_PRELOAD"]));
    let output = bench.run(&[words(&["env", "LD_PRELOAD=libm.so.6"]), record].concat());
    assert_eq!(output.stdout, format!("libm.so.6:{}\n", harness::library().display()));
}
