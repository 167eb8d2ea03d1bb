//! What the summary learns from replays: the efficiencies, what is worth making faster, and how much
//! latency the run tolerates.

use std::io;

use super::{Groundwork, Request, Source};
use crate::analysis::summary::{
    Efficiency, LatencyPoint, LatencyTolerance, Speedup, StateTimes, Summary, TrafficKind,
};
use crate::pipeline;
use crate::replay::{Network, Program, Scenario};

/// How many states are tried, and how much faster each is made.
const CANDIDATES: usize = 5;
const FACTOR: f64 = 2.0;
/// A state with a lesser share of the critical path isn't tried.
const LEAST_SHARE: f64 = 0.01;
/// The slowdowns whose latency is looked for, and how close to each the search gets.
const SLOWDOWNS: [f64; 2] = [0.01, 0.05];
const PRECISION: f64 = 0.02;
const MOST_ROUNDS: usize = 8;

pub fn answer(
    summary: &mut Summary,
    source: &Source<'_>,
    groundwork: Groundwork,
) -> io::Result<()> {
    let Some(path) =
        summary.critical_path.as_ref().filter(|_| summary.complete && summary.seconds > 0.0)
    else {
        return Ok(());
    };
    // A state that mostly calls others would win for what they do.
    let is_own_time = |row: &&StateTimes| row.self_seconds >= 0.5 * row.total_seconds;
    let on_path =
        path.states.iter().filter(|it| it.is_work && it.seconds >= LEAST_SHARE * path.seconds);
    let states = on_path
        .filter_map(|it| it.state.as_ref())
        .filter(|&state| summary.states.iter().filter(is_own_time).any(|row| row.state == *state));
    let states: Vec<_> = states.take(CANDIDATES).cloned().collect();
    let faster =
        &Vec::from_iter(states.iter().map(|state| Vec::from_iter(source.states.find(state))));
    let request =
        Request { faster, contention: &summary.contention, reorders: true, keeps_timeline: false };
    let program = super::program(source, groundwork, &request)?;

    let faster = |bit| (0..=bit).map(|other| if other == bit { FACTOR } else { 1.0 }).collect();
    let mut scenarios: Vec<_> = (0..states.len())
        .map(|bit| Scenario { faster: faster(bit), ..Scenario::default() })
        .collect();
    let useful = useful_seconds(summary);
    let has_efficiency = useful.len() > 1 && useful.iter().any(|&seconds| seconds > 0.0);
    scenarios.extend(
        has_efficiency.then(|| Scenario { network: Network::Ideal, ..Scenario::default() }),
    );
    let messages: u64 = [TrafficKind::Message, TrafficKind::Collective]
        .map(|kind| summary.all_traffic(kind).0)
        .iter()
        .sum();
    let per_actor = messages as f64 / useful.len().max(2) as f64;
    // The search takes its replays one after the other, so the other scenarios run beside it.
    let search = || {
        // Only where locks are taken in a new order does an unchanged run take another time.
        let unchanged = match program.has_locks {
            true => program.replay(&Scenario::default())?.seconds,
            false => summary.seconds,
        };
        match messages > 0 || has_efficiency {
            true => Ok((unchanged, latency_tolerance(&program, unchanged, per_actor.max(1.0))?)),
            false => Ok((unchanged, None)),
        }
    };
    let (outcomes, (unchanged, tolerance)) =
        pipeline::join(|| program.replay_all(&scenarios), search)?;
    let mut times: Vec<_> = outcomes.iter().map(|it| it.seconds).collect();
    summary.latency_tolerance = tolerance;
    summary.efficiency =
        times.pop_if(|_| has_efficiency).map(|ideal| efficiency(&useful, ideal, summary.seconds));

    let speedups = states.into_iter().zip(times).map(|(state, seconds)| {
        let saved_seconds = (1.0 - seconds / unchanged) * summary.seconds;
        Speedup { state, factor: FACTOR, saved_seconds: saved_seconds.max(0.0) }
    });
    summary.speedups = speedups.collect();
    summary.speedups.sort_by(|a, b| b.saved_seconds.total_cmp(&a.saved_seconds));
    Ok(())
}

