//! The containers that a thread is in, and the work that it does for their ranks.

use std::sync::Arc;

use instr_trace::journal::{Context, Head, Key, Kind, Payload, Stamp};
use instr_trace::model::{ContainerId, SiteId};
use instr_trace::options::Compute;
use instr_trace::os::signals;

use super::counters::Counters;
use super::stopwatch::Spent;
use super::{Thread, will_exit};
use crate::record::Handle;
use crate::record::containers::rows::{self, RowId};
use crate::record::containers::{Node, When};
use crate::record::session::{Clock, ReentrantCalls, Session, Strays};
use crate::session_id::SessionId;

impl Thread {
    /// The nearest container that `fits`, and its time: among the current one and its ancestors,
    /// then likewise for the enclosing `run`s of the same tracer.
    pub fn nearest(&self, fits: impl Fn(&Node) -> bool) -> Option<(Arc<Node>, When)> {
        let current = self.entered.last()?;
        let mut enclosing = self
            .entered
            .iter()
            .rev()
            .filter(|handle| handle.node.session.id == current.node.session.id);
        enclosing.find_map(|handle| handle.node.nearest(&fits)).map(|node| (node, current.when))
    }

    #[cold]
    pub fn count_stray(&self, site: SiteId) {
        if self.entered.is_empty() && rows::are_given() && signals::in_handler() {
            return ReentrantCalls::count(site);
        }
        let current = self.entered.last().map(|handle| &handle.node.session);
        let started = || self.started.iter().rfind(|session| session.is_recording());
        Strays::count(current.or_else(started).map(Arc::as_ref), site);
    }

    pub fn enter(&mut self, mut handle: Handle) {
        // A signal handler must not allocate.
        if self.entered.capacity() == 0 && signals::in_handler() {
            return;
        }
        // This registers `Exit`, which frees the list.
        will_exit();
        if self.task.is_future {
            self.replace_other_row(&mut handle);
        }
        self.watch_entry(&handle);
        self.before_running(Some(&handle));
        self.entered.push(handle);
        self.task.containers_on_top.iter_mut().for_each(|count| *count += 1);
        self.mark_thread(self.entered.len() - 1, Key::ThreadBegins);
        self.choose_whether_polled();
    }

    /// Leaves a container, which guards that end out of order may have left buried.
    pub fn leave(&mut self, container: (SessionId, ContainerId)) {
        let is_it = |handle: &Handle| (handle.node.session.id, handle.node.id) == container;
        // In a future, the row of the polling thread has taken the place of another thread's.
        let replaced = || {
            let index = self.entered.iter().rposition(Handle::is_thread_row)?;
            (self.task.is_future && index > 0).then_some(index)
        };
        if let Some(index) = self.entered.iter().rposition(is_it).or_else(replaced) {
            self.watch_exit();
            self.after_running();
            self.mark_thread(index, Key::ThreadEnds);
            self.drop_spare_nodes();
            self.entered.remove(index);
            let above = self.entered.len() - index;
            let own = self.task.containers_on_top.iter_mut().filter(|it| above < **it as usize);
            own.for_each(|count| *count -= 1);
        }
    }

    /// Marks where the thread begins or stops working for a rank, by entering or leaving the
    /// container at `index`. A TI trace lets the work of a rank's threads overlap.
    fn mark_thread(&mut self, index: usize, edge: Key) {
        let Handle { node, when } = &self.entered[index];
        let is_marked = node.session.compute == Compute::CpuTime
            && node.session.is_recording()
            && !self.task.is_future
            && self.real.rank.is_none()
            && !self.entered[..index].iter().any(|outer| outer.node.is_in_rank);
        if let Some(rank) = is_marked.then(|| node.nearest(|node| node.is_rank)).flatten() {
            let mut payload = Payload::default();
            payload.put_unsigned(edge, 0);
            self.write_marker(&rank, *when, &payload);
        }
    }

    /// Marks where a `run` of a simulated rank begins or ends. Outside them, the rank may be idle.
    pub fn mark_run(&mut self, edge: Key) {
        let is_marked = |it: &&Handle| {
            it.node.is_rank
                && matches!(it.session().clock, Clock::Simulated(_))
                && it.session().is_recording()
        };
        if let Some(rank) = self.entered.last().filter(is_marked).cloned() {
            let mut payload = Payload::default();
            payload.put_unsigned(edge, 0);
            self.write_marker(&rank.node, rank.when, &payload);
        }
    }

    /// Where threads get rows and this one is in no container, enters its row for good.
    #[inline(always)]
    pub fn enter_own_row(&mut self) {
        let is_stale = |row: &Handle| !row.session().is_recording();
        if self.entered.is_empty() || self.row.as_ref().is_some_and(is_stale) {
            self.renew_own_row();
        }
    }

    #[cold]
    fn renew_own_row(&mut self) {
        if let Some(stale) = self.row.take_if(|row| !row.session().is_recording()) {
            self.entered.retain(|handle| !Arc::ptr_eq(&handle.node, &stale.node));
        }
        if self.entered.is_empty()
            && let Some(row) = self.own_row()
        {
            self.entered.push(row);
            self.choose_whether_polled();
        }
    }

