//! What a comparison learns. Serialised, these types are `instr diff --json`, whose keys are frozen.

use serde::Serialize;

use crate::analysis::{Container, Finding, State, TrafficKind, WaitName, state_keys};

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

    /// The change as a share of the greater figure, for variables, whose units differ.
    pub fn relative_change(self) -> f64 {
        let greater = self.before.abs().max(self.after.abs());
        if self.differs() { self.change() / greater } else { 0.0 }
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
    pub fn figure<T: Default>(self, of: impl Fn(&'a R) -> T) -> Both<T> {
        let [before, after] = [self.before, self.after].map(|row| row.map(&of).unwrap_or_default());
        Both { before, after }
    }
}

/// Each table has the rows of either run, the greatest change first.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    pub seconds: Both<f64>,
    pub findings: Vec<Finding>,
    pub states: Vec<StateChange>,
    pub containers: Vec<ContainerChange>,
    pub traffic: Vec<TrafficChange>,
    pub waits: Vec<WaitChange>,
    pub critical_path: PathChanges,
    pub variables: Vec<VariableChange>,
    pub events: Vec<EventChange>,
}

impl Comparison {
    /// Whether any figure of the tables has changed.
    pub fn differs(&self) -> bool {
        self.states.iter().any(StateChange::differs)
            || self.containers.iter().any(ContainerChange::differs)
            || self.traffic.iter().any(TrafficChange::differs)
            || self.waits.iter().any(|row| row.seconds.differs())
            || self.critical_path.states.iter().any(|row| row.seconds.differs())
            || self.variables.iter().any(VariableChange::differs)
            || self.events.iter().any(|row| row.count.differs())
    }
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
    pub kind: TrafficKind,
    pub from: Container,
    pub to: Option<Container>,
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
    pub kind: WaitName,
    pub container: Container,
    pub cause: Container,
    pub seconds: Both<f64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct PathChanges {
    pub states: Vec<PathChange>,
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
    pub max: Both<f64>,
}

impl VariableChange {
    pub fn differs(&self) -> bool {
        self.mean.differs() || self.max.differs()
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct EventChange {
    pub event: String,
    #[serde(rename = "type")]
    pub event_type: String,
    pub count: Both<u64>,
}