/// The time that each rank, or each other container that makes calls, spends computing.
fn useful_seconds(summary: &Summary) -> Vec<f64> {
    let callers =
        summary.containers.iter().filter(|it| it.rank.is_some() || it.last_call.is_some());
    let has_calls = summary.containers.iter().any(|it| it.last_call.is_some());
    callers.filter(|_| has_calls).map(|it| it.work_seconds()).collect()
}

fn efficiency(useful: &[f64], ideal: f64, seconds: f64) -> Efficiency {
    let most = useful.iter().copied().fold(0.0, f64::max);
    let ideal = ideal.min(seconds).max(most);
    let load_balance = useful.iter().sum::<f64>() / useful.len() as f64 / most;
    let (serialisation, transfer) = (most / ideal, (ideal / seconds).min(1.0));
    let communication = serialisation * transfer;
    Efficiency {
        parallel: load_balance * communication,
        load_balance,
        communication,
        serialisation,
        transfer,
        ideal_seconds: ideal,
    }
}

/// The run's time is a convex, piecewise linear function of the added latency, so a few replays find
/// where it crosses each slowdown. `None` if no latency slows the run down.
fn latency_tolerance(
    program: &Program,
    seconds: f64,
    messages: f64,
) -> io::Result<Option<LatencyTolerance>> {
    let mut curve = vec![LatencyPoint { added_seconds: 0.0, seconds }];
    // These would be right if each actor's messages were all on the critical path.
    let mut next = SLOWDOWNS.map(|share| share * seconds / (2.0 * messages)).to_vec();
    let targets = SLOWDOWNS.map(|share| seconds * (1.0 + share));
    for _ in 0..MOST_ROUNDS {
        let scenario =
            |&added| Scenario { network: Network::Measured(added), ..Scenario::default() };
        let outcomes = program.replay_all(&Vec::from_iter(next.iter().map(scenario)))?;
        let found = next.iter().zip(outcomes);
        curve.extend(
            found.map(|(&added_seconds, it)| LatencyPoint { added_seconds, seconds: it.seconds }),
        );
        curve.sort_by(|a, b| a.added_seconds.total_cmp(&b.added_seconds));
        let is_near = |target: f64| {
            curve.iter().any(|it| (it.seconds - target).abs() <= PRECISION * (target - seconds))
        };
        let missed = targets.into_iter().filter(|&target| !is_near(target));
        next = missed.map(|target| crossing(&curve, target).unwrap_or(seconds)).collect();
        // A second point above the targets gives the slope beyond a bend.
        if let ([.., below, last], false) = (&*curve, next.is_empty())
            && below.seconds < targets[0]
            && last.seconds > targets[1]
        {
            next = vec![2.0 * last.added_seconds];
        }
        next.retain(|added| curve.iter().all(|known| known.added_seconds != *added));
        next.dedup();
        if next.is_empty() {
            break;
        }
    }
    let [Some(one_percent_seconds), Some(five_percent_seconds)] =
        targets.map(|it| crossing(&curve, it))
    else {
        return Ok(None);
    };
    Ok(Some(LatencyTolerance { one_percent_seconds, five_percent_seconds, curve }))
}

/// Where the curve reaches `target`, as far as its points tell. `None` if it is flat.
fn crossing(curve: &[LatencyPoint], target: f64) -> Option<f64> {
    let on_line = |pair: &[LatencyPoint]| {
        let slope =
            (pair[1].seconds - pair[0].seconds) / (pair[1].added_seconds - pair[0].added_seconds);
        let rises = pair[1].seconds > pair[0].seconds * (1.0 + 1e-9);
        rises.then(|| pair[1].added_seconds + (target - pair[1].seconds) / slope)
    };
    // The curve lies above each line through two neighbouring points, outside those points.
    let above = curve.partition_point(|point| point.seconds < target);
    let upper_bounds = [curve.get(above.wrapping_sub(2)..above), curve.get(above..above + 2)];
    let bound = upper_bounds.into_iter().flatten().filter_map(on_line).reduce(f64::min);
    let chord = curve.get(above.wrapping_sub(1)..=above);
    let is_inside = |added: &f64| {
        chord.is_none_or(|it| (it[0].added_seconds..=it[1].added_seconds).contains(added))
    };
    bound.filter(is_inside).or_else(|| chord.and_then(on_line))
}
