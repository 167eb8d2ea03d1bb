//! Other processes: those with the same outputs, and forks.

use instr_tests::{PajeDump, Scratch, TiTrace};

use crate::doomed::*;

#[test]
fn of_processes_that_finish_at_once_one_gets_all_outputs() {
    for _ in 0..15 {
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
        for (status, printed) in all.map(Running::end) {
            assert!(status.success() && !printed.contains("journal"), "{printed}");
        }

        let turns = turns_in(&scratch.join("run.trace"))[0].0.len() as u64;
        assert_whole(&scratch.join("run.trace"), turns.max(2));
        assert_eq!(TiTrace::read(scratch.join("run.ti")).ranks(), THREADS);
        assert_eq!(scratch.read("run.ti").lines().count(), [1, THREADS][turns as usize % 2]);
        assert_eq!(scratch.read("run.ti_files/notes.md"), "mine");
        assert_eq!(scratch.entries(), OUTPUTS);
    }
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