    /// The thread's row, where threads get one. The first call creates it.
    pub(super) fn own_row(&mut self) -> Option<Handle> {
        if !rows::are_given() || signals::in_handler() || !will_exit() {
            return None;
        }
        if self.row.is_none() {
            self.row = rows::new_row();
            self.mark_row(Kind::Create);
        }
        self.row.clone()
    }

    /// The thread's row, for the destructor of a thread-local value that runs after `Exit`.
    #[cold]
    pub fn row_after_exit(&mut self) -> Option<Handle> {
        if !self.entered.is_empty() || !rows::are_given() || signals::in_handler() || will_exit() {
            return None;
        }
        let row = self.ended_row.and_then(RowId::find).or_else(|| {
            self.row = rows::new_row();
            self.mark_row(Kind::Create);
            self.mark_row(Kind::Destroy);
            self.row.take()
        })?;
        self.ended_row = Some(RowId::of(&row));
        Some(row)
    }

    pub(super) fn mark_row(&mut self, kind: Kind) {
        if let Some(row) = self.row.clone().filter(|row| !row.node.is_rank) {
            // A future that is being polled must not get its id before it has a container.
            let context = Context { container: row.node.id, ..Context::default() };
            let head = Head::new(kind, SiteId::UNKNOWN, 0);
            match self.write_start(&row) {
                Some(ticks) => {
                    self.write_stamped(&row.node, context, head, Stamp::Ticks(ticks), &[])
                }
                None => self.write(&row.node, context, head, When::Now, &[]),
            }
        }
    }

    #[inline]
    pub(super) fn before_running(&mut self, next: Option<&Handle>) {
        if let Some(next) = next.filter(|next| next.session().samples_operations()) {
            self.charge_current_rank(next.session());
        }
    }

    #[inline]
    pub(super) fn after_running(&mut self) {
        let is_measured = |session: &Session| {
            session.compute != Compute::Declared || session.samples_operations()
        };
        if let Some(current) = self.entered.last().filter(|it| is_measured(it.session())) {
            self.charge_current_rank(&Arc::clone(&current.node.session));
        }
    }

    /// Like `nearest`, but looks at no ancestor in vain: this runs whenever a container is entered.
    fn current_rank(&self) -> Option<(Arc<Node>, When)> {
        let current = self.entered.last()?;
        let is_it = |handle: &&Handle| {
            handle.node.is_in_rank && Arc::ptr_eq(&handle.node.session, &current.node.session)
        };
        let rank = self.entered.iter().rfind(is_it)?.node.nearest(|node| node.is_rank)?;
        Some((rank, current.when))
    }

    /// Notes that the current rank, if there is one, has worked up to now. What `session` measures
    /// starts anew either way.
    #[inline(never)]
    fn charge_current_rank(&mut self, session: &Session) {
        let spent = (session.compute == Compute::CpuTime).then(|| self.take_spent(session));
        let rank = self.current_rank().filter(|(rank, _)| rank.session.is_recording());
        self.add_counters(session, rank.as_ref().map(|(rank, when)| (&**rank, *when)));
        if let (Some((rank, when)), None) = (rank, self.task.operation) {
            let mut payload = Payload::default();
            spent.inspect(|spent| spent.put_into(&mut payload));
            self.write_marker(&rank, when, &payload);
        }
    }

    /// Writes a record that only says something about the thread's work for `rank`.
    pub(super) fn write_marker(&mut self, rank: &Node, when: When, payload: &Payload) {
        let (context, head) = (self.context(rank.id), Head::new(Kind::Work, SiteId::UNKNOWN, 0));
        self.write(rank, context, head, when, payload.bytes());
    }

    /// Adds what the tracer's performance counters have counted since they were last read to `rank`.
    pub fn add_counters(&mut self, session: &Session, rank: Option<(&Node, When)>) {
        if session.counters.is_empty() || !session.is_recording() || !will_exit() {
            return;
        }
        let grown = Counters::of(&mut self.counters, session).take();
        let Some((rank, when)) = rank.filter(|(rank, _)| rank.session.id == session.id) else {
            return;
        };
        for (variable, count) in grown {
            let (context, head) =
                (self.context(rank.id), Head::new(Kind::AddVariable, SiteId::UNKNOWN, variable.0));
            self.write(rank, context, head, when, Payload::of_amount(count as f64).bytes());
        }
    }

    /// Takes the measurements that are wanted around an annotated operation.
    #[inline(always)]
    pub fn sample(&mut self, rank: &Node, when: When) -> Option<Spent> {
        self.add_counters(&rank.session, Some((rank, when)));
        (rank.session.compute == Compute::CpuTime).then(|| self.take_spent(&rank.session))
    }

    /// Adds what the thread has spent before a real call to that call's entry, if it is wanted.
    #[inline(always)]
    #[cfg(feature = "__mpi")]
    pub fn put_spent(&mut self, session: &Session, entry: &mut Payload) {
        if session.compute == Compute::CpuTime {
            self.stopwatch.take().put_into(entry);
        }
    }
}
