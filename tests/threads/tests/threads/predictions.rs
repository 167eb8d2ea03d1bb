//! What a replay of real threads predicts. The programs use exact CPU times, and each prediction has
//! its own cores, so the load of the machine doesn't matter.

use std::fs::File;
use std::num::NonZero;

use instr_cli::__private::{Analysis, Scenario, Wanted, read_from};

use crate::Run;

const ROUNDS: f64 = 16.0;

/// The milliseconds of a round: as it is on two cores, on one, and with `state` three times as fast
/// on two.
fn predictions(program: &str, state: &str) -> [f64; 3] {
    let command = [env!("CARGO_BIN_EXE_what_if"), program, &ROUNDS.to_string(), "1", "exact"];
    let (run, mut analysis) = (Run::with(&command, ""), Analysis::default());
    let reading = read_from(File::open(run.folder.join("run.trace")).unwrap(), &mut analysis);
    let wanted = Wanted { faster: &[state], reorders: true, keeps_timeline: false };
    let (_, program) = analysis.program(&reading.unwrap(), &wanted).unwrap();
    [(2, 1.0), (1, 1.0), (2, 3.0)].map(|(cores, factor)| {
        let scenario =
            Scenario { faster: vec![factor], cores: NonZero::new(cores), ..Scenario::default() };
        program.replay(&scenario).unwrap().seconds * 1e3 / ROUNDS
    })
}

#[track_caller]
fn assert_predicts(program: &str, state: &str, expected: [f64; 3]) {
    let found = predictions(program, state);
    let is_near = |(found, expected): (f64, f64)| (0.93..1.2).contains(&(found / expected));
    assert!(found.into_iter().zip(expected).all(is_near), "{found:?} is not {expected:?}");
}

#[test]
fn a_faster_producer_leaves_the_consumer_as_the_bottleneck() {
    assert_predicts("pipeline", "parse", [10.3, 15.0, 5.2]);
}

#[test]
fn the_thread_that_was_last_at_a_barrier_waits_once_it_is_faster() {
    assert_predicts("phases", "assemble", [10.0, 14.0, 7.0]);
}

#[test]
fn a_lock_holds_threads_up_until_the_work_under_it_is_short() {
    assert_predicts("convoy", "update", [10.2, 15.0, 5.0]);
}

#[test]
fn a_scope_waits_for_a_thread_that_it_never_waited_for() {
    assert_predicts("fork_join", "render", [10.0, 14.0, 6.0]);
}

#[test]
fn a_thread_that_only_waits_with_timeouts_does_not_hold_the_end() {
    assert_predicts("heartbeat", "search", [10.0, 10.0, 3.4]);
}

#[test]
fn a_faster_future_has_shorter_timers() {
    let [as_it_is, _, faster] = predictions("tasks", "pause");
    assert!(as_it_is - faster > 2.5, "{as_it_is} and {faster}");
}

#[test]
fn unchanged_every_program_takes_the_measured_time() {
    for program in ["pipeline", "phases", "convoy", "fork_join", "pool", "heartbeat", "tasks"] {
        let run = Run::with(&[env!("CARGO_BIN_EXE_what_if"), program, "4", "4", "exact"], "");
        let mut analysis = Analysis::default();
        let reading = read_from(File::open(run.folder.join("run.trace")).unwrap(), &mut analysis);
        let wanted = Wanted { faster: &[], reorders: false, keeps_timeline: false };
        let (summary, replay) = analysis.program(&reading.unwrap(), &wanted).unwrap();
        let outcome = replay.replay(&Scenario::default()).unwrap();
        assert!((outcome.seconds - summary.seconds).abs() < 1e-7, "{program}: {}", outcome.seconds);
        assert_eq!(outcome.broken_cycles, 0, "{program}");
    }
}
