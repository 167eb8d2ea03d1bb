//! The states that `scope!` takes, and the guards of scopes that have more to end than a state. Any
//! other gives a bare `StateGuard`.

use std::borrow::Cow;
use std::rc::Rc;
use std::sync::Arc;

use super::{Entered, Fields, Holds, NamedStates, ScopeState, StateGuard};
use crate::StateType;
use crate::record::EnteredByScope;

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a state",
    label = "neither text nor a value of a type with `#[derive(StateType)]`",
    note = "to record a value with a state, write `scope!(\"name\", fields(key = value))`"
)]
pub trait ToScopeState {
    /// The state type that it belongs to.
    type Type;

    fn to_scope_state(&self) -> ScopeState<'_>;
}

#[diagnostic::do_not_recommend]
impl<S: StateType> ToScopeState for S {
    type Type = S;

    #[inline]
    fn to_scope_state(&self) -> ScopeState<'_> {
        ScopeState::Registered(self.instr_slot())
    }
}

/// A bound of `AsRef<str>` would clash with state types that have it.
macro_rules! texts {
    ($($text:ty),*) => { $(texts!(@one $text); texts!(@one &$text);)* };
    (@one $text:ty) => {
        #[diagnostic::do_not_recommend]
        impl ToScopeState for $text {
            type Type = NamedStates;

            #[inline]
            fn to_scope_state(&self) -> ScopeState<'_> {
                ScopeState::Named(self)
            }
        }
    };
}

texts!(&str, String, Cow<'_, str>, Box<str>, Rc<str>, Arc<str>);
texts!(@one str);

#[inline]
pub fn scope_state(state: &(impl ToScopeState + ?Sized)) -> ScopeState<'_> {
    state.to_scope_state()
}

#[inline]
pub fn scope_state_on<'a, S: ToScopeState + ?Sized>(
    _: &impl Holds<S::Type>,
    state: &'a S,
) -> ScopeState<'a> {
    state.to_scope_state()
}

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
            self.scope.state.exit_scope(&mut fields);
        }
    }
}
