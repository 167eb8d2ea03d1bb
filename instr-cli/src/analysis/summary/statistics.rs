//! The rows of percentiles, link latencies, slowest calls and utilisation.

use std::fmt;

use instr_trace::model::FieldValue;
use serde::{Serialize, Serializer};

use super::names::{Container, Place, State, state_keys};

/// Within 0.5 % of the exact ones. They are `None` where no whole call was seen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Percentiles {
    pub p50_seconds: Option<f64>,
    pub p90_seconds: Option<f64>,
    pub p99_seconds: Option<f64>,
}

/// How long the links of one type take from their start to their end.
#[derive(Clone, Debug, Serialize)]
pub struct LinkLatency {
    #[serde(rename = "type")]
    pub link_type: String,
    pub count: u64,
    pub min_seconds: f64,
    pub mean_seconds: f64,
    #[serde(flatten)]
    pub percentiles: Percentiles,
    pub max_seconds: f64,
}

/// One of the slowest calls of a state.
#[derive(Clone, Debug, Serialize)]
pub struct SlowCall {
    #[serde(flatten, serialize_with = "state_keys")]
    pub state: State,
    #[serde(flatten)]
    pub place: Place,
    pub seconds: f64,
    /// The extra data of its beginning and of its end, by the names of the fields.
    #[serde(serialize_with = "as_map")]
    pub data: Vec<(String, ExtraValue)>,
    /// The greatest first. They add up to `seconds`.
    pub time_in: Vec<TimeIn>,
}

fn as_map<S: Serializer>(data: &[(String, ExtraValue)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(data.iter().map(|(name, value)| (name, value)))
}

/// The self time of a state during one call, which may be that call's own state.
#[derive(Clone, Debug, Serialize)]
pub struct TimeIn {
    #[serde(flatten, serialize_with = "state_keys")]
    pub state: State,
    pub seconds: f64,
}

/// The value of one field of extra data.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum ExtraValue {
    Integer(i128),
    Float(f64),
    Text(String),
}

impl ExtraValue {
    /// `None` for a field without a value.
    pub fn of(value: FieldValue<'_>) -> Option<Self> {
        Some(match value {
            FieldValue::Signed(number) => Self::Integer(number.into()),
            FieldValue::Unsigned(number) => Self::Integer(number.into()),
            // As a Paje file has it: 0.1, and not 0.10000000149.
            FieldValue::Single(number) => Self::Float(number.to_string().parse().ok()?),
            FieldValue::Double(number) => Self::Float(number),
            FieldValue::Text(text) => Self::Text(text.into()),
            _ => return None,
        })
    }
}

impl fmt::Display for ExtraValue {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(number) => number.fmt(formatter),
            Self::Float(number) => FieldValue::Double(*number).fmt(formatter),
            Self::Text(text) => text.fmt(formatter),
        }
    }
}

/// How busy a container is, together with its lanes.
#[derive(Clone, Debug, Serialize)]
pub struct Utilisation {
    pub container: Container,
    #[serde(rename = "type")]
    pub container_type: String,
    /// From its creation to its destruction, or to the end of the trace.
    pub seconds: f64,
    /// The part of that in which it is in at least one state of work.
    pub busy_seconds: f64,
    /// `busy_seconds` as a share of `seconds`. `None` if no container of its type has states.
    pub utilisation: Option<f64>,
    /// How many of its jobs are under way at once, weighted by time.
    pub mean_concurrency: f64,
    pub max_concurrency: u32,
    /// The utilisation of all the containers inside it together, if there are any.
    pub nested_utilisation: Option<f64>,
}
