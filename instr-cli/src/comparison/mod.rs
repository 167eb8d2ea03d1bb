//! Pairs the rows of two summaries into `changes`, from which `findings` picks the greatest.

mod changes;
mod findings;

use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::analysis::{PathState, State, Summary};
use crate::input::operation_named;
pub use changes::*;

/// Pairs the rows that have equal keys, and sorts what `compare` makes of them by `size`.
fn join<'a, R, K: Eq + Hash, C>(
    (before, after): (&'a [R], &'a [R]),
    key: impl Fn(&'a R) -> K,
    compare: impl Fn(&'a R, Both<Option<&'a R>>) -> C,
    size: impl Fn(&C) -> (f64, f64),
) -> Vec<C> {
    let mut pairs: Vec<_> = before.iter().map(|row| (row, Some(row), None)).collect();
    let mut unpaired: FxHashMap<K, Vec<usize>> = FxHashMap::default();
    for (index, row) in before.iter().enumerate().rev() {
        unpaired.entry(key(row)).or_default().push(index);
    }
    for row in after {
        match unpaired.get_mut(&key(row)).and_then(Vec::pop) {
            Some(index) => pairs[index].2 = Some(row),
            None => pairs.push((row, None, Some(row))),
        }
    }
    let rows = pairs.into_iter().map(|(row, before, after)| compare(row, Both { before, after }));
    let mut rows: Vec<C> = rows.collect();
    rows.sort_by(|a, b| {
        let (a, b) = (size(a), size(b));
        b.0.abs().total_cmp(&a.0.abs()).then(b.1.abs().total_cmp(&a.1.abs()))
    });
    rows
}

/// `MPI_SEND` in one run is `PMPI_Send` in the other.
fn state_key(state: &State) -> (&str, &str) {
    operation_named(&state.name).map_or((&state.name, &state.state_type), |it| (it.name, ""))
}

fn path_states(summary: &Summary) -> &[PathState] {
    summary.critical_path.as_ref().map_or(&[], |path| &path.states)
}

fn gap(counts: Both<u64>) -> f64 {
    counts.before.abs_diff(counts.after) as f64
}

impl Comparison {
    pub fn of(before: &Summary, after: &Summary) -> Self {
        let mut comparison = Self {
            seconds: Both { before: before.seconds, after: after.seconds },
            findings: Vec::new(),
            states: join(
                (&before.states, &after.states),
                |row| state_key(&row.state),
                |row, both| StateChange {
                    state: row.state.clone(),
                    calls: both.figure(|row| row.calls),
                    total_seconds: both.figure(|row| row.total_seconds),
                    self_seconds: both.figure(|row| row.self_seconds),
                    wait_seconds: both.figure(|row| row.wait_seconds),
                },
                |row| (row.self_seconds.change(), gap(row.calls)),
            ),
            containers: join(
                (&before.containers, &after.containers),
                |row| &row.container.name,
                |row, both| ContainerChange {
                    container: row.container.clone(),
                    seconds: both.figure(|row| row.seconds),
                    communication_seconds: both.figure(|row| row.communication_seconds),
                    wait_seconds: both.figure(|row| row.wait_seconds),
                },
                |row| (row.work().change(), row.seconds.change()),
            ),
            traffic: join(
                (&before.traffic, &after.traffic),
                |row| (&row.from.name, row.to.as_ref().map(|to| &to.name), row.kind),
                |row, both| TrafficChange {
                    kind: row.kind,
                    from: row.from.clone(),
                    to: row.to.clone(),
                    messages: both.figure(|row| row.messages),
                    bytes: Both {
                        before: both.before.map_or(Some(0), |row| row.bytes),
                        after: both.after.map_or(Some(0), |row| row.bytes),
                    },
                },
                |row| (row.known_bytes().map_or(0.0, gap), gap(row.messages)),
            ),
            waits: join(
                (&before.waits, &after.waits),
                |row| (row.kind, &row.container.name, &row.cause.name),
                |row, both| WaitChange {
                    kind: row.kind,
                    container: row.container.clone(),
                    cause: row.cause.clone(),
                    seconds: both.figure(|row| row.seconds),
                },
                |row| (row.seconds.change(), 0.0),
            ),
            critical_path: PathChanges {
                states: join(
                    (path_states(before), path_states(after)),
                    |row| row.state.as_ref().map(state_key),
                    |row, both| PathChange {
                        state: row.state.clone(),
                        seconds: both.figure(|row| row.seconds),
                    },
                    |row| (row.seconds.change(), 0.0),
                ),
            },
            variables: join(
                (&before.variables, &after.variables),
                |row| (&row.container.name, &row.variable),
                |row, both| VariableChange {
                    container: row.container.clone(),
                    variable: row.variable.clone(),
                    mean: both.figure(|row| row.mean),
                    max: both.figure(|row| row.max),
                },
                |row| (row.mean.relative_change(), row.max.relative_change()),
            ),
            events: join(
                (&before.events, &after.events),
                |row| (&row.event, &row.event_type),
                |row, both| EventChange {
                    event: row.event.clone(),
                    event_type: row.event_type.clone(),
                    count: both.figure(|row| row.count),
                },
                |row| (gap(row.count), 0.0),
            ),
        };
        comparison.findings = findings::of(&comparison, Both { before, after });
        comparison
    }
}
