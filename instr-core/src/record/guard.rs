//! What generated code holds during an annotated call.

use std::mem::ManuallyDrop;

use super::Fields;
use super::call::OpenCall;
use super::node::When;
use super::thread;
use crate::registry::{Site, Slot};

/// Keeps a state open, and ends it when dropped. [`scope!`](crate::scope) gives one.
#[must_use = "the state ends when this is dropped"]
pub struct StateGuard {
    /// Every way to end a call empties it. Without drop glue, it is built and read in place: moving
    /// it about cost as much as reading the clock.
    call: Option<ManuallyDrop<OpenCall>>,
}

/// What an annotated call is.
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Role {
    State,
    Operation,
    Collective,
}

/// How an annotated call ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    /// It returned.
    Done,
    /// It returned `None`.
    Empty,
    /// It returned `Err`, or never got to return.
    Failed,
}

/// These are for generated code, and may change in any release.
#[doc(hidden)]
impl StateGuard {
    /// Records nothing.
    pub const IDLE: Self = Self { call: None };

    /// Begins a state that has no field and no time of its own.
    #[inline(never)]
    pub fn begin(&mut self, site: &'static Site, slot: &'static Slot) {
        thread::with(
            #[inline(always)]
            |thread| {
                OpenCall::locate(&mut self.call, thread, site, slot, Role::State, false);
                self.call.as_mut().map(|call| call.begin_state(thread))
            },
        );
    }

    /// Finds the call's container. If the call is to be recorded, returns its empty fields, which
    /// go to `enter`. `timed` says that they may give a time.
    #[inline(always)]
    pub fn locate(
        &mut self,
        site: &'static Site,
        slot: &'static Slot,
        role: Role,
        timed: bool,
    ) -> Option<Fields> {
        self.find_container(site, slot, role, timed);
        self.call.as_ref().map(|call| Fields::new(call.session))
    }

    #[inline(never)]
    fn find_container(&mut self, site: &Site, slot: &Slot, role: Role, timed: bool) {
        thread::with(
            #[inline(always)]
            |thread| OpenCall::locate(&mut self.call, thread, site, slot, role, timed),
        );
    }

    /// Begins the state that `locate` found a container for.
    #[inline(always)]
    pub fn enter(&mut self, role: Role, fields: &mut Fields) {
        if let Some(call) = &mut self.call {
            call.enter(role, fields);
        }
    }

    /// The empty fields for `exit`, if the call is recorded.
    #[inline(always)]
    pub fn exit_fields(&self) -> Option<Fields> {
        let call = self.call.as_ref()?;
        let mut fields = Fields::new(call.session);
        fields.skipped = call.is_skipped();
        Some(fields)
    }

    /// Ends the state, with what was learned from the call's result.
    #[inline]
    pub fn exit(&mut self, outcome: Outcome, fields: &Fields) {
        if let Some(call) = &mut self.call {
            call.when = fields.time.map_or(call.when, When::At);
            call.exit(Some(outcome), fields.payload.bytes());
        }
        self.call = None;
    }

    /// Ends the state of a call that has no field to add.
    #[inline]
    pub fn exit_as<T>(&mut self, result: Result<T, Outcome>) {
        if let Some(call) = &mut self.call {
            call.exit_bare(Some(result.err().unwrap_or(Outcome::Done)));
        }
        self.call = None;
    }

    /// Says whether a return that doesn't reach `exit`, such as that of `?`, is a failure.
    #[inline]
    pub fn fail_on_drop(&mut self, fails: bool) {
        if let Some(call) = &mut self.call {
            call.fails_on_drop = fails;
        }
    }
}

impl Drop for StateGuard {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(call) = &mut self.call {
            call.dropped();
        }
    }
}

impl std::fmt::Debug for StateGuard {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("StateGuard").field("recording", &self.call.is_some()).finish()
    }
}
