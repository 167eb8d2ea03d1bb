//! The containers of `scope!`s, whose guards may be dropped by another thread or task.

use std::mem;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, Mutex};

use instr_trace::model::ContainerId;
use instr_trace::os::signals;
use instr_trace::sync::lock;

use super::Thread;
use crate::session_id::SessionId;

/// What a task shares with its guards. Those that end elsewhere tell it which containers to leave.
#[derive(Default)]
pub(crate) struct Scopes {
    any_ended: AtomicBool,
    ended: Mutex<Vec<(SessionId, ContainerId)>>,
}

impl Thread {
    /// What a new guard of the current task holds. A signal handler can't allocate the first.
    pub fn share_scopes(&mut self) -> Option<Arc<Scopes>> {
        if self.task.scopes.is_none() && !signals::in_handler() {
            self.task.scopes = Some(Arc::default());
        }
        self.task.scopes.clone()
    }

    /// Leaves the container of a guard, or has the task that made the guard leave it.
    pub fn end_scope(&mut self, scopes: &Arc<Scopes>, container: (SessionId, ContainerId)) {
        if self.task.scopes.as_ref().is_some_and(|own| Arc::ptr_eq(own, scopes)) {
            self.leave(container);
        } else {
            lock(&scopes.ended).push(container);
            scopes.any_ended.store(true, Release);
        }
    }

    /// Whether another thread could change the current container, which the fast path would miss.
    pub(super) fn has_open_scopes(&self) -> bool {
        let is_open = |it: &Arc<Scopes>| Arc::strong_count(it) > 1 || it.any_ended.load(Acquire);
        self.task.scopes.as_ref().is_some_and(is_open)
    }

    #[inline(always)]
    pub fn leave_ended_scopes(&mut self) {
        if self.task.scopes.as_ref().is_some_and(|scopes| scopes.any_ended.load(Acquire)) {
            self.leave_all_ended();
        }
    }

    #[cold]
    fn leave_all_ended(&mut self) {
        let Some(scopes) = self.task.scopes.clone() else { return };
        scopes.any_ended.store(false, Release);
        let ended = mem::take(&mut *lock(&scopes.ended));
        ended.into_iter().for_each(|container| self.leave(container));
    }
}
