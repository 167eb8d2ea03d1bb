//! Switches the thread to a future that it polls and back, and records where each poll begins and
//! ends.
//!
//! A future's first poll needs no record: its task id says that it is polled, and the poll begins
//! with its first call. Nor does the end of its last poll, which is the exit of its last call.

use std::mem;
use std::sync::Arc;

use instr_trace::journal::{Head, Kind};
use instr_trace::model::{ContainerId, SiteId};

use super::{Task, Thread};
use crate::built_in::ThreadRow;
use crate::record::Handle;
use crate::record::containers::{Suspended, When};
use crate::registry::id_of;
use crate::session_id::SessionId;

impl Handle {
    /// Whether the polls of this container's tasks are recorded. A rank has its own kind of waits.
    pub(in crate::record) fn records_polls(&self) -> bool {
        self.when == When::Now
            && !self.node.is_in_rank
            && (self.session().records_wakeups || self.is_thread_row())
    }

    /// Its tracer and its id, if it records polls.
    pub(in crate::record) fn place_of_polls(&self) -> Option<(SessionId, ContainerId)> {
        self.records_polls().then(|| (self.session().id, self.node.id))
    }

    pub(in crate::record) fn is_thread_row(&self) -> bool {
        self.node.kind == id_of::<ThreadRow>()
    }
}

impl Thread {
    /// Switches to a task. One that has no container takes the current ones.
    #[inline(always)]
    pub fn resume(&mut self, suspended: &mut Suspended) {
        let is_plain = |it: &Handle| !self.is_other_row(it) && !it.session().samples_operations();
        let shares_list = suspended.entered.is_empty() && self.entered.iter().all(is_plain);
        if !shares_list {
            self.switch_list(&mut suspended.entered);
        }
        if let Some(task) = &mut suspended.task {
            mem::swap(&mut self.task, task);
        } else {
            let new = Task {
                lineage: self.task.lineage.child(false),
                operation: self.task.operation,
                charge: self.task.charge.clone(),
                is_future: true,
                ..Task::OWN
            };
            suspended.task.get_or_insert_with(|| mem::replace(&mut self.task, new));
        }
        self.task.containers_on_top = shares_list.then_some(0);
        self.choose_whether_polled();
        (self.task.waiting_children, self.task.left_span) = (0, None);
        let is_woken = suspended.wakers.disarm();
        suspended.wait.take().into_iter().for_each(|wait| self.end_suspension(wait, is_woken));
        self.mark_own_poll(Kind::PollBegins);
    }

    /// Trades the thread's list of containers for a task's.
    #[inline(never)]
    fn switch_list(&mut self, list: &mut Vec<Handle>) {
        if list.is_empty() {
            list.clone_from(&self.entered);
        }
        list.iter_mut().for_each(|handle| self.replace_other_row(handle));
        // What the thread has lost before this poll is no time of the task's container.
        list.last().filter(|next| !next.is_thread_row()).inspect(|next| self.watch_entry(next));
        self.before_running(list.last());
        self.drop_spare_nodes();
        mem::swap(&mut self.entered, list);
    }

    /// Switches back from a task. `is_pending` says that it has yet to finish.
    #[inline(always)]
    pub fn suspend(&mut self, suspended: &mut Suspended, is_pending: bool) {
        let is_polled = self.task.lineage.task_id.is_polled();
        let (has_child, is_cancelled) = (self.task.waiting_children > 0, self.task.cancelled);
        if is_pending {
            self.mark_own_poll(Kind::PollEnds);
            // A future that awaits another has no wait of its own.
            if !has_child && (is_polled || self.task.left_span.is_some()) {
                suspended.wait = self.begin_suspension(&suspended.wakers);
            }
        }
        self.after_running();
        let on_top = self.task.containers_on_top;
        mem::swap(&mut self.task, suspended.task.get_or_insert(Task::OWN));
        // After a panic, the future has yet to be dropped in its containers.
        let needs_list = is_pending || std::thread::panicking();
        if let Some(count) = on_top {
            if needs_list {
                suspended.entered.clone_from(&self.entered);
            }
            (0..count).for_each(|_| _ = self.entered.pop());
        } else {
            mem::swap(&mut self.entered, &mut suspended.entered);
        }
        let waiting = &mut self.task.waiting_children;
        if is_pending && (has_child || suspended.wait.is_some()) {
            *waiting = waiting.saturating_add(1);
        } else if is_cancelled {
            *waiting = waiting.saturating_sub(1);
        }
    }

    /// Until a future records its first call, its current container decides whether its polls are
    /// recorded.
    pub(super) fn choose_whether_polled(&mut self) {
        if self.task.is_future && !self.task.lineage.has_id() {
            self.task.lineage.is_polled = self.entered.last().is_some_and(Handle::records_polls);
        }
    }

    #[inline(always)]
    fn is_other_row(&self, handle: &Handle) -> bool {
        let is_own = |row: &Handle| Arc::ptr_eq(&row.node, &handle.node);
        !self.row.as_ref().is_some_and(is_own) && handle.is_thread_row()
    }

    /// Turns another thread's row into this one's, so that work counts for the thread that does it.
    #[inline(always)]
    pub fn replace_other_row(&mut self, handle: &mut Handle) {
        if self.is_other_row(handle)
            && let Some(row) = self.own_row().filter(|row| row.session().id == handle.session().id)
        {
            *handle = row;
        }
    }

    #[inline]
    fn mark_own_poll(&mut self, edge: Kind) {
        let current = self.entered.last().filter(|_| self.task.lineage.task_id.is_polled());
        current
            .and_then(Handle::place_of_polls)
            .into_iter()
            .for_each(|it| self.mark_poll(it, edge));
    }

    /// Records the beginning or the end of a poll of the current task.
    #[inline(never)]
    pub fn mark_poll(&mut self, (session, container): (SessionId, ContainerId), edge: Kind) {
        let (context, head) = (self.context(container), Head::new(edge, SiteId::UNKNOWN, 0));
        self.write_on_real_clock(session, context, head, &[]);
    }
}
