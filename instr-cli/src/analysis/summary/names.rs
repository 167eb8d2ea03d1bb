//! How a summary names containers, states and places.

use std::fmt;
use std::sync::Arc;

use instr_trace::model::ContainerId;
use serde::{Serialize, Serializer};

/// A container. A rank stands for its lanes and threads too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Container {
    pub id: ContainerId,
    /// Its name; where others have that name too, its path.
    pub name: Arc<str>,
}

impl Serialize for Container {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.name)
    }
}

impl fmt::Display for Container {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(formatter)
    }
}

/// A value of a state type.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct State {
    pub name: Arc<str>,
    pub state_type: Arc<str>,
}

/// Serialises a state as the keys `state` and `type`, which are null for time outside all states.
pub fn state_keys<'a, S: Serializer>(
    state: impl Into<Option<&'a State>>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let state = state.into();
    let (name, kind) = (state.map(|it| &*it.name), state.map(|it| &*it.state_type));
    serializer.collect_map([("state", name), ("type", kind)])
}

/// "in `solve`", or "outside all states".
pub fn within(state: Option<&State>) -> String {
    state.map_or("outside all states".to_owned(), |state| format!("in `{}`", state.name))
}

/// A container during a time.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Place {
    pub container: Container,
    pub start: f64,
    pub end: f64,
}
