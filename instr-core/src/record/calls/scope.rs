//! What the guard of a `scope!` adds to that of a call: it may be dropped at any time, and its state
//! may be named at run time.

use instr_trace::journal::Key;
use instr_trace::model::{Color, ValueId};

use super::guard::Call;
use crate::built_in::NamedStates;
use crate::record::thread::{self, GuardKey};
use crate::record::{CallClass, Fields, Outcome, StateGuard, current};
use crate::registry::{Site, Slot, id_of};

/// The state of a scope.
#[derive(Clone, Copy)]
pub enum ScopeState<'a> {
    /// A string literal, or a value of a derived type.
    Registered(&'static Slot),
    /// Any other text.
    Named(&'a str),
}

/// These are for generated code, and may change in any release.
#[doc(hidden)]
impl StateGuard {
    /// Like `begin`.
    #[inline]
    pub fn begin_scope(&mut self, site: &'static Site, state: ScopeState<'_>) {
        if !matches!(state, ScopeState::Registered(slot) if self.try_begin_first(site, slot)) {
            self.begin_any_scope(site, state);
        }
    }

    /// Like `locate`.
    #[inline]
    pub fn locate_scope(
        &mut self,
        site: &'static Site,
        state: ScopeState<'_>,
        timed: bool,
    ) -> Option<Fields> {
        match state {
            ScopeState::Registered(slot) => self.locate(site, slot, CallClass::State, timed),
            ScopeState::Named(name) => {
                let slot = Slot::on_any_container(declare(site, name)?);
                self.locate(site, &slot, CallClass::State, timed)
            }
        }
    }

    /// Like `enter`.
    pub fn enter_scope(&mut self, site: &'static Site, fields: &mut Fields) {
        self.key = thread::with_as_is(|thread| thread.task.guards.open(site.id()));
        if let Some(GuardKey::Numbered(number)) = self.key {
            fields.payload.put_unsigned(Key::StateKey, number.into());
        }
        self.enter(CallClass::State, fields);
    }

    /// Like `exit`.
    pub fn exit_scope(&mut self, fields: &mut Fields) {
        if let Some(number) = self.give_up_key() {
            fields.payload.put_unsigned(Key::StateKey, number.into());
        }
        self.exit(Outcome::Done, fields);
    }
}

impl StateGuard {
    #[inline(never)]
    fn try_begin_first(&mut self, site: &Site, slot: &Slot) -> bool {
        let key = thread::with_as_is(
            #[inline(always)]
            |thread| {
                (!thread.task.guards.has(site.id()) && self.try_begin(thread, site, slot))
                    .then(|| thread.task.guards.open(site.id()))
            },
        );
        self.key = key.flatten();
        self.key.is_some()
    }

    #[inline(never)]
    fn begin_any_scope(&mut self, site: &'static Site, state: ScopeState<'_>) {
        let located = self.exit_fields().or_else(|| self.locate_scope(site, state, false));
        if let Some(mut fields) = located {
            self.enter_scope(site, &mut fields);
        }
    }

    /// Returns the number that the guard's exit must have, if any.
    #[inline(never)]
    pub(super) fn give_up_key(&mut self) -> Option<u32> {
        let site = match self.key.take()? {
            GuardKey::Numbered(number) => return Some(number),
            GuardKey::First(site) => site,
        };
        let maker = match &self.call {
            Call::Idle => return None,
            Call::Fast(call, _) => call.owner.context().task_id,
            Call::Slow(call) => call.task_id(),
        };
        thread::with_as_is(|thread| {
            if thread.task.lineage.is(maker) {
                thread.task.guards.close(site);
            }
        });
        None
    }

    #[cold]
    pub(super) fn exit_numbered(&mut self, number: u32) {
        if let Some(mut fields) = self.exit_fields() {
            fields.payload.put_unsigned(Key::StateKey, number.into());
            self.exit(Outcome::Done, &fields);
        }
    }
}

/// The value of that name in the current container's tracer, or `None` if it isn't to be recorded.
fn declare(site: &Site, name: &str) -> Option<ValueId> {
    let Some(container) = current().into_handle() else {
        thread::with(|thread| thread.count_stray(site.id()));
        return None;
    };
    let declare =
        || container.declare_value(id_of::<NamedStates>(), name, || Color::for_name(name));
    container.session().shows_name(name, site.function).then(declare)?
}
