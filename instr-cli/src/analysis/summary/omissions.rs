//! What a trace lacks, and where a run that didn't end was stuck.

use std::fmt;

use instr_trace::model::{self, Behavior, Mismatch, Need, OmissionKind, Operation};
use serde::{Serialize, Serializer};

use super::names::Container;

#[derive(Clone, Debug, Serialize)]
pub struct Omission {
    #[serde(serialize_with = "name_of_kind")]
    pub kind: OmissionKind,
    pub sentence: String,
}

fn name_of_kind<S: Serializer>(kind: &OmissionKind, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(kind.name())
}

impl From<&model::Omission> for Omission {
    fn from(omission: &model::Omission) -> Self {
        Self { kind: omission.kind, sentence: omission.sentence.clone() }
    }
}

/// A call that had not returned when the trace ended.
#[derive(Clone, Debug, Serialize)]
pub struct Stuck {
    pub container: Container,
    pub state: String,
    pub since: f64,
    pub seconds: f64,
    pub waits_for: Vec<Container>,
    /// These three are those of the first thing that it waits for.
    pub peer: Option<Container>,
    pub tag: Option<i64>,
    pub communicator: Option<u32>,
    #[serde(skip)]
    pub awaited: Vec<Awaited>,
    /// Only `instr status` knows it.
    #[serde(skip)]
    pub source: Option<SourceLine>,
}

/// A place in the program. Without debug information it has only a function.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct SourceLine {
    pub function: String,
    pub file: Option<String>,
    pub line: Option<u32>,
}

impl fmt::Display for SourceLine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.file.as_ref().zip(self.line) {
            Some((file, line)) => write!(formatter, "{file}:{line}"),
            None => self.function.fmt(formatter),
        }
    }
}

impl Stuck {
    /// Whether it is the wait of a blocked thread, and no operation.
    pub fn is_of_thread(&self) -> bool {
        self.awaited.iter().all(|it| it.need.is_of_thread())
    }

    /// Whether it is a loop of polls, which the program may leave at any time.
    pub fn is_poll(&self) -> bool {
        Operation::find(&self.state).is_some_and(Operation::is_poll)
    }

    /// Whether it returns as soon as any of the things that it waits for happens.
    pub fn needs_only_one(&self) -> bool {
        let completes =
            |it: &Operation| matches!(it.behavior, Behavior::Wait(_) | Behavior::Test(_));
        Operation::find(&self.state).is_some_and(|it| completes(it) && !it.name.ends_with("all"))
    }

    /// Whether a message from any rank would do.
    pub fn awaits_any_source(&self) -> bool {
        self.awaited.iter().any(|it| it.need == Need::Send && it.peer.is_none())
    }
}

/// One thing that a stuck call waits for.
#[derive(Clone, Debug)]
pub struct Awaited {
    pub need: Need,
    pub peer: Option<Container>,
    pub tag: Option<i64>,
    pub communicator: Option<u32>,
    pub mismatch: Option<Mismatch>,
}

/// "the world communicator", or "communicator 2".
pub fn communicator_name(number: u32) -> String {
    if number == 0 { "the world communicator".into() } else { format!("communicator {number}") }
}
