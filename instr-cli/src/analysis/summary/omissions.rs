//! What a trace lacks, and where a run that didn't end was stuck.

use instr_trace::model::{self, Mismatch, Need, OmissionKind};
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
}

impl Stuck {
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
