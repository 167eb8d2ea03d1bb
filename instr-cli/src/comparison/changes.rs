//! What a comparison learns. Serialised, these types are `instr diff --json`, whose keys are frozen.

use serde::Serialize;

use super::figure::{Both, Figure};
use super::sample::Test;
use crate::analysis::{Container, Finding, State, TrafficKind, WaitName, state_keys};

/// Each table has the rows of any run, the greatest change first.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    /// How many runs each side has.
    #[serde(skip)]
    pub runs: Both<usize>,
    pub seconds: Figure,
    pub findings: Vec<Finding>,
    pub states: Vec<StateChange>,
    pub containers: Vec<ContainerChange>,
    pub traffic: Vec<TrafficChange>,
    pub waits: Vec<WaitChange>,
    pub critical_path: PathChanges,
    pub links: Vec<LinkChange>,
    pub utilisation: Vec<UtilisationChange>,
    pub variables: Vec<VariableChange>,
    pub events: Vec<EventChange>,
}

impl Comparison {
    pub fn has_one_run_a_side(&self) -> bool {
        self.runs == Both { before: 1, after: 1 }
    }

    /// Whether any figure of the tables has changed.
    pub fn differs(&self) -> bool {
        self.states.iter().any(|row| row.differs() || row.percentiles.differs())
            || self.containers.iter().any(ContainerChange::differs)
            || self.traffic.iter().any(TrafficChange::differs)
            || self.waits.iter().any(|row| row.seconds.differs())
            || self.critical_path.states.iter().any(|row| row.seconds.differs())
            || self.links.iter().any(LinkChange::differs)
            || self.utilisation.iter().any(|row| row.utilisation.differs())
            || self.variables.iter().any(VariableChange::differs)
            || self.events.iter().any(|row| row.count.differs())
    }

    /// The tests of all figures of the tables.
    pub(super) fn tests(&mut self) -> impl Iterator<Item = &mut Test> {
        let mut all = Vec::new();
        for row in &mut self.states {
            all.extend([
                &mut row.calls.test,
                &mut row.total_seconds.test,
                &mut row.self_seconds.test,
            ]);
            all.extend([&mut row.wait_seconds.test, &mut row.busy_seconds.test]);
            all.extend(row.percentiles.tests());
        }
        for row in &mut self.containers {
            let times = [
                &mut row.seconds,
                &mut row.communication_seconds,
                &mut row.wait_seconds,
                &mut row.work_seconds,
            ];
            all.extend(times.map(|figure| &mut figure.test));
        }
        for row in &mut self.links {
            all.extend([&mut row.count.test, &mut row.mean_seconds.test]);
            all.extend(row.percentiles.tests());
        }
        all.extend(
            self.traffic.iter_mut().flat_map(|row| [&mut row.messages.test, &mut row.bytes.test]),
        );
        all.extend(self.waits.iter_mut().map(|row| &mut row.seconds.test));
        all.extend(self.critical_path.states.iter_mut().map(|row| &mut row.seconds.test));
        all.extend(self.utilisation.iter_mut().map(|row| &mut row.utilisation.test));
        all.extend(
            self.variables.iter_mut().flat_map(|row| [&mut row.mean.test, &mut row.max.test]),
        );
        all.extend(self.events.iter_mut().map(|row| &mut row.count.test));
        all.into_iter().flatten()
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct StateChange {
    #[serde(flatten, serialize_with = "state_keys")]
    pub state: State,
    pub calls: Figure<u64>,
    pub total_seconds: Figure,
    pub self_seconds: Figure,
    pub wait_seconds: Figure,
    /// Its self time that is not waiting.
    #[serde(skip)]
    pub busy_seconds: Figure,
    #[serde(flatten)]
    pub percentiles: PercentileChanges,
}

impl StateChange {
    pub fn differs(&self) -> bool {
        self.self_seconds.differs() || self.total_seconds.differs() || self.calls.differs()
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct PercentileChanges {
    pub p50_seconds: Figure<Option<f64>>,
    pub p90_seconds: Figure<Option<f64>>,
    pub p99_seconds: Figure<Option<f64>>,
}

impl PercentileChanges {
    pub fn all(&self) -> [Figure<Option<f64>>; 3] {
        [self.p50_seconds, self.p90_seconds, self.p99_seconds]
    }

    pub fn differs(&self) -> bool {
        self.all().iter().any(Figure::differs)
    }

    fn tests(&mut self) -> [&mut Option<Test>; 3] {
        [&mut self.p50_seconds.test, &mut self.p90_seconds.test, &mut self.p99_seconds.test]
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct ContainerChange {
    pub container: Container,
    pub seconds: Figure,
    pub communication_seconds: Figure,
    pub wait_seconds: Figure,
    /// Its time outside calls that communicate.
    #[serde(skip)]
    pub work_seconds: Figure,
}

impl ContainerChange {
    pub fn differs(&self) -> bool {
        self.work_seconds.differs() || self.wait_seconds.differs()
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct TrafficChange {
    pub kind: TrafficKind,
    pub from: Container,
    pub to: Option<Container>,
    pub messages: Figure<u64>,
    /// `None` for messages that have no size.
    pub bytes: Figure<Option<u64>>,
}

impl TrafficChange {
    pub fn differs(&self) -> bool {
        self.messages.differs() || self.bytes.differs()
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct WaitChange {
    pub kind: WaitName,
    /// What a table calls it.
    #[serde(skip)]
    pub label: String,
    pub container: Container,
    pub cause: Container,
    pub seconds: Figure,
}

#[derive(Clone, Debug, Serialize)]
pub struct PathChanges {
    pub states: Vec<PathChange>,
}

#[derive(Clone, Debug, Serialize)]
pub struct PathChange {
    #[serde(flatten, serialize_with = "state_keys")]
    pub state: Option<State>,
    pub seconds: Figure,
}

#[derive(Clone, Debug, Serialize)]
pub struct LinkChange {
    #[serde(rename = "type")]
    pub link_type: String,
    pub count: Figure<u64>,
    pub mean_seconds: Figure<Option<f64>>,
    #[serde(flatten)]
    pub percentiles: PercentileChanges,
}

impl LinkChange {
    pub fn differs(&self) -> bool {
        self.mean_seconds.differs() || self.percentiles.differs()
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct UtilisationChange {
    pub container: Container,
    pub utilisation: Figure<Option<f64>>,
}

#[derive(Clone, Debug, Serialize)]
pub struct VariableChange {
    pub container: Container,
    pub variable: String,
    pub mean: Figure,
    pub max: Figure,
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
    pub count: Figure<u64>,
}
