//! The rows of traffic, wait states, root causes and the critical path.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use instr_trace::model;
use serde::Serialize;

use super::names::{Container, Place, State, state_keys};

/// The most stretches of the critical path that a summary lists.
pub const STRETCHES_KEPT: usize = 10_000;

#[derive(Clone, Debug, Serialize)]
pub struct Traffic {
    pub kind: TrafficKind,
    pub from: Container,
    /// `None` for collectives and files.
    pub to: Option<Container>,
    pub messages: u64,
    /// Of the messages that have a size; `None` if none has.
    pub bytes: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TrafficKind {
    Message,
    Collective,
    OneSided,
    File,
}

/// What a table calls the receiver of some traffic.
pub fn receiver_name(kind: TrafficKind, to: Option<&Container>) -> String {
    match (kind, to) {
        (TrafficKind::File, _) => "(files)".into(),
        (TrafficKind::OneSided, Some(to)) => format!("{to} (one-sided)"),
        (_, Some(to)) => to.to_string(),
        (_, None) => "(collectives)".into(),
    }
}

/// A kind of wait, as the summary names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WaitName(pub model::WaitKind);

impl WaitName {
    /// What the one who is waited for has yet to do.
    pub fn awaited(self) -> &'static str {
        use model::WaitKind::*;
        match self.0 {
            LateSender => "to send",
            LateReceiver => "to receive",
            WaitAtBarrier => "to reach a barrier",
            WaitAtNxn => "to join a collective",
            LateBroadcast => "to broadcast",
            EarlyReduce => "to join a reduction",
            EarlyScan => "to join a scan",
            Thread | Task => "to end the wait",
        }
    }

    /// Its key in JSON, and its name in text.
    fn names(self) -> (&'static str, &'static str) {
        use model::WaitKind::*;
        match self.0 {
            LateSender => ("late_sender", "late sender"),
            LateReceiver => ("late_receiver", "late receiver"),
            WaitAtBarrier => ("wait_at_barrier", "wait at barrier"),
            WaitAtNxn => ("wait_at_nxn", "wait at N-to-N"),
            LateBroadcast => ("late_broadcast", "late broadcast"),
            EarlyReduce => ("early_reduce", "early reduce"),
            EarlyScan => ("early_scan", "early scan"),
            Thread => ("thread", "thread"),
            Task => ("task", "task"),
        }
    }
}

impl fmt::Display for WaitName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.names().1)
    }
}

impl Serialize for WaitName {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.names().0)
    }
}

/// The waiting that one state of one container has caused, by taking longer than elsewhere.
#[derive(Clone, Debug, Serialize)]
pub struct Delay {
    pub container: Container,
    /// `None` is the time outside all states.
    #[serde(flatten, serialize_with = "state_keys")]
    pub state: Option<State>,
    /// Directly, and through chains of waits.
    pub seconds: f64,
    /// The part of that which is waiting for this container itself.
    pub direct_seconds: f64,
    /// Its longest time in the state.
    #[serde(skip)]
    pub place: Place,
    #[serde(skip)]
    pub is_work: bool,
}

/// All waits of one kind that one container owes to one other.
#[derive(Clone, Debug, Serialize)]
pub struct Wait {
    pub kind: WaitName,
    pub container: Container,
    pub cause: Container,
    pub seconds: f64,
    pub calls: u64,
    /// Whether a reader has inferred any of them from another writer's file.
    pub inferred: bool,
    /// The names that the program has given them, if it has declared them.
    #[serde(skip)]
    pub names: BTreeSet<Arc<str>>,
    pub longest: Place,
}

impl Wait {
    /// The names that the program has given them, or else their kind.
    pub fn label(&self) -> String {
        let names = Vec::from_iter(self.names.iter().map(|name| &**name)).join(", ");
        if names.is_empty() { self.kind.to_string() } else { names }
    }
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
    /// `seconds` less the state's mean self time among those that could share it, or 0.
    pub imbalance_seconds: f64,
    /// Whether the state hardly runs: it waits for I/O or a timer.
    #[serde(skip)]
    pub is_blocked: bool,
    #[serde(skip)]
    pub is_work: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct PathContainer {
    pub container: Container,
    pub seconds: f64,
}
