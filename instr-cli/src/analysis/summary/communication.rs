//! The rows of traffic, wait states and the critical path.

use std::fmt;

use serde::Serialize;

use super::names::{Container, Place, State, state_keys};

/// The most stretches of the critical path that a summary lists.
pub const STRETCHES_KEPT: usize = 10_000;

#[derive(Clone, Debug, Serialize)]
pub struct Traffic {
    pub from: Container,
    pub to: Container,
    pub messages: u64,
    /// Of the messages that have a size; `None` if none has.
    pub bytes: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum WaitKind {
    LateSender,
    LateReceiver,
    WaitAtBarrier,
    WaitAtNxn,
    LateBroadcast,
    EarlyReduce,
    EarlyScan,
}

impl WaitKind {
    /// What the one who is waited for has yet to do.
    pub fn awaited(self) -> &'static str {
        match self {
            Self::LateSender => "to send",
            Self::LateReceiver => "to receive",
            Self::WaitAtBarrier => "to reach a barrier",
            Self::WaitAtNxn => "to join a collective",
            Self::LateBroadcast => "to broadcast",
            Self::EarlyReduce => "to join a reduction",
            Self::EarlyScan => "to join a scan",
        }
    }
}

impl fmt::Display for WaitKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::LateSender => "late sender",
            Self::LateReceiver => "late receiver",
            Self::WaitAtBarrier => "wait at barrier",
            Self::WaitAtNxn => "wait at N-to-N",
            Self::LateBroadcast => "late broadcast",
            Self::EarlyReduce => "early reduce",
            Self::EarlyScan => "early scan",
        })
    }
}

/// All waits of one kind that one container owes to one other.
#[derive(Clone, Debug, Serialize)]
pub struct Wait {
    pub kind: WaitKind,
    pub container: Container,
    pub cause: Container,
    pub seconds: f64,
    pub calls: u64,
    pub longest: Place,
}

#[derive(Clone, Debug, Serialize)]
pub struct CriticalPath {
    pub start: f64,
    pub end: f64,
    pub seconds: f64,
    /// The most time first.
    pub states: Vec<PathState>,
    /// The most time first.
    pub containers: Vec<PathContainer>,
    pub stretch_count: u64,
    /// In time order. Of more than [`STRETCHES_KEPT`], the longest.
    pub stretches: Vec<Place>,
}

#[derive(Clone, Debug, Serialize)]
pub struct PathState {
    /// `None` is the time outside all states.
    #[serde(flatten, serialize_with = "state_keys")]
    pub state: Option<State>,
    pub seconds: f64,
    /// `seconds` less the state's mean self time per rank, or 0.
    pub imbalance_seconds: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct PathContainer {
    pub container: Container,
    pub seconds: f64,
}
