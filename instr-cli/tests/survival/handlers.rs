//! Signal handlers and allocators that call instr, and signals that end the program.

use std::os::unix::process::ExitStatusExt;
use std::time::{Duration, Instant};
use std::{array, thread};

use instr_tests::{PajeDump, Scratch, Tool, ToolOutput, for_random};

use crate::doomed::*;

const WORKS: [&str; 4] = ["calls", "containers", "allocations", "flushes"];

/// Returns whether the trace was written at the exit, and not by recovery.
fn exit_in_handler(work: &str, micros: u64) -> bool {
    let scratch = Scratch::new();
    let ToolOutput { status, stderr, .. } =
        unruly(scratch.path(), &["exit-in-handler", work, &micros.to_string()]).run();
    assert_eq!(status.code(), Some(5), "{work} {micros}: {stderr}");
    let journal = journal_in(scratch.path());
    if let Some(journal) = &journal {
        assert!(stderr.contains(&format!("`instr recover {}`", journal.display())), "{stderr}");
        let recovered = Scratch::new();
        let report = instr_core::recover_into(journal, recovered.path()).unwrap();
        assert!(report.problems().is_empty() && report.counts().states > 0, "{report}");
    } else {
        assert!(!stderr.contains("problem:"), "{stderr}");
        assert!(count_states(&scratch, "step") > 0);
    }
    journal.is_none()
}

#[test]
fn a_handler_may_exit_at_any_instant() {
    // Eight run at once, since one that meets a locked heap waits for a second.
    for_random(25, &array::from_fn::<_, 8, _>(|_| 1..6_000_u64), |instants| {
        thread::scope(|scope| {
            for (work, micros) in WORKS.into_iter().cycle().zip(instants) {
                scope.spawn(move || exit_in_handler(work, micros));
            }
        });
        Ok(())
    });
}

#[test]
fn an_exit_in_a_handler_writes_the_trace_unless_the_heap_is_in_use() {
    assert!(exit_in_handler("sleep", 50_000));
    assert!(exit_in_handler("calls", 5_000));
}

/// Checks that each call that the program has counted is in the trace, or is reported.
#[track_caller]
fn assert_accounted_for(arguments: &[&str]) {
    let scratch = Scratch::new();
    let ToolOutput { stdout, stderr, .. } = unruly(scratch.path(), arguments).succeed();
    let skipped = match stderr.split_once("could not be recorded safely, and was skipped") {
        Some((_, rest)) => rest
            .strip_prefix(" (")
            .map_or(1, |rest| rest.split_once(' ').unwrap().0.replace(',', "").parse().unwrap()),
        None => 0,
    };
    let recorded = count_states(&scratch, "intrude");
    assert_eq!(recorded + skipped, stdout.trim().parse::<usize>().unwrap(), "{stderr}");
    assert!(recorded > 0 && !stderr.contains("problem:"), "{stderr}");
}

#[test]
fn the_calls_of_a_handler_are_recorded_or_reported() {
    WORKS.iter().for_each(|work| assert_accounted_for(&["calls-in-handler", work]));
}

#[test]
fn the_calls_of_an_allocator_are_recorded_or_reported() {
    assert_accounted_for(&["calls-in-allocator"]);
}

#[test]
fn an_allocator_may_make_calls_while_it_holds_its_lock() {
    for (kind, waits) in [("locked", "yes"), ("locked", "no"), ("unlocked", "yes")] {
        let scratch = Scratch::new();
        let program = unruly(scratch.path(), &["allocator-on-threads", kind]);
        let stderr = program.env("INSTR_CFG", format!("tracing/waits:{waits}")).succeed().stderr;
        assert!(stderr.contains("could not be recorded safely"), "{stderr}");
        assert_eq!(count_states(&scratch, "step"), 300);
        assert!(count_states(&scratch, "intrude") >= 3 * 100 * 6);
        // Only an allocator that holds no lock can make a thread's first record. If waits are
        // recorded, a wait for that lock may make it by chance.
        let states = PajeDump::of(scratch.join("run.trace")).states();
        let has_row = states.iter().any(|state| state.container == "idle");
        if (kind, waits) != ("locked", "yes") {
            assert_eq!(has_row, kind == "unlocked");
        }
    }
}

fn signal(running: &Running, signal: i32) {
    Tool::new("sh").args(["-c", &format!("kill -{signal} {}", running.id())]).succeed();
}

#[test]
fn a_call_that_hangs_lasts_until_the_signal() {
    for (case, number) in [("steps", 2), ("steps", 15), ("unmapped", 15)] {
        let (scratch, began) = (Scratch::new(), Instant::now());
        let mut running = Running::unruly(scratch.path(), &[case, "3"]);
        running.line();
        thread::sleep(Duration::from_millis(200));
        signal(&running, number);
        assert_eq!(running.end().0.signal(), Some(number));
        let most = began.elapsed().as_secs_f64();

        let report = instr_core::recover(journal_in(scratch.path()).unwrap()).unwrap();
        assert!(report.problems().is_empty() && report.counts().states == 4, "{report}");
        let states = PajeDump::of(scratch.join("run.trace")).states();
        let wait = states.iter().find(|state| state.value == "wait").unwrap();
        assert!((0.199..most).contains(&(wait.end - wait.start)), "{wait:?}");
    }
}

#[test]
fn a_program_that_handles_a_signal_itself_runs_on() {
    for kind in ["first", "chained", "chained-once"] {
        let scratch = Scratch::new();
        let mut running = Running::unruly(scratch.path(), &["handler", kind]);
        running.line();
        signal(&running, 2);
        assert!(running.finish().0.success(), "{kind}");
        assert_eq!(scratch.entries(), ["run.trace"]);
    }
}

#[test]
fn the_call_of_an_exit_handler_is_recorded_or_named() {
    for (when, recorded, named) in [("late", 1, 0), ("early", 0, 1)] {
        let scratch = Scratch::new();
        let stderr = unruly(scratch.path(), &["exit-handler", when]).succeed().stderr;
        assert_eq!(count_states(&scratch, "intrude"), recorded);
        assert_eq!(stderr.matches("has ended the trace").count(), named, "{stderr}");
    }
}

#[test]
fn a_message_that_nobody_reads_does_not_end_the_program() {
    // The trace is empty, which the tracer says at the exit.
    let scratch = Scratch::new();
    unruly(scratch.path(), &["broken-standard-error"]).succeed();
    assert_eq!(scratch.entries(), ["run.trace"]);
}
