//! The efficiencies, the speed-ups and the latency tolerance of a summary.

use super::network::ping_pong;
use super::predicted;
use super::ranks::uneven;
use crate::program::*;
use crate::summary_of;

#[test]
fn the_efficiencies_tell_imbalance_from_serialisation_and_transfer() {
    // Rank 1 can only work once rank 0 has, and the message takes 4 s.
    let trace = trace(2, |rank, clock| match rank {
        0 => (work(clock.at(0, 8)), send(clock.at(8, 8), 1)).1,
        _ => (recv(clock.at(0, 12), 0), work(clock.at(12, 16))).1,
    });
    let found = summary_of(&trace).efficiency.unwrap();
    let shares = [
        found.load_balance,
        found.serialisation,
        found.transfer,
        found.communication,
        found.parallel,
    ];
    assert_eq!((shares, found.ideal_seconds), ([0.75, 8.0 / 12.0, 0.75, 0.5, 0.375], 12.0));
}

#[test]
fn a_speed_up_saves_only_until_another_rank_is_the_slowest() {
    let rows = summary_of(&uneven()).speedups;
    let rows =
        Vec::from_iter(rows.iter().map(|it| format!("{} {:.3}", it.state.name, it.saved_seconds)));
    assert_eq!(rows, ["work 2.000", "tidy 0.500"]);
}

#[test]
fn the_tolerated_latency_is_what_a_prediction_finds() {
    let tolerance = summary_of(&ping_pong()).latency_tolerance.unwrap();
    let found = [tolerance.one_percent_seconds, tolerance.five_percent_seconds];
    assert_eq!(found.map(|seconds| (seconds * 1e6).round()), [5000.0, 25_000.0]);

    // Latency shows only once it has used up 4 s of work.
    let hidden = trace(2, |rank, clock| {
        send(clock.at(0, 0), 1 - rank);
        work(clock.at(0, 4));
        recv(clock.at(4, 4), 1 - rank);
    });
    let tolerance = summary_of(&hidden).latency_tolerance.unwrap();
    let options =
        format!("--latency +{},+{}", tolerance.one_percent_seconds, tolerance.five_percent_seconds);
    assert_eq!(predicted(&hidden, &options), [4.04, 4.2]);
}
