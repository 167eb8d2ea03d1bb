//! Other processes: those with the same outputs, and forks.

use std::fs::File;
use std::time::{Duration, SystemTime};

use instr_tests::{PajeDump, Scratch, TiTrace};

use crate::doomed::*;

#[test]
fn processes_that_finish_at_once_keep_all_their_traces() {
    for _ in 0..5 {
        let scratch = Scratch::new();
        tool(scratch.path(), &[], "finish", 1).succeed();
        scratch.write("run.ti_files/notes.md", "mine");
        // Their TI traces have different lists of files.
        let mut all = [(2, "yes"), (3, "no"), (4, "yes"), (5, "no")].map(|(turns, one_file)| {
            let options = format!("tracing/smpi/format/ti-one-file:{one_file}");
            let mut running = Running::with_options(scratch.path(), "wait", turns, &options);
            running.line();
            running
        });
        all.iter_mut().for_each(Running::release);
        let mut stems = Vec::new();
        for (turns, (status, printed)) in (2..).zip(all.map(Running::end)) {
            assert!(status.success() && !printed.contains("journal"), "{printed}");
            let files = printed.split_once("instr wrote ").unwrap().1;
            let stem = files.split_once(".trace and ").unwrap().0.to_owned();
            assert!(files.contains(&format!(" and {stem}.ti: ")), "{printed}");
            assert_eq!(printed.contains("something else wrote run.trace"), stem != "run");
            assert_whole(&scratch.join(format!("{stem}.trace")), turns);
            let index = scratch.join(format!("{stem}.ti"));
            assert_eq!(TiTrace::read(&index).ranks(), THREADS);
            assert_eq!(scratch.read(index).lines().count(), [1, THREADS][turns as usize % 2]);
            stems.push(stem);
        }
        stems.sort();
        assert_eq!(stems, ["run", "run.2", "run.3", "run.4"]);
        assert_eq!(scratch.read("run.ti_files/notes.md"), "mine");
        assert_eq!(scratch.entries().len(), 1 + 4 * 3);
    }
}

#[test]
fn recovery_spares_the_trace_of_a_run_that_overlapped_with_the_dead_one() {
    let scratch = Scratch::new();
    let mut doomed = Running::start(scratch.path(), "wait", 2);
    doomed.line();
    // File times are too coarse for runs that follow each other at once.
    std::thread::sleep(Duration::from_millis(20));
    tool(scratch.path(), &[], "finish", 3).succeed();
    doomed.kill();
    let journal = journal_in(scratch.path()).unwrap();
    // The dead run has gone on recording after the other had finished.
    File::open(&journal).unwrap().set_modified(SystemTime::now()).unwrap();

    assert!(instr_recover(&journal).stdout.contains("run.recovered.trace"));
    assert_whole(&scratch.join("run.trace"), 3);
    assert_whole(&scratch.join("run.recovered.trace"), 2);
}

#[test]
fn forked_children_trace_on_their_own_and_leave_the_parent_alone() {
    let scratch = Scratch::new();
    let printed = tool(scratch.path(), &[], "fork", 400).succeed().stdout;
    assert!(!printed.contains("problem:"), "{printed}");
    assert_whole(&scratch.join("run.trace"), 400);
    for child in 0..5 {
        let states = PajeDump::of(scratch.join(format!("child-{child}.trace"))).states();
        assert_eq!(states.len(), 2 * 5);
    }
    assert_eq!(scratch.entries()[5..], OUTPUTS);
}
