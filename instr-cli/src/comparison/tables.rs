//! Compares the summaries of two sides, table by table.

use std::hash::Hash;

use super::align::{align, path_states, state_key};
use super::changes::*;
use super::figure::{Both, Rows};
use super::{findings, sample};
use crate::analysis::{ContainerTimes, Percentiles, Summary};

type Sides<'a> = Both<&'a [Summary]>;

/// Joins the rows that have equal keys, and sorts what `compare` makes of them by `size`.
fn join<'a, R: 'a, K: Eq + Hash, C>(
    sides: Sides<'a>,
    table: impl Fn(&'a Summary) -> &'a [R],
    key: impl Fn(&'a R) -> K,
    compare: impl Fn(&'a R, Rows<'_, 'a, R>) -> C,
    size: impl Fn(&C) -> (f64, f64),
) -> Vec<C> {
    let runs: Vec<_> = sides.before.iter().chain(sides.after).collect();
    let rows = align(&runs, table, key).into_iter().map(|row| {
        let (before, after) = row.by_run.split_at(sides.before.len());
        compare(row.first, Both { before, after })
    });
    let mut rows: Vec<C> = rows.collect();
    rows.sort_by(|a, b| {
        let (a, b) = (size(a), size(b));
        b.0.abs().total_cmp(&a.0.abs()).then(b.1.abs().total_cmp(&a.1.abs()))
    });
    rows
}

fn percentiles<R>(rows: Rows<'_, '_, R>, of: impl Fn(&R) -> Percentiles) -> PercentileChanges {
    PercentileChanges {
        p50_seconds: rows.percentile(|row| of(row).p50_seconds),
        p90_seconds: rows.percentile(|row| of(row).p90_seconds),
        p99_seconds: rows.percentile(|row| of(row).p99_seconds),
    }
}

/// `all` less `part`, or 0 where only rounding is left.
fn rest(all: f64, part: f64) -> f64 {
    if all - part > 1e-12 * all { all - part } else { 0.0 }
}

/// A rank works outside its calls, a thread while it runs, and any other while it doesn't wait.
fn work_seconds(row: &ContainerTimes) -> f64 {
    match (row.rank, row.running_seconds) {
        (Some(_), _) => rest(row.seconds, row.communication_seconds),
        (None, Some(running)) => running,
        (None, None) => rest(row.seconds, row.communication_seconds.max(row.wait_seconds)),
    }
}

impl Comparison {
    /// Each side must have at least one run.
    pub fn of(sides: Sides<'_>) -> Self {
        let runs = sides.map(|side| side.iter().map(Some).collect::<Vec<_>>());
        let runs = runs.as_ref().map(Vec::as_slice);
        let mut comparison = Self {
            runs: sides.map(<[_]>::len),
            seconds: runs.figure(|run| run.seconds),
            findings: Vec::new(),
            states: join(
                sides,
                |run| &run.states,
                |row| state_key(&row.state),
                |row, all| StateChange {
                    state: row.state.clone(),
                    calls: all.figure(|row| row.calls),
                    total_seconds: all.figure(|row| row.total_seconds),
                    self_seconds: all.figure(|row| row.self_seconds),
                    wait_seconds: all.figure(|row| row.wait_seconds),
                    busy_seconds: all.figure(|row| rest(row.self_seconds, row.wait_seconds)),
                    percentiles: percentiles(all, |row| row.percentiles),
                },
                |row| (row.self_seconds.change(), row.calls.change()),
            ),
            containers: join(
                sides,
                |run| &run.containers,
                |row| &row.container.name,
                |row, all| ContainerChange {
                    container: row.container.clone(),
                    seconds: all.figure(|row| row.seconds),
                    communication_seconds: all.figure(|row| row.communication_seconds),
                    wait_seconds: all.figure(|row| row.wait_seconds),
                    work_seconds: all.figure(work_seconds),
                },
                |row| (row.work_seconds.change(), row.seconds.change()),
            ),
            traffic: join(
                sides,
                |run| &run.traffic,
                |row| (&row.from.name, row.to.as_ref().map(|to| &to.name), row.kind),
                |row, all| TrafficChange {
                    kind: row.kind,
                    from: row.from.clone(),
                    to: row.to.clone(),
                    messages: all.figure(|row| row.messages),
                    bytes: all.figure_or(Some(0), |row| row.bytes),
                },
                |row| (row.bytes.change(), row.messages.change()),
            ),
            waits: join(
                sides,
                |run| &run.waits,
                |row| (row.kind, &row.container.name, &row.cause.name),
                |row, all| WaitChange {
                    kind: row.kind,
                    label: row.label(),
                    container: row.container.clone(),
                    cause: row.cause.clone(),
                    seconds: all.figure(|row| row.seconds),
                },
                |row| (row.seconds.change(), 0.0),
            ),
            critical_path: PathChanges {
                states: join(
                    sides,
                    path_states,
                    |row| row.state.as_ref().map(state_key),
                    |row, all| PathChange {
                        state: row.state.clone(),
                        seconds: all.figure(|row| row.seconds),
                    },
                    |row| (row.seconds.change(), 0.0),
                ),
            },
            links: join(
                sides,
                |run| &run.links,
                |row| &row.link_type,
                |row, all| LinkChange {
                    link_type: row.link_type.clone(),
                    count: all.figure(|row| row.count),
                    mean_seconds: all.figure(|row| Some(row.mean_seconds)),
                    percentiles: percentiles(all, |row| row.percentiles),
                },
                |row| (row.mean_seconds.change(), row.count.change()),
            ),
            utilisation: join(
                sides,
                |run| &run.utilisation,
                |row| &row.container.name,
                |row, all| UtilisationChange {
                    container: row.container.clone(),
                    utilisation: all.figure(|row| row.utilisation),
                },
                |row| (row.utilisation.change(), 0.0),
            ),
            variables: join(
                sides,
                |run| &run.variables,
                |row| (&row.container.name, &row.variable),
                |row, all| VariableChange {
                    container: row.container.clone(),
                    variable: row.variable.clone(),
                    mean: all.level(|row| row.mean),
                    max: all.level(|row| row.max),
                },
                |row| (row.mean.relative_change(), row.max.relative_change()),
            ),
            events: join(
                sides,
                |run| &run.events,
                |row| (&row.event, &row.event_type),
                |row, all| EventChange {
                    event: row.event.clone(),
                    event_type: row.event_type.clone(),
                    count: all.figure(|row| row.count),
                },
                |row| (row.count.change(), 0.0),
            ),
        };
        // The duration is the one figure that is chosen beforehand, so it needs no correction.
        sample::correct_for_many(comparison.tests());
        comparison.findings = findings::of(&comparison, runs);
        comparison
    }
}
