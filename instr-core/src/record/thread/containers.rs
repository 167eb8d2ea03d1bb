//! The containers that a thread is in, and the work that it does for their ranks.

use std::mem;
use std::sync::Arc;

use super::{Task, Thread, will_exit};
use crate::journal::{Head, Key, Kind, Payload};
use crate::model::{SiteId, Strand};
use crate::options::Compute;
use crate::os;
use crate::record::future::Suspended;
use crate::record::node::{Handle, Node, When};
use crate::record::rows;
use crate::record::session::Session;

impl Thread {
    /// The nearest container that `fits`, and its time: among the current one and its ancestors,
    /// then likewise for the enclosing `run`s of the same tracer.
    pub fn nearest(&self, fits: impl Fn(&Node) -> bool) -> Option<(&Arc<Node>, When)> {
        let current = self.entered.last()?;
        let enclosing = self.entered.iter().rev();
        let mut nodes = enclosing
            .filter(|handle| handle.node.session.id == current.node.session.id)
            .flat_map(|handle| handle.node.ancestry());
        nodes.find(|node| fits(node)).map(|node| (node, current.when))
    }

    #[cold]
    pub fn count_stray(&self, site: SiteId) {
        let current = self.entered.last().map(|handle| &handle.node.session);
        let started = || self.started.iter().rfind(|session| session.is_recording());
        Session::count_stray(current.or_else(started).map(Arc::as_ref), site);
    }

    pub fn enter(&mut self, handle: Handle) {
        // This registers `Exit`, which frees the list.
        will_exit();
        self.before_running(Some(&handle));
        self.entered.push(handle);
    }

    pub fn leave(&mut self) {
        self.after_running();
        self.entered.pop();
    }

    /// Switches to a task. One that has no container takes the current ones.
    pub fn resume(&mut self, suspended: &mut Suspended) {
        if suspended.entered.is_empty() {
            suspended.entered.clone_from(&self.entered);
        }
        self.before_running(suspended.entered.last());
        let task = suspended.task.get_or_insert_with(|| {
            let parent = match self.task.strand {
                _ if !self.task.is_polled => Strand::NONE,
                Strand::NONE => self.task.parent,
                strand => strand,
            };
            Task { parent, operation: self.task.operation, is_polled: true, ..Task::OWN }
        });
        mem::swap(&mut self.task, task);
        mem::swap(&mut self.entered, &mut suspended.entered);
    }

    /// Switches back from a task.
    pub fn suspend(&mut self, suspended: &mut Suspended) {
        self.after_running();
        mem::swap(&mut self.task, suspended.task.get_or_insert(Task::OWN));
        mem::swap(&mut self.entered, &mut suspended.entered);
    }

    /// Where threads get rows and this one is in no container, enters its row for good.
    pub fn enter_own_row(&mut self) {
        if !self.entered.is_empty() || !rows::are_given() || !will_exit() {
            return;
        }
        if self.row.is_none() {
            self.row = rows::new_row();
            self.mark_row(Kind::Create);
        }
        self.entered.extend(self.row.clone());
    }

    pub(super) fn mark_row(&mut self, kind: Kind) {
        if let Some(row) = self.row.clone() {
            let context = self.context(row.node.id);
            self.write(&row.node, context, Head::new(kind, SiteId::UNKNOWN, 0), When::Now, &[]);
        }
    }

    fn before_running(&mut self, next: Option<&Handle>) {
        if next.is_some_and(|next| next.node.session.compute == Compute::CpuTime) {
            self.charge_current_rank(true);
        }
    }

    fn after_running(&mut self) {
        match self.entered.last().map(|handle| handle.node.session.compute) {
            None | Some(Compute::Declared) => {}
            Some(compute) => self.charge_current_rank(compute == Compute::CpuTime),
        }
    }

    /// Notes that the current rank, if there is one, has worked up to now.
    fn charge_current_rank(&mut self, measures_cpu_time: bool) {
        let used = measures_cpu_time.then(|| self.take_cpu_time());
        let Some((rank, when)) = self.nearest(|node| node.is_rank) else { return };
        if self.task.operation.is_none() && rank.session.is_recording() {
            let (rank, mut payload) = (Arc::clone(rank), Payload::default());
            if let Some(used) = used {
                payload.put_unsigned(Key::CpuTime, used);
            }
            let (context, head) =
                (self.context(rank.id), Head::new(Kind::Work, SiteId::UNKNOWN, 0));
            self.write(&rank, context, head, when, payload.bytes());
        }
    }

    /// The nanoseconds of CPU time that the thread has used since this was last asked.
    pub fn take_cpu_time(&mut self) -> u64 {
        let now = os::thread_cpu_time();
        self.charged.replace(now).map_or(0, |before| now.saturating_sub(before).as_nanos() as u64)
    }
}
