//! Message-passing programs are traced, and SimGrid replays their TI traces.

mod buffered;
mod checks;
mod collectives;
mod completing;
mod consequences;
mod custom;
mod declared_time;
mod fields;
mod files;
mod freed;
mod large;
mod manual;
mod measured_time;
mod of_2017;
mod overlapping;
mod random;
mod shuffled;
mod small_mpi;
mod traps;
mod twins;
mod wildcards;

use instr_core::{SimClock, Tracer};
use instr_tests::Traced;

/// A size at which a send in SimGrid waits for its receive.
const LARGE: u64 = 100_000;

/// Plays each rank in turn, with the default options.
fn in_turn(ranks: usize, program: impl Fn(usize, &SimClock)) -> Traced {
    Traced::in_turn(Tracer::builder(), ranks, program)
}

/// The rank's TI lines between `init` and `finalize`.
fn lines(traced: &Traced, rank: usize) -> Vec<String> {
    let all: Vec<String> = traced.ti().actions(rank).iter().map(ToString::to_string).collect();
    assert_eq!([&all[0], &all[all.len() - 1]], ["init", "finalize"]);
    all[1..all.len() - 1].to_vec()
}

/// The first words of those lines, without `compute`.
fn actions(traced: &Traced, rank: usize) -> String {
    let lines = lines(traced, rank);
    let names = lines.iter().filter_map(|line| line.split(' ').next());
    names.filter(|&name| name != "compute").collect::<Vec<_>>().join(" ")
}

/// Checks that the report, our own reader and SimGrid all take the trace. Returns its time.
#[track_caller]
fn assert_replays(traced: &Traced) -> f64 {
    assert!(traced.report.replays() && traced.report.problems().is_empty(), "{}", traced.report);
    traced.ti().paired_messages();
    traced.replay().with_compute().seconds()
}
