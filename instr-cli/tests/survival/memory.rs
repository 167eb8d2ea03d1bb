//! The `unsafe` code of instr-core, under valgrind.

use instr_tests::{Scratch, Tool};

use crate::doomed::*;

/// Between them the runs map, fill, copy and drain windows, lock and swap files, read the clocks,
/// fork, and exit through the handler.
#[test]
fn valgrind_finds_no_fault_in_runs_that_use_every_system_call() {
    let scratch = Scratch::new();
    // Leaks aren't checked, since a forked child lets go of what it must not touch.
    let valgrind = ["valgrind", "--quiet", "--error-exitcode=9", "--fair-sched=yes"];
    for (end, turns) in [("flush", 300), ("fork", 1)] {
        let stderr = tool(scratch.path(), &valgrind, end, turns).succeed().stderr;
        // Each line of valgrind starts so. The forked child has messages of its own.
        assert!(!stderr.lines().any(|line| line.starts_with("==")), "{stderr}");
        assert_whole(&scratch.join("run.trace"), turns);
    }

    let scratch = Scratch::new();
    let journal = killed(scratch.path(), 20, "");
    let recover = Tool::new(valgrind[0]).args(&valgrind[1..]).arg(env!("CARGO_BIN_EXE_instr"));
    recover.arg("recover").arg(journal).succeed();
    assert_whole(&scratch.join("run.trace"), 20);
}
