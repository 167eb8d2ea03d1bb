//! What states are called in a table.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::analysis::State;

/// How many types have a state of each name.
pub struct Labels(FxHashMap<Arc<str>, u32>);

impl Labels {
    pub fn of<'a>(states: impl Iterator<Item = &'a State>) -> Self {
        let mut types = FxHashMap::default();
        states.for_each(|state| *types.entry(state.name.clone()).or_default() += 1);
        Self(types)
    }

    /// Its name, and its type where that is needed to tell it from another.
    pub fn get(&self, state: Option<&State>) -> String {
        match state {
            None => "(no state)".to_owned(),
            Some(State { name, state_type }) if self.0.get(name) > Some(&1) => {
                format!("{name} ({state_type})")
            }
            Some(state) => state.name.to_string(),
        }
    }
}
