//! TI lines of the user's own.

use instr_core::ProblemKind::{CustomAction, ReservedAction};
use instr_core::{Action, mpi_call};
use instr_tests::calls::{self, Group};
use instr_tests::{ReplayFailure, Tool};

use crate::{in_turn, lines};

#[derive(Action)]
#[instr(name = "checkpoint")]
struct Checkpoint<'a> {
    bytes: usize,
    label: &'a str,
}

#[mpi_call(action = Checkpoint { bytes, label })]
fn save(bytes: usize, label: &str) {}

#[mpi_call(action = Checkpoint { bytes: *ret, label: "late" })]
fn try_to_save(written: Option<usize>) -> Option<usize> {
    written
}

#[test]
fn a_replayer_that_registers_the_action_runs_it() {
    let traced = in_turn(2, |rank, _| {
        save(1_000_000 * (rank + 1), "first of\ntwo");
        calls::barrier(&Group::world(2));
        try_to_save(None);
        try_to_save(Some(500_000));
        save(0, "");
    });
    let expected =
        ["checkpoint 2000000 first_of_two", "barrier", "checkpoint 500000 late", "checkpoint 0 _"];
    assert_eq!(lines(&traced, 1), expected);
    assert_eq!(traced.paje().states_on("rank-0")[0].value, "save");

    let replayer = traced.scratch.join("replayer");
    Tool::new("smpicxx")
        .args(["-std=c++17", "-Wall", "-Wextra", "-Werror", "-o"])
        .arg(&replayer)
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/replay/replayer.cpp"))
        .succeed();
    let seconds = traced.replay().by(replayer).seconds();
    assert!((seconds - 2.5).abs() < 0.001, "{seconds}");

    assert!(matches!(traced.replay().run(), Err(ReplayFailure::Aborted(_))));
    assert_eq!((traced.kinds(), traced.report.replays()), (vec![CustomAction], true));
    assert!(traced.finding(CustomAction).to_string().contains("`checkpoint`"));
}

#[test]
fn an_action_with_the_name_of_one_of_simgrids_is_reported() {
    #[derive(Action)]
    #[instr(name = "barrier")]
    struct Fence {
        id: u32,
    }

    #[mpi_call(action = Fence { id: 1 })]
    fn fence() {}

    let traced = in_turn(2, |rank, _| _ = (rank == 0).then(fence));
    assert_eq!((traced.kinds(), traced.report.replays()), (vec![ReservedAction], false));
    assert!(matches!(traced.replay().run(), Err(ReplayFailure::Deadlock(_))));
}

#[test]
fn a_call_that_fails_writes_no_line() {
    #[mpi_call(action = Checkpoint { bytes: 1, label: "early" })]
    fn fail() -> Result<(), ()> {
        Err(())
    }

    assert_eq!(lines(&in_turn(1, |_, _| _ = fail()), 0), [""; 0]);
}
