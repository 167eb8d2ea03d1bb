//! The fast path of recording. It applies to a call that uses the CPU's counter or a simulated
//! clock, has no filter or pause, is in the container that the thread entered last, and has few fields.
//!
//! Reading the counter waits for all earlier loads. So the thread caches what such a call needs,
//! and any other use of the thread's state clears that cache.

use std::sync::Arc;

use instr_trace::journal::{Context, Nesting, ShortHead};
use instr_trace::model::{ContainerId, TaskId, TypeId};
use instr_trace::os;
use instr_trace::os::counter::TickSource;
use instr_trace::sync::holds_lock;

use super::{Enclosing, Thread};
use crate::record::CallClass;
use crate::record::containers::{Node, When};
use crate::record::session::Clock;
use crate::registry::{Site, Slot};
use crate::session_id::SessionId;

/// A tracer and a context, packed so that two comparisons tell them from others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Owner(u64, u64);

impl Owner {
    fn new(session: SessionId, context: Context) -> Self {
        let pair = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
        Self(pair(session.0, context.container.0), pair(context.task_id.0, context.parent.0))
    }

    #[inline(always)]
    pub fn session(self) -> SessionId {
        SessionId(self.0 as u32)
    }

    #[inline(always)]
    pub fn context(self) -> Context {
        let (container, task_id) = (ContainerId((self.0 >> 32) as u32), TaskId(self.1 as u32));
        Context { container, task_id, parent: TaskId((self.1 >> 32) as u32) }
    }
}

/// The cached owner of the window's next record.
pub(super) struct Ready {
    /// Its session is `NONE` if nothing is ready.
    owner: Owner,
    container_type: TypeId,
    /// Whether nothing is measured around operations.
    takes_operations: bool,
    is_simulated: bool,
    /// From these ticks on, a record takes the slow path, which measures the thread's running time.
    deadline: u64,
}

impl Ready {
    pub const NOT: Self = Self {
        owner: Owner(0, 0),
        container_type: TypeId::ROOT,
        takes_operations: false,
        is_simulated: false,
        deadline: 0,
    };

    #[inline(always)]
    pub fn clear(&mut self) {
        self.owner.0 = 0;
    }
}

/// A call that takes the fast path.
pub(crate) struct FastCall {
    /// The head of its entry record.
    pub head: ShortHead,
    pub owner: Owner,
    /// Under a simulated clock, the container, which orders its records.
    pub node: Option<Arc<Node>>,
}

impl Thread {
    /// The call that would begin now, if it can take the fast path.
    #[inline(always)]
    pub fn fast_call(&mut self, site: &Site, slot: &Slot, class: CallClass) -> Option<FastCall> {
        if self.ready.owner.0 == 0 {
            self.lease.as_ref().filter(|lease| lease.session.is_plain())?;
            self.get_ready()?;
        }
        let is_operation = class != CallClass::State;
        // The exit may need the slow path, which a thread that holds a lock can't take.
        let is_fast = slot.fits(self.ready.container_type)
            && !holds_lock()
            && self.lease.as_ref()?.session.is_plain()
            && (!is_operation || self.ready.takes_operations && self.task.operation.is_none());
        let head = ShortHead::new(site.id(), slot.value()).filter(|_| is_fast)?;
        Some(FastCall {
            head: if is_operation { head.of_operation() } else { head },
            owner: self.ready.owner,
            node: if self.ready.is_simulated { Some(self.take_current(|_| true)?.0) } else { None },
        })
    }

    #[inline(never)]
    fn get_ready(&mut self) -> Option<()> {
        let handle = self.entered.last().filter(|handle| handle.when == When::Now)?;
        let (session, container, container_type) =
            (&handle.node.session, handle.node.id, handle.node.kind);
        let is_busy = self.task.cancelled || self.real.polls.is_some() || self.has_open_scopes();
        if session.id != self.session || !session.is_plain() || is_busy {
            return None;
        }
        let is_simulated = match session.clock {
            Clock::Real(TickSource::Counter) => false,
            Clock::Real(_) => return None,
            Clock::Simulated(_) => true,
        };
        os::signals::note_record();
        let takes_operations = !session.samples_operations();
        let deadline = if session.watches_threads() { self.watch.meter.deadline } else { u64::MAX };
        let context = self.context(container);
        self.window.as_mut()?.try_switch_to(context).then(|| {
            self.ready = Ready {
                owner: Owner::new(self.session, context),
                container_type,
                takes_operations,
                is_simulated,
                deadline,
            };
        })
    }

    /// Appends a call's entry. Returns false, having done nothing, if it has to take the slow path.
    #[inline(always)]
    pub fn try_enter(&mut self, call: &FastCall, class: CallClass, payload: &[[u8; 8]]) -> bool {
        let entered = self.try_write_short(call, call.head, payload);
        if entered && class != CallClass::State {
            let nesting = if class == CallClass::Collective {
                Nesting::InsideCollective
            } else {
                Nesting::InsideOther
            };
            let rank = (call.owner.session(), call.owner.context().container);
            self.task.operation = Some(Enclosing { rank, nesting });
        }
        entered
    }

    /// Like `try_enter`, for the exit of a call that has succeeded.
    #[inline(always)]
    pub fn try_exit(&mut self, call: &mut FastCall, payload: &[[u8; 8]]) -> bool {
        let exited = self.try_write_short(call, call.head.of_exit(), payload);
        if exited && call.head.is_operation() {
            self.task.operation = None;
        }
        if let Some(node) = call.node.take_if(|_| exited) {
            self.give_back(node);
        }
        exited
    }

    #[inline(always)]
    fn try_write_short(&mut self, call: &FastCall, head: ShortHead, payload: &[[u8; 8]]) -> bool {
        if self.ready.owner != call.owner {
            return false;
        }
        let Some(window) = &mut self.window else { return false };
        if let Some(node) = &call.node {
            return window.try_append_given(
                head,
                #[inline(always)]
                || node.stamp(false, When::Now),
                payload,
            );
        }
        let now = os::counter::counter();
        if now >= self.ready.deadline {
            return false;
        }
        self.watch.meter.last_record = now;
        window.try_append_short(head, now, payload)
    }
}
