//! An annotated call, from its entry to its exit.

use std::sync::Arc;

use super::Fields;
use super::node::{Node, When};
use super::session::SessionId;
use super::thread::{self, Enclosing, Thread};
use crate::built_in::Captured;
use crate::journal::{Context, Flag, Head, Key, Kind, Nesting};
use crate::options::Compute;
use crate::registry::{Described, Site, Slot};

/// Keeps a state open, and ends it when dropped.
#[must_use = "the state ends when this is dropped"]
pub struct StateGuard {
    pub(super) call: Option<OpenCall>,
}

pub(super) struct OpenCall {
    pub session: SessionId,
    context: Context,
    head: Head,
    /// Only where a record needs more than the CPU's counter. Counting references is not free.
    node: Option<Arc<Node>>,
    when: When,
    stage: Stage,
}

#[derive(Clone, Copy)]
enum Stage {
    /// The container is known, and the fields are being worked out.
    Located,
    State,
    /// An operation whose `when` was false at entry.
    Skipped,
    Operation {
        /// What to restore at the exit.
        outer: Option<Enclosing>,
        /// A call made during unwinding has not failed on that account.
        was_unwinding: bool,
    },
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
                if let Some(mut call) = OpenCall::locate(thread, site, slot, Role::State, false) {
                    call.stage = Stage::State;
                    call.write(thread, Kind::Enter, &[]);
                    self.call = Some(call);
                }
            },
        );
    }

    /// Finds the call's container. If the call is to be recorded, returns its empty fields, which
    /// go to `enter`. `timed` says that they may give a time.
    #[inline]
    pub fn locate(
        &mut self,
        site: &'static Site,
        slot: &'static Slot,
        role: Role,
        timed: bool,
    ) -> Option<Fields> {
        self.call = thread::with(|thread| OpenCall::locate(thread, site, slot, role, timed))?;
        self.call.as_ref().map(|call| Fields::new(call.session))
    }

    /// Begins the state that `locate` found a container for.
    #[inline]
    pub fn enter(&mut self, role: Role, fields: &mut Fields) {
        if let Some(call) = &mut self.call {
            call.enter(role, fields);
        }
    }

    /// The empty fields for `exit`, if the call is recorded.
    #[inline]
    pub fn exit_fields(&self) -> Option<Fields> {
        let call = self.call.as_ref()?;
        let mut fields = Fields::new(call.session);
        fields.skipped = matches!(call.stage, Stage::Skipped);
        Some(fields)
    }

    /// Ends the state, with what was learned from the call's result.
    #[inline]
    pub fn exit(&mut self, outcome: Outcome, fields: &Fields) {
        if let Some(mut call) = self.call.take() {
            call.when = fields.time.map_or(call.when, When::At);
            call.exit(outcome, fields.payload.bytes());
        }
    }

    /// Ends the state of a call that has no field to add.
    #[inline]
    pub fn exit_as<T>(&mut self, result: Result<T, Outcome>) {
        if let Some(mut call) = self.call.take() {
            call.exit(result.err().unwrap_or(Outcome::Done), &[]);
        }
    }

    /// Says whether a return that doesn't reach `exit`, such as that of `?`, is a failure.
    #[inline]
    pub fn fail_on_drop(&mut self, fails: bool) {
        if let (true, Some(call)) = (fails, &mut self.call) {
            call.head = call.head.with_kind(Kind::ExitFailed);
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

impl OpenCall {
    #[inline(always)]
    fn locate(
        thread: &mut Thread,
        site: &Site,
        slot: &Slot,
        role: Role,
        timed: bool,
    ) -> Option<Self> {
        let mut head = Head::new(Kind::Exit, site.id(), slot.value().0);
        let (node, when) = match thread.entered.last() {
            Some(handle) if slot.fits(handle.node.kind) => (&handle.node, handle.when),
            _ => {
                thread.enter_own_row();
                Self::locate_further_out(thread, site, slot)?
            }
        };
        let session = &*node.session;
        let (id, container) = (session.id, node.id);
        let mut is_plain = session.is_plain() && when == When::Now && !timed;
        if !session.is_plain() {
            let hidden = session.hides(Some(site.id()), slot.value());
            if !session.is_recording() || hidden && role == Role::State {
                return None;
            }
            head = head.with(Flag::Hidden, hidden);
        }
        if role != Role::State {
            let enclosing = thread.task.operation.filter(|outer| outer.rank == (id, container));
            if enclosing.is_some() && !session.internals {
                return None;
            }
            head = head.with_nesting(enclosing.map_or(Nesting::Outermost, |outer| outer.nesting));
            is_plain &= session.compute != Compute::CpuTime;
        }
        let node = (!is_plain).then(|| Arc::clone(node));
        let context = thread.context(container);
        Some(Self { session: id, context, head, node, when, stage: Stage::Located })
    }

    #[inline(never)]
    fn locate_further_out<'a>(
        thread: &'a Thread,
        site: &Site,
        slot: &Slot,
    ) -> Option<(&'a Arc<Node>, When)> {
        let found =
            thread.nearest(|node| slot.fits(node.kind) || node.kind == Captured::info().id());
        if found.is_none() {
            thread.count_stray(site.id());
        }
        found
    }

    #[inline(never)]
    fn enter(&mut self, role: Role, fields: &mut Fields) {
        self.when = fields.time.map_or(self.when, When::At);
        thread::with(|thread| {
            self.stage = if fields.skipped { Stage::Skipped } else { Stage::State };
            if role != Role::State && !fields.skipped && !fields.lacks_peer {
                let outer = thread.task.operation;
                self.stage = Stage::Operation { outer, was_unwinding: thread.task.is_unwinding() };
                if self.head.nesting() == Nesting::Outermost {
                    let nesting = match role {
                        Role::Collective => Nesting::InsideCollective,
                        _ => Nesting::InsideOther,
                    };
                    let rank = (self.session, self.context.container);
                    thread.task.operation = Some(Enclosing { rank, nesting });
                }
                if self.measures_cpu_time() {
                    fields.payload.put_unsigned(Key::CpuTime, thread.take_cpu_time());
                }
            }
            self.write(thread, Kind::Enter, fields.payload.bytes());
        });
        if fields.time.is_some() {
            // An exit that a panic takes can't evaluate the time again.
            self.when = When::Latest;
        }
    }

    fn measures_cpu_time(&self) -> bool {
        self.node.as_ref().is_some_and(|node| node.session.compute == Compute::CpuTime)
            && self.head.nesting() == Nesting::Outermost
    }

    #[inline(never)]
    fn dropped(&mut self) {
        match self.stage {
            Stage::State => {
                _ = thread::with(
                    #[inline(always)]
                    |thread| self.write(thread, Kind::Exit, &[]),
                )
            }
            Stage::Operation { was_unwinding, .. } => {
                let unwinds = thread::with(|thread| thread.task.is_unwinding()) == Some(true);
                let failed = self.head.is(Kind::ExitFailed) || unwinds && !was_unwinding;
                self.exit(if failed { Outcome::Failed } else { Outcome::Done }, &[]);
            }
            Stage::Skipped | Stage::Located => self.exit(Outcome::Done, &[]),
        }
    }

    #[inline(never)]
    fn exit(&mut self, outcome: Outcome, payload: &[u8]) {
        let kind = match (self.stage, outcome) {
            (Stage::Located, _) => return,
            (_, Outcome::Done) => Kind::Exit,
            (_, Outcome::Empty) => Kind::ExitEmpty,
            (_, Outcome::Failed) => Kind::ExitFailed,
        };
        thread::with(|thread| {
            self.write(thread, kind, payload);
            if let Stage::Operation { outer, .. } = self.stage {
                // A task that is cancelled may be dropped by another, whose nesting must stay.
                if thread.task.strand == self.context.strand {
                    thread.task.operation = outer;
                }
                if self.measures_cpu_time() {
                    thread.take_cpu_time();
                }
            }
        });
    }

    #[inline(always)]
    fn write(&self, thread: &mut Thread, kind: Kind, payload: &[u8]) {
        let head = self.head.with_kind(kind);
        match &self.node {
            None => thread.write_now(self.session, self.context, head, payload),
            Some(node) => thread.write(node, self.context, head, self.when, payload),
        }
    }
}
