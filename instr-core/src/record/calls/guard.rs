//! What generated code holds during an annotated call.

use std::mem::ManuallyDrop;

use instr_trace::journal::Kind;

use super::open::OpenCall;
use crate::record::Fields;
use crate::record::containers::When;
use crate::record::session::ReentrantCalls;
use crate::record::thread::{self, FastCall, GuardKey, Thread};
use crate::registry::{Site, Slot};
use crate::session_id::SessionId;

/// Keeps a state open, and ends it when dropped. [`scope!`](crate::scope) gives one.
#[must_use = "the state ends when this is dropped"]
pub struct StateGuard {
    pub(super) call: Call,
    /// Only the guard of a `scope!` has one.
    pub(super) key: Option<GuardKey>,
}

/// Every way to end a call leaves `Idle`. Without drop glue, it is built and read in place: moving
/// it about cost as much as reading the clock.
pub(super) enum Call {
    Idle,
    Fast(ManuallyDrop<FastCall>, FastStage),
    Slow(ManuallyDrop<OpenCall>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FastStage {
    /// Its fields are being worked out.
    Located,
    Begun,
    /// It has begun, and a return that doesn't reach `exit` is a failure.
    FailsOnDrop,
}

/// What an annotated call is.
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum CallClass {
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

impl Outcome {
    #[inline(always)]
    pub(super) fn exit_kind(self) -> Kind {
        match self {
            Self::Done => Kind::Exit,
            Self::Empty => Kind::ExitEmpty,
            Self::Failed => Kind::ExitFailed,
        }
    }
}

/// These are for generated code, and may change in any release.
#[doc(hidden)]
impl StateGuard {
    /// Records nothing.
    #[inline]
    pub const fn idle() -> Self {
        Self { call: Call::Idle, key: None }
    }

    /// Begins a state that has no field and no time of its own.
    #[inline(never)]
    pub fn begin(&mut self, site: &'static Site, slot: &'static Slot) {
        let has_begun = thread::with_as_is(
            #[inline(always)]
            |thread| self.try_begin(thread, site, slot),
        );
        if has_begun != Some(true) {
            self.begin_any(site, slot);
        }
    }

    /// Finds the call's container. If the call is to be recorded, returns its empty fields, which
    /// go to `enter`. `timed` says that they may give a time.
    #[inline]
    pub fn locate(
        &mut self,
        site: &'static Site,
        slot: &Slot,
        class: CallClass,
        timed: bool,
    ) -> Option<Fields> {
        let session = if timed {
            self.locate_slow(site, slot, class)
        } else {
            self.locate_fast(site, slot, class)
        };
        session.map(Fields::new)
    }

    /// Begins the state that `locate` found a container for.
    #[inline]
    pub fn enter(&mut self, class: CallClass, fields: &mut Fields) {
        let entered = match fields.as_short() {
            Some(&[word]) => self.try_enter_with_word(class, word),
            Some(payload) => self.try_enter_with_words(class, payload),
            None => false,
        };
        if !entered {
            self.enter_slow(class, fields);
        }
    }

    /// The empty fields for `exit`, if the call is recorded.
    #[inline]
    pub fn exit_fields(&self) -> Option<Fields> {
        let (session, skipped) = match &self.call {
            Call::Idle => return None,
            Call::Fast(call, _) => (call.owner.session(), false),
            Call::Slow(call) => (call.session, call.is_skipped()),
        };
        let mut fields = Fields::new(session);
        fields.skipped = skipped;
        Some(fields)
    }

    /// Ends the state, with what was learned from the call's result.
    #[inline(never)]
    pub fn exit(&mut self, outcome: Outcome, fields: &Fields) {
        if !fields
            .as_short()
            .is_some_and(|payload| outcome == Outcome::Done && self.try_exit_fast(payload))
        {
            self.exit_slow(Some(outcome), fields.time, fields.payload.bytes());
        }
        self.call = Call::Idle;
    }

    /// Ends the state of a call that has no field to add.
    #[inline]
    pub fn exit_as<T>(&mut self, result: Result<T, Outcome>) {
        if !matches!(self.call, Call::Idle) {
            self.exit_bare(result.err().unwrap_or(Outcome::Done));
        }
        self.call = Call::Idle;
    }

    /// Says whether a return that doesn't reach `exit`, such as that of `?`, is a failure.
    #[inline]
    pub fn fail_on_drop(&mut self, fails: bool) {
        match &mut self.call {
            Call::Idle | Call::Fast(_, FastStage::Located) => {}
            Call::Fast(_, stage) => {
                *stage = if fails { FastStage::FailsOnDrop } else { FastStage::Begun }
            }
            Call::Slow(call) => call.fails_on_drop = fails,
        }
    }
}

/// The fast path, and the fallback from it to the slow path.
impl StateGuard {
    /// If this fails, the call may have been located.
    #[inline(always)]
    pub(super) fn try_begin(&mut self, thread: &mut Thread, site: &Site, slot: &Slot) -> bool {
        self.try_locate(thread, site, slot, CallClass::State).is_some()
            && self.try_enter_on(thread, CallClass::State, &[])
    }

    #[inline(always)]
    fn try_locate(
        &mut self,
        thread: &mut Thread,
        site: &Site,
        slot: &Slot,
        class: CallClass,
    ) -> Option<SessionId> {
        let call = thread.fast_call(site, slot, class)?;
        let session = call.owner.session();
        self.call = Call::Fast(ManuallyDrop::new(call), FastStage::Located);
        Some(session)
    }

    #[inline(always)]
    fn try_enter_on(&mut self, thread: &mut Thread, class: CallClass, payload: &[[u8; 8]]) -> bool {
        let Call::Fast(call, stage @ FastStage::Located) = &mut self.call else { return false };
        thread.try_enter(call, class, payload).then(|| *stage = FastStage::Begun).is_some()
    }

    #[inline(never)]
    fn locate_fast(&mut self, site: &Site, slot: &Slot, class: CallClass) -> Option<SessionId> {
        let found = thread::with_as_is(
            #[inline(always)]
            |thread| self.try_locate(thread, site, slot, class),
        );
        found.flatten().or_else(|| self.locate_slow(site, slot, class))
    }

    #[inline(never)]
    fn try_enter_with_word(&mut self, class: CallClass, word: [u8; 8]) -> bool {
        self.try_enter_fast(class, [word])
    }

    #[inline(never)]
    fn try_enter_with_words(&mut self, class: CallClass, payload: &[[u8; 8]]) -> bool {
        self.try_enter_fast(class, payload)
    }

    #[inline(always)]
    fn try_enter_fast(&mut self, class: CallClass, payload: impl AsRef<[[u8; 8]]>) -> bool {
        let entered = thread::with_as_is(
            #[inline(always)]
            |thread| {
                !std::thread::panicking() && self.try_enter_on(thread, class, payload.as_ref())
            },
        );
        entered == Some(true)
    }

    #[inline(always)]
    fn try_exit_fast(&mut self, payload: &[[u8; 8]]) -> bool {
        let Call::Fast(call, FastStage::Begun | FastStage::FailsOnDrop) = &mut self.call else {
            return false;
        };
        let exited = thread::with_as_is(
            #[inline(always)]
            |thread| thread.try_exit(call, payload),
        );
        exited == Some(true)
    }

    #[inline(never)]
    fn exit_bare(&mut self, outcome: Outcome) {
        if outcome != Outcome::Done || !self.try_exit_fast(&[]) {
            self.exit_slow(Some(outcome), None, &[]);
        }
    }

    #[inline(never)]
    fn dropped(&mut self) {
        if self.key.is_some()
            && let Some(number) = self.give_up_key()
        {
            return self.exit_numbered(number);
        }
        let has_returned =
            matches!(self.call, Call::Fast(_, FastStage::Begun)) && !std::thread::panicking();
        if !(has_returned && self.try_exit_fast(&[])) {
            self.exit_slow(None, None, &[]);
        }
    }

    #[inline(never)]
    fn begin_any(&mut self, site: &Site, slot: &Slot) {
        thread::with(|thread| {
            if let Call::Idle = self.call {
                OpenCall::locate(thread, site, slot, CallClass::State, |call| {
                    self.call = Call::Slow(call)
                });
            }
            if let Some(call) = self.as_any() {
                call.begin_state(thread);
            }
        })
        .unwrap_or_else(|| ReentrantCalls::count(site.id()));
    }

    #[inline(never)]
    fn locate_slow(&mut self, site: &Site, slot: &Slot, class: CallClass) -> Option<SessionId> {
        thread::with(|thread| {
            OpenCall::locate(thread, site, slot, class, |call| self.call = Call::Slow(call));
        })
        .unwrap_or_else(|| ReentrantCalls::count(site.id()));
        self.as_any().map(|call| call.session)
    }

    #[inline(never)]
    fn enter_slow(&mut self, class: CallClass, fields: &mut Fields) {
        if let Some(call) = self.as_any() {
            call.enter(class, fields);
        }
    }

    #[inline(never)]
    fn exit_slow(&mut self, outcome: Option<Outcome>, time: Option<f64>, payload: &[u8]) {
        if let Some(call) = self.as_any() {
            call.when = time.map_or(call.when, When::At);
            call.exit(outcome, payload);
        }
    }

    #[inline(always)]
    fn as_any(&mut self) -> Option<&mut OpenCall> {
        if let Call::Fast(ref mut call, stage) = self.call {
            let mut call = OpenCall::of_fast(call, stage != FastStage::Located);
            call.fails_on_drop = stage == FastStage::FailsOnDrop;
            self.call = Call::Slow(call);
        }
        if let Call::Slow(call) = &mut self.call { Some(call) } else { None }
    }
}

impl Drop for StateGuard {
    #[inline]
    fn drop(&mut self) {
        if !matches!(self.call, Call::Idle) {
            self.dropped();
        }
    }
}

impl std::fmt::Debug for StateGuard {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("StateGuard")
            .field("recording", &!matches!(self.call, Call::Idle))
            .finish()
    }
}
