//! Every way in which a process ends without finishing its tracer.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use instr_tests::{PajeDump, Scratch, TiTrace, Tool, for_random};

use crate::doomed::*;

/// More than a run gets through before it ends.
const ENDLESS: u64 = 20_000;

#[test]
fn a_kill_at_any_instant_loses_no_published_record() {
    // A flush begins after 1,000 turns, so half of its runs die in it or after it.
    for_random(200, &(1..2_400_u64, 0..300_u64, 0..4), |(turns, micros, flushes)| {
        let scratch = Scratch::new();
        let end = if flushes == 0 { "flush" } else { "wait" };
        let mut running = Running::start(scratch.path(), end, 1_500);
        running.reach(turns);
        std::thread::sleep(Duration::from_micros(micros));
        running.kill();
        assert_recovers(&scratch);
        Ok(())
    });
}

#[test]
fn what_is_recorded_after_a_flush_is_recovered_too() {
    let scratch = Scratch::new();
    let mut running = Running::start(scratch.path(), "flush", 2_000);
    running.line();
    running.kill();
    assert!(scratch.join("run.trace").exists());
    assert_recovers(&scratch);
}

#[test]
fn recovery_finds_the_journal_by_the_name_of_its_trace() {
    let scratch = Scratch::new();
    killed(scratch.path(), 10, "");
    let recover = |name| Tool::new(env!("CARGO_BIN_EXE_instr")).args(["recover", name]);
    recover("run.trace").in_folder(scratch.path()).succeed();
    assert_eq!(count_states(&scratch, "turn"), 30);
    let other = recover("other.trace").in_folder(scratch.path()).run();
    assert!(!other.status.success() && other.stderr.contains("other.trace"), "{}", other.stderr);
}

/// `strace` kills the program as it enters its first such call, then its second, and so on.
#[test]
fn a_kill_at_each_step_of_the_finish_leaves_whole_outputs_and_all_records() {
    let mut kills = 0;
    for call in ["ftruncate", "write", "mkdir", "rename", "renameat2", "unlink", "rmdir", "flock"] {
        for nth in 1.. {
            let scratch = Scratch::new();
            // The earlier outputs have another list of files, and one of the user's among them.
            let earlier = tool(scratch.path(), &[], "finish", 1);
            earlier.env("INSTR_CFG", "tracing/smpi/format/ti-one-file:yes").succeed();
            scratch.write("run.ti_files/notes.md", "mine");

            // Some systems only have the calls that take a folder.
            let inject = format!("inject=/^{call}(at)?$:signal=SIGKILL:when={nth}");
            let strace = ["strace", "-o", "/dev/null", "-e", &inject];
            let output = tool(scratch.path(), &strace, "finish", 2).run();
            if output.status.success() {
                break;
            }
            assert!(output.stderr.is_empty(), "{}", output.stderr);
            if output.stdout.is_empty() {
                continue;
            }
            kills += 1;

            let turns = turns_in(&scratch.join("run.trace"))[0].0.len() as u64;
            assert_whole(&scratch.join("run.trace"), turns.max(1));
            if scratch.join("run.ti").exists() {
                assert_eq!(TiTrace::read(scratch.join("run.ti")).ranks(), THREADS);
            }
            match journal_in(scratch.path()) {
                Some(_) => assert_recovers(&scratch),
                None => assert_has_all_published(&scratch),
            }
            assert_eq!(scratch.entries(), OUTPUTS, "{inject}");
            assert_eq!(scratch.read("run.ti_files/notes.md"), "mine", "{inject}");
        }
    }
    assert!(kills >= 15, "only {kills} steps");
}

#[test]
fn a_kill_at_any_instant_of_a_long_finish_loses_nothing() {
    for_random(12, &(0..60_000_u64), |micros| {
        let scratch = Scratch::new();
        let mut running = Running::start(scratch.path(), "finish", 700);
        running.line();
        std::thread::sleep(Duration::from_micros(micros));
        running.kill();
        if journal_in(scratch.path()).is_some() {
            assert_recovers(&scratch);
        }
        assert_whole(&scratch.join("run.trace"), 700);
        Ok(())
    });
}

#[test]
fn a_panic_that_unwinds_writes_the_outputs() {
    let scratch = Scratch::new();
    assert_eq!(tool(scratch.path(), &[], "panic", 500).run().status.code(), Some(101));
    assert_whole(&scratch.join("run.trace"), 500);
    assert_eq!(scratch.entries(), OUTPUTS);
}

#[test]
fn a_panic_that_aborts_leaves_all_records() {
    let (scratch, program) = (Scratch::new(), build("aborting", &["-C", "panic=abort"]));
    let without_core = ["-c", "ulimit -c 0; \"$@\"; echo $?", "sh"];
    let aborting = Tool::new("sh").args(without_core).arg(program);
    let output = aborting.args(["panic", &ENDLESS.to_string()]).in_folder(scratch.path()).succeed();
    assert_eq!(output.stdout, "134\n", "{}", output.stderr);
    assert_recovers(&scratch);
}

#[test]
fn an_exit_writes_the_outputs_while_other_threads_record() {
    let scratch = Scratch::new();
    assert_eq!(tool(scratch.path(), &[], "exit", ENDLESS).run().status.code(), Some(3));
    let turns = turns_in(&scratch.join("run.trace")).map(|(numbers, _)| numbers);
    assert!(turns.iter().all(|numbers| numbers.iter().copied().eq(0..numbers.len() as u64)));
    assert!(turns.iter().map(Vec::len).sum::<usize>() >= 1000);
    assert_eq!(scratch.entries(), OUTPUTS);
}

#[test]
fn a_termination_leaves_all_records() {
    let scratch = Scratch::new();
    let mut running = Running::start(scratch.path(), "wait", 3_000);
    running.reach(1_000);
    Tool::new("sh").args(["-c", &format!("kill -TERM {}", running.id())]).succeed();
    assert_eq!(running.end().0.signal(), Some(15));
    assert_recovers(&scratch);
}

#[test]
fn times_are_right_though_no_block_was_ever_sealed() {
    let scratch = Scratch::new();
    let mut running = Running::start(scratch.path(), "sleep", 0);
    let line = running.line();
    running.kill();
    instr_core::recover(journal_in(scratch.path()).unwrap()).unwrap();

    let (least, most) = line.split_once(' ').unwrap();
    let (least, most): (f64, f64) = (least.parse().unwrap(), most.parse().unwrap());
    let paje = PajeDump::of(scratch.join("run.trace"));
    let sleep = &paje.states()[0];
    assert!((least * 0.999..most * 1.001).contains(&(sleep.end - sleep.start)), "{line} {sleep:?}");
    let ranks = paje.containers().into_iter().filter(|row| row.type_name == "MPI");
    assert_eq!(ranks.filter(|rank| rank.end >= sleep.end * 0.99999).count(), THREADS);
}

#[test]
fn the_next_run_tells_of_the_journal_until_it_is_gone() {
    let scratch = Scratch::new();
    let next_run =
        |options| tool(scratch.path(), &[], "finish", 1).env("INSTR_CFG", options).succeed().stdout;
    let journal = killed(scratch.path(), 1, "");
    let printed = next_run("tracing/keep-journal:yes");
    assert!(printed.contains(journal.to_str().unwrap()), "{printed}");
    assert!(printed.contains("`instr recover`"), "{printed}");

    // Neither a journal that was kept, nor that of a process that still runs, needs recovery.
    fs::remove_file(journal).unwrap();
    let mut running = Running::start(scratch.path(), "wait", 1);
    running.line();
    assert!(!next_run("").contains("journal"));
}
