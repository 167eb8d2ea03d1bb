//! The rows of what holds threads up.

use serde::Serialize;

use super::names::{Container, Place, State, state_keys};

/// The waits of threads in one state, while those that they wait for are in another.
#[derive(Clone, Debug, Serialize)]
pub struct Contention {
    pub kind: ContentionKind,
    /// Where the threads wait. `None` is outside all states.
    #[serde(flatten, serialize_with = "state_keys")]
    pub state: Option<State>,
    /// The name of the state that holds them up.
    #[serde(serialize_with = "state_name")]
    pub held_by: Option<State>,
    /// The one that is waited for most.
    pub cause: Container,
    /// Those that wait, the longest first.
    pub containers: Vec<Container>,
    pub seconds: f64,
    pub waits: u64,
    pub longest: Place,
    /// Whether the waiter is a thread that no other has started, which mostly hands work out.
    #[serde(skip)]
    pub is_main: bool,
    /// Whether several threads are in `held_by` at once.
    #[serde(skip)]
    pub is_parallel: bool,
}

/// How threads wait for each other. It follows from what they do, and never from a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ContentionKind {
    /// They take turns.
    Lock,
    /// They do the same work at once, and wait for the slowest, as at a barrier.
    Imbalance,
    /// One does other work, and then releases all at once, as the writer of an `RwLock` does.
    Exclusive,
    /// Several have no work until another thread gives them some.
    Idle,
    /// One waits for another to finish.
    Join,
    /// Any other wait, as at a channel that is full or empty.
    Handoff,
}

impl ContentionKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Lock => "lock",
            Self::Imbalance => "imbalance",
            Self::Exclusive => "exclusive",
            Self::Idle => "idle",
            Self::Join => "join",
            Self::Handoff => "handoff",
        }
    }
}

fn state_name<S: serde::Serializer>(state: &Option<State>, out: S) -> Result<S::Ok, S::Error> {
    state.as_ref().map(|state| &*state.name).serialize(out)
}
