//! What a bounded journal has when its process is killed, or read while it runs.

use std::fs;
use std::ops::RangeInclusive;
use std::time::Duration;

use instr_core::ProblemKind;
use instr_tests::{PajeDump, StateRow, for_random};

use crate::{Running, eventually, instr};

const LIMIT: u64 = 256_000;
/// The ranks' turns between them that fill the journal once.
const TURNS_OF_A_LAP: u64 = 5_000;

/// For each rank, twice the turns that it has ended, plus one if it is in a turn.
fn progress(running: &Running) -> Vec<u64> {
    let mut bytes = fs::read(running.folder.join("progress")).unwrap_or_default();
    bytes.resize(24, 0);
    bytes.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word)).collect()
}

fn after_turns(turns: u64) -> Running {
    let running = Running::start(&["endless"], &format!("tracing/keep-last:{LIMIT}"));
    eventually(|| (progress(&running).iter().sum::<u64>() / 2 >= turns).then_some(()));
    running
}

/// The time from which a Paje file is whole.
pub fn kept_since(trace: &str) -> f64 {
    let (_, rest) = trace.split_once("has all records from ").expect("the journal has wrapped");
    rest.split(' ').next().unwrap().parse().unwrap()
}

fn numbers_of_turns<'a>(states: impl IntoIterator<Item = &'a StateRow>) -> Vec<u64> {
    let turns = states.into_iter().filter(|state| state.value == "turn");
    turns.map(|state| state.extra[0].parse().unwrap()).collect()
}

/// Checks that each rank's turns in the stretch have no gap, and that the last is one of `last`.
#[track_caller]
fn assert_right(running: &Running, name: &str, last: impl Fn(usize) -> RangeInclusive<u64>) {
    let (dump, since) =
        (PajeDump::of(running.folder.join(name)), kept_since(&running.folder.read(name)));
    let states = dump.states();
    let on = |container: String| states.iter().filter(move |state| state.container == container);
    let mut turns = 0;
    for rank in 0..3 {
        let in_stretch = || on(format!("rank-{rank}")).filter(|state| state.start > since + 1e-6);
        let numbers = numbers_of_turns(in_stretch());
        assert!(numbers.windows(2).all(|pair| pair[1] == pair[0] + 1), "a gap in {numbers:?}");
        // A rank may have had no core during the whole stretch.
        assert!(
            numbers.last().is_none_or(|it| last(rank).contains(&(it + 1))),
            "{numbers:?} {:?}",
            last(rank)
        );
        let leaves = in_stretch().filter(|state| state.value == "leaf" && state.depth == 1).count();
        assert!(leaves.abs_diff(numbers.len()) <= 1, "{leaves} in {} turns", numbers.len());
        turns += numbers.len() as u64;
    }
    assert!(turns > TURNS_OF_A_LAP / 10, "only {turns} turns are kept");

    let whole_run = states.iter().find(|state| state.value == "whole run").unwrap();
    assert!(
        states.iter().all(|state| whole_run.start <= state.start && state.end <= whole_run.end)
    );
    let quiet = numbers_of_turns(on("quiet".into()));
    assert!(
        quiet.len() >= 20 && quiet.iter().copied().eq(300 - quiet.len() as u64..300),
        "{quiet:?}"
    );
    assert!(dump.containers().len() < 300 && running.journal_bytes() <= LIMIT);
}

#[test]
fn a_kill_at_any_instant_leaves_a_stretch_without_a_gap_up_to_the_last_record() {
    for_random(200, &(2 * TURNS_OF_A_LAP..4 * TURNS_OF_A_LAP, 0..2000_u64), |(turns, micros)| {
        let mut running = after_turns(turns);
        std::thread::sleep(Duration::from_micros(micros));
        running.kill();
        let report = instr_core::recover(running.journal()).unwrap();
        assert!(report.problems().is_empty(), "{report}");
        assert!(report.notes().iter().all(|note| note.kind() != ProblemKind::ForgottenItems));
        let counts = progress(&running);
        assert_right(&running, "run.trace", |rank| counts[rank] / 2..=counts[rank].div_ceil(2));
        Ok(())
    });
}

#[test]
fn a_snapshot_from_outside_is_right_while_the_journal_is_overwritten() {
    let running = after_turns(2 * TURNS_OF_A_LAP);
    for _ in 0..5 {
        let before = progress(&running);
        let report = instr(&running.folder, &["snapshot", "run.trace", "-o", "now.trace"]);
        assert!(!report.contains("problem:"), "{report}");
        let after = progress(&running);
        assert_right(&running, "now.trace", |rank| before[rank] / 2..=after[rank].div_ceil(2));
    }
}

#[test]
fn tasks_that_move_between_threads_keep_their_starts_and_leave_nothing_open() {
    let mut running = Running::start(&["tasks", "2000"], "tracing/keep-last:1MB");
    running.finish();
    let since = kept_since(&running.folder.read("run.trace"));
    let mut states = PajeDump::of(running.folder.join("run.trace")).states();
    states.retain(|state| state.type_name != "INSTR_POLL");
    let connections = Vec::from_iter(states.iter().filter(|state| state.value == "connection"));
    assert!((1..=8).contains(&connections.len()));
    for connection in connections {
        let is_in_it =
            |it: &&StateRow| it.container == connection.container && it.value == "request";
        let requests = Vec::from_iter(states.iter().filter(is_in_it));
        let numbers = Vec::from_iter(requests.iter().map(|it| it.extra[0].parse::<u64>().unwrap()));
        assert!(numbers.iter().copied().eq(2000 - numbers.len() as u64..2000), "{numbers:?}");
        assert!(
            requests.iter().all(|it| it.depth == 1)
                && (numbers.len() == 2000 || connection.start < since)
        );
    }
    assert!(states.iter().filter(|it| it.start < since && it.value == "request").count() <= 8);
}
