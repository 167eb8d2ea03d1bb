//! The harness must notice the faults that its tools mention quietly, or not at all.

use std::path::PathBuf;

use crate::{PajeDump, Replay, ReplayFailure, Scratch, TiTrace, Tool, draw_with_vite};

const PAJE_HEADER: &str = "# a comment
%EventDef PajeDefineContainerType 0
% Name string
% Type string
%EndEventDef
%EventDef PajeCreateContainer 1
% Time date
% Type string
% Container string
% Name string
%EndEventDef
0 Node 0
";

fn paje_file(scratch: &Scratch, record: &str) -> PathBuf {
    scratch.write("test.trace", &format!("{PAJE_HEADER}{record}\n"))
}

fn ti_index(scratch: &Scratch, lines: &str) -> PathBuf {
    scratch.write("ranks.txt", &format!("0 init\n1 init\n{lines}\n"));
    scratch.write("test.ti", "ranks.txt\n")
}

/// The message with which `check` panics.
fn complaint<R>(check: impl FnOnce() -> R + std::panic::UnwindSafe) -> String {
    let panic = std::panic::catch_unwind(check).err().expect("the fault went unnoticed");
    *panic.downcast().unwrap()
}

#[test]
fn a_valid_paje_file_passes() {
    let scratch = Scratch::new();
    let trace = paje_file(&scratch, "1 0.5 Node 0 \"a, b\"");
    assert_eq!(PajeDump::of(&trace).containers()[0].name, "a, b");
    assert!(draw_with_vite(&trace).contains("<svg"));
}

#[test]
fn a_surplus_field_fails_although_both_readers_exit_with_0() {
    let scratch = Scratch::new();
    let trace = paje_file(&scratch, "1 0.5 Node 0 a surplus");
    assert!(complaint(|| PajeDump::of(&trace)).contains("pj_dump complains"));
    assert!(complaint(|| draw_with_vite(&trace)).contains("ViTE's errors and warnings"));
}

#[test]
fn a_deadlock_fails_although_simgrid_exits_with_0() {
    let scratch = Scratch::new();
    let outcome = Replay::of(ti_index(&scratch, "0 barrier")).run();
    assert!(matches!(outcome, Err(ReplayFailure::Deadlock(_))), "{outcome:?}");
}

#[test]
fn an_unknown_action_aborts() {
    let scratch = Scratch::new();
    let outcome = Replay::of(ti_index(&scratch, "0 Isend 1 0 8 6")).run();
    assert!(matches!(outcome, Err(ReplayFailure::Aborted(_))), "{outcome:?}");
}

#[test]
fn half_messages_and_stray_waits_are_found() {
    for (lines, expected) in [
        ("0 send 1 0 8 6", "sizes sent and received"),
        ("0 send 1 0 8 6\n1 recv 0 0 9 6", "sizes sent and received"),
        ("0 isend 1 0 8 6\n1 recv 0 0 8 6", "never waits"),
        ("0 isend 1 0 8 6\n0 wait 1 0 0\n1 recv 0 0 8 6", "has no request"),
    ] {
        let scratch = Scratch::new();
        let trace = TiTrace::read(ti_index(&scratch, lines));
        assert!(complaint(|| trace.paired_messages()).contains(expected), "{lines}");
    }
}

#[test]
fn a_missing_tool_names_the_cure() {
    assert!(complaint(|| Tool::new("no-such-reader").run()).contains("run scripts/test"));
}
