//! Measures for how long several threads are at work in one state at once.

use instr_trace::model::IdVec;

use crate::analysis::intake::StateId;

#[derive(Clone, Copy, Default)]
struct Overlap {
    threads: u32,
    changed: f64,
    alone: f64,
    together: f64,
}

#[derive(Default)]
pub struct Overlaps(IdVec<StateId, Overlap>);

impl Overlaps {
    /// Notes that a thread goes from one state to another. `None` is none, or a wait.
    #[inline]
    pub fn change(&mut self, time: f64, from: Option<StateId>, to: Option<StateId>) {
        for (state, step) in [(from, -1), (to, 1)] {
            let Some(overlap) = state.map(|state| self.0.grow_to(state)) else { continue };
            let seconds = time - std::mem::replace(&mut overlap.changed, time);
            match overlap.threads {
                0 => {}
                1 => overlap.alone += seconds,
                _ => overlap.together += seconds,
            }
            overlap.threads = overlap.threads.saturating_add_signed(step);
        }
    }

    /// Whether threads are in the state one at a time, apart from the moments of a handover.
    pub fn is_exclusive(&self, state: StateId) -> bool {
        self.0.get(state).is_some_and(|overlap| overlap.together < 0.05 * overlap.alone)
    }
}
