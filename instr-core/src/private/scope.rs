//! The guards of scopes that have more to end than a state. Any other gives a bare `StateGuard`.

use super::{Entered, Fields, Outcome, StateGuard};
use crate::record::EnteredByScope;

/// A state, and the container that its scope names.
#[must_use = "the state ends when this is dropped; bind it, as in `let _guard = scope!(…)`"]
pub struct ScopeGuard {
    // The state ends before its container is left.
    state: StateGuard,
    _container: EnteredByScope,
}

impl ScopeGuard {
    #[inline]
    pub fn new(state: StateGuard, container: Entered) -> Self {
        Self { state, _container: container.into() }
    }

    #[inline]
    pub fn ending_with<F: FnMut(&mut Fields)>(self, end_time: F) -> TimedScopeGuard<F> {
        TimedScopeGuard { scope: self, end_time }
    }
}

/// The guard of a scope that has a `time` or an `end_time` to read at its end.
#[must_use = "the state ends when this is dropped; bind it, as in `let _guard = scope!(…)`"]
pub struct TimedScopeGuard<F: FnMut(&mut Fields)> {
    scope: ScopeGuard,
    end_time: F,
}

impl<F: FnMut(&mut Fields)> Drop for TimedScopeGuard<F> {
    fn drop(&mut self) {
        // If the user's expression panicked too, the program would abort.
        let fields = self.scope.state.exit_fields().filter(|_| !std::thread::panicking());
        if let Some(mut fields) = fields {
            (self.end_time)(&mut fields);
            self.scope.state.exit(Outcome::Done, &fields);
        }
    }
}
