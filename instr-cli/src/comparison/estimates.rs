//! What replications say. Serialised, these types are `instr summary --json` for several traces,
//! whose keys are frozen.

use serde::Serialize;

use super::sample::Estimate;
use crate::analysis::{Container, State, TrafficKind, WaitName, state_keys};

/// Each table has the rows of any run.
#[derive(Clone, Debug, Serialize)]
pub struct Replications {
    pub confidence: f64,
    pub seconds: Estimate,
    /// The most self time first.
    pub states: Vec<StateEstimates>,
    pub containers: Vec<ContainerEstimates>,
    pub traffic: Vec<TrafficEstimates>,
    /// The most time first.
    pub waits: Vec<WaitEstimates>,
    pub critical_path: PathEstimates,
    pub links: Vec<LinkEstimates>,
    pub utilisation: Vec<UtilisationEstimates>,
    pub resources: Vec<ResourceEstimates>,
    pub variables: Vec<VariableEstimates>,
    pub events: Vec<EventEstimates>,
}

#[derive(Clone, Debug, Serialize)]
pub struct StateEstimates {
    #[serde(flatten, serialize_with = "state_keys")]
    pub state: State,
    pub calls: Estimate,
    pub total_seconds: Estimate,
    pub self_seconds: Estimate,
    pub wait_seconds: Estimate,
    #[serde(flatten)]
    pub percentiles: PercentileEstimates,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct PercentileEstimates {
    pub p50_seconds: Option<Estimate>,
    pub p90_seconds: Option<Estimate>,
    pub p99_seconds: Option<Estimate>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ContainerEstimates {
    pub container: Container,
    pub seconds: Estimate,
    pub communication_seconds: Estimate,
    pub wait_seconds: Estimate,
}

#[derive(Clone, Debug, Serialize)]
pub struct TrafficEstimates {
    pub kind: TrafficKind,
    pub from: Container,
    pub to: Option<Container>,
    pub messages: Estimate,
    pub bytes: Option<Estimate>,
}

#[derive(Clone, Debug, Serialize)]
pub struct WaitEstimates {
    pub kind: WaitName,
    /// What a table calls it.
    #[serde(skip)]
    pub label: String,
    pub container: Container,
    pub cause: Container,
    pub seconds: Estimate,
}

#[derive(Clone, Debug, Serialize)]
pub struct PathEstimates {
    /// The most time first.
    pub states: Vec<PathStateEstimates>,
}

#[derive(Clone, Debug, Serialize)]
pub struct PathStateEstimates {
    #[serde(flatten, serialize_with = "state_keys")]
    pub state: Option<State>,
    pub seconds: Estimate,
}

#[derive(Clone, Debug, Serialize)]
pub struct LinkEstimates {
    #[serde(rename = "type")]
    pub link_type: String,
    pub count: Estimate,
    pub mean_seconds: Option<Estimate>,
    #[serde(flatten)]
    pub percentiles: PercentileEstimates,
}

#[derive(Clone, Debug, Serialize)]
pub struct UtilisationEstimates {
    pub container: Container,
    pub utilisation: Option<Estimate>,
    pub mean_concurrency: Option<Estimate>,
    pub nested_utilisation: Option<Estimate>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ResourceEstimates {
    pub container: Container,
    pub variable: String,
    pub mean_use: Estimate,
}

#[derive(Clone, Debug, Serialize)]
pub struct VariableEstimates {
    pub container: Container,
    pub variable: String,
    pub mean: Option<Estimate>,
    pub max: Option<Estimate>,
}

#[derive(Clone, Debug, Serialize)]
pub struct EventEstimates {
    pub event: String,
    #[serde(rename = "type")]
    pub event_type: String,
    pub count: Estimate,
}
