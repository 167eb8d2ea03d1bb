//! How two runs differ. Serialised, these types are `instr diff --json`, whose keys are frozen.

mod findings;

use std::hash::Hash;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::role::operation_named;
use super::summary::state_keys;
use super::{Container, Finding, PathState, State, Summary, WaitKind};

/// A figure in both runs. It is 0 in a run that lacks the row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Both<T> {
    pub before: T,
    pub after: T,
}

impl Both<f64> {
    pub fn change(self) -> f64 {
        self.after - self.before
    }

    /// Whether the figures differ by more than rounding in their sums explains.
    pub fn differs(self) -> bool {
        self.change().abs() > 1e-9 * self.before.abs().max(self.after.abs())
    }
}

impl Both<u64> {
    pub fn differs(self) -> bool {
        self.before != self.after
    }
}

impl<'a, R> Both<Option<&'a R>> {
    fn figure<T: Default>(self, of: impl Fn(&'a R) -> T) -> Both<T> {
        let [before, after] = [self.before, self.after].map(|row| row.map(&of).unwrap_or_default());
        Both { before, after }
    }
}

/// Each table has the rows of either run, the greatest change first.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    pub seconds: Both<f64>,
    pub findings: Vec<Finding>,
    pub notes: Vec<String>,
    pub states: Vec<StateChange>,
    pub containers: Vec<ContainerChange>,
    pub traffic: Vec<TrafficChange>,
    pub waits: Vec<WaitChange>,
    pub critical_path: Vec<PathChange>,
    pub variables: Vec<VariableChange>,
    pub events: Vec<EventChange>,
}

#[derive(Clone, Debug, Serialize)]
pub struct StateChange {
    #[serde(flatten, serialize_with = "state_keys")]
    pub state: State,
    pub calls: Both<u64>,
    pub total_seconds: Both<f64>,
    pub self_seconds: Both<f64>,
    pub wait_seconds: Both<f64>,
}

impl StateChange {
    pub fn differs(&self) -> bool {
        self.self_seconds.differs() || self.total_seconds.differs() || self.calls.differs()
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct ContainerChange {
    pub container: Container,
    pub seconds: Both<f64>,
    pub communication_seconds: Both<f64>,
    pub wait_seconds: Both<f64>,
}

impl ContainerChange {
    pub fn differs(&self) -> bool {
        self.work().differs() || self.wait_seconds.differs()
    }

    /// Its time outside calls that communicate.
    pub fn work(&self) -> Both<f64> {
        let (all, calls) = (self.seconds, self.communication_seconds);
        let rest = |all: f64, calls: f64| if all - calls > 1e-12 * all { all - calls } else { 0.0 };
        Both { before: rest(all.before, calls.before), after: rest(all.after, calls.after) }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct TrafficChange {
    pub from: Container,
    pub to: Container,
    pub messages: Both<u64>,
    /// `None` for messages that have no size.
    pub bytes: Both<Option<u64>>,
}

impl TrafficChange {
    pub fn differs(&self) -> bool {
        self.messages.differs() || self.known_bytes().is_some_and(|bytes| bytes.differs())
    }

    /// Its bytes, if both runs tell them.
    pub fn known_bytes(&self) -> Option<Both<u64>> {
        Some(Both { before: self.bytes.before?, after: self.bytes.after? })
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct WaitChange {
    pub kind: WaitKind,
    pub container: Container,
    pub cause: Container,
    pub seconds: Both<f64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct PathChange {
    #[serde(flatten, serialize_with = "state_keys")]
    pub state: Option<State>,
    pub seconds: Both<f64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct VariableChange {
    pub container: Container,
    pub variable: String,
    pub mean: Both<f64>,
    pub peak: Both<f64>,
}

impl VariableChange {
    pub fn differs(&self) -> bool {
        self.mean.differs() || self.peak.differs()
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct EventChange {
    pub event: String,
    #[serde(rename = "type")]
    pub event_type: String,
    pub count: Both<u64>,
}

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

fn notes<'a>(run: &'a str, summary: &'a Summary) -> impl Iterator<Item = String> + 'a {
    summary.notes.iter().map(move |note| format!("{run} run: {note}"))
}

fn gap(counts: Both<u64>) -> f64 {
    counts.before.abs_diff(counts.after) as f64
}

/// A change as a share of the greater figure, for variables, whose units differ.
fn relative(figure: Both<f64>) -> f64 {
    let greater = figure.before.abs().max(figure.after.abs());
    if figure.differs() { figure.change() / greater } else { 0.0 }
}

impl Comparison {
    /// Whether any figure of the tables has changed.
    fn differs(&self) -> bool {
        self.states.iter().any(StateChange::differs)
            || self.containers.iter().any(ContainerChange::differs)
            || self.traffic.iter().any(TrafficChange::differs)
            || self.waits.iter().any(|row| row.seconds.differs())
            || self.critical_path.iter().any(|row| row.seconds.differs())
            || self.variables.iter().any(VariableChange::differs)
            || self.events.iter().any(|row| row.count.differs())
    }

    pub fn of(before: &Summary, after: &Summary) -> Self {
        let mut comparison = Self {
            seconds: Both { before: before.seconds, after: after.seconds },
            findings: Vec::new(),
            notes: notes("First", before).chain(notes("Second", after)).collect(),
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
                |row| (&row.from.name, &row.to.name),
                |row, both| TrafficChange {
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
            critical_path: join(
                (path_states(before), path_states(after)),
                |row| row.state.as_ref().map(state_key),
                |row, both| PathChange {
                    state: row.state.clone(),
                    seconds: both.figure(|row| row.seconds),
                },
                |row| (row.seconds.change(), 0.0),
            ),
            variables: join(
                (&before.variables, &after.variables),
                |row| (&row.container.name, &row.variable),
                |row, both| VariableChange {
                    container: row.container.clone(),
                    variable: row.variable.clone(),
                    mean: both.figure(|row| row.mean),
                    peak: both.figure(|row| row.peak),
                },
                |row| (relative(row.mean), relative(row.peak)),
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
