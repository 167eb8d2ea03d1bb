//! Seconds for each state, and for the time outside all states.

use std::ops::{Index, IndexMut};

use smallvec::SmallVec;

use super::intake::StateId;

/// Indexed by a state, or by `None` for the time outside all states.
#[derive(Default)]
pub struct ByState(SmallVec<[f64; 6]>);

impl ByState {
    /// Those that may have any time.
    pub fn iter(&self) -> impl Iterator<Item = (Option<StateId>, f64)> {
        let states = (0..).map(|index: u32| index.checked_sub(1).map(StateId));
        states.zip(self.0.iter().copied())
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.0.clear();
        self.0.extend_from_slice(&other.0);
    }
}

#[inline]
fn slot(state: Option<StateId>) -> usize {
    state.map_or(0, |state| state.0 as usize + 1)
}

impl Index<Option<StateId>> for ByState {
    type Output = f64;

    #[inline]
    fn index(&self, state: Option<StateId>) -> &f64 {
        self.0.get(slot(state)).unwrap_or(&0.0)
    }
}

impl IndexMut<Option<StateId>> for ByState {
    #[inline]
    fn index_mut(&mut self, state: Option<StateId>) -> &mut f64 {
        if self.0.len() <= slot(state) {
            self.0.resize(slot(state) + 1, 0.0);
        }
        &mut self.0[slot(state)]
    }
}
