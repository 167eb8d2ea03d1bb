//! A whole state, link, instant or stretch of a variable.

use instr_trace::model::{ContainerId, TypeId, ValueId};
use serde::{Deserialize, Serialize};

use crate::input::LinkId;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Piece<'a> {
    /// For a link, where it starts.
    #[serde(with = "number")]
    pub container: ContainerId,
    pub times: [f64; 2],
    pub shape: Shape<'a>,
    /// The packed extra data of its start and of its end.
    #[serde(borrow)]
    pub extras: [&'a [u8]; 2],
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Shape<'a> {
    State {
        #[serde(with = "number")]
        value: ValueId,
        depth: u32,
    },
    Instant {
        #[serde(with = "number")]
        value: ValueId,
    },
    Variable {
        #[serde(with = "number")]
        variable: TypeId,
        value: f64,
    },
    Link {
        #[serde(with = "number")]
        value: ValueId,
        #[serde(with = "number")]
        to: ContainerId,
        #[serde(with = "number")]
        owner: ContainerId,
        id: LinkId,
        key: &'a str,
    },
}

/// Indexes what a piece has two of.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Edge {
    Start,
    End,
}

/// instr-core doesn't depend on serde, so its ids are serialised as their numbers.
mod number {
    use instr_trace::model::Id;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(id: &impl Id, serializer: S) -> Result<S::Ok, S::Error> {
        id.index().serialize(serializer)
    }

    pub fn deserialize<'a, D: Deserializer<'a>, I: Id>(deserializer: D) -> Result<I, D::Error> {
        usize::deserialize(deserializer).map(I::from_index)
    }
}
