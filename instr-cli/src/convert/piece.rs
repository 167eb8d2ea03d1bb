//! A whole state, link, instant or stretch of a variable.

use instr_trace::model::{ContainerId, SiteId, TypeId, ValueId};
use serde::{Deserialize, Serialize};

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
        /// How many calls it stands for.
        calls: u64,
        wait: Option<Wait>,
        #[serde(with = "number")]
        site: SiteId,
    },
    Instant {
        #[serde(with = "number")]
        value: ValueId,
    },
    Variable {
        #[serde(with = "number")]
        variable: TypeId,
        value: f64,
        /// Whether it is the first, and the variable was 0 until then.
        starts_from_zero: bool,
    },
    Link {
        #[serde(with = "number")]
        value: ValueId,
        #[serde(with = "number")]
        to: ContainerId,
        #[serde(with = "number")]
        owner: ContainerId,
        number: u64,
        bytes: Option<u64>,
        key: &'a str,
    },
}

/// The dependency of a state.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Wait {
    /// An index into `WaitKind::ALL`.
    pub kind: usize,
    #[serde(with = "number")]
    pub cause: ContainerId,
    pub times: [f64; 2],
}

/// Indexes what a piece has two of.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Edge {
    Start,
    End,
}

/// instr-trace doesn't depend on serde, so its ids are serialised as their numbers.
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
