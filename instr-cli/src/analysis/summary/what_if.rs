//! The rows that come from replays of the run.

use serde::Serialize;

use super::names::{State, state_keys};

/// The metrics of the POP methodology, each from 0 to 1.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Efficiency {
    /// The product of `load_balance` and `communication`.
    pub parallel: f64,
    /// The mean of the ranks' computing, over the greatest.
    pub load_balance: f64,
    /// The product of `serialisation` and `transfer`.
    pub communication: f64,
    /// The greatest computing, over `ideal_seconds`.
    pub serialisation: f64,
    /// `ideal_seconds` over the run's time.
    pub transfer: f64,
    /// The run's time if communication took none.
    pub ideal_seconds: f64,
}

/// What the run would gain if one state were faster.
#[derive(Clone, Debug, Serialize)]
pub struct Speedup {
    #[serde(flatten, serialize_with = "state_keys")]
    pub state: State,
    pub factor: f64,
    pub saved_seconds: f64,
}

/// How much latency each link could gain, as `predict --latency +TIME` adds it.
#[derive(Clone, Debug, Serialize)]
pub struct LatencyTolerance {
    pub one_percent_seconds: f64,
    pub five_percent_seconds: f64,
    /// The replays that found them, by their latency.
    pub curve: Vec<LatencyPoint>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct LatencyPoint {
    pub added_seconds: f64,
    pub seconds: f64,
}
