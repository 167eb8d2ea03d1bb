//! The window that a thread borrows, and the records that it appends there.

use std::mem;
use std::panic::Location;
use std::sync::Arc;

use instr_trace::journal::{Context, Flag, Head, Stamp};
use instr_trace::model::{CommunicatorId, SiteId};
use instr_trace::os;
use smallvec::SmallVec;

use super::{Thread, will_exit};
use crate::record::containers::{Node, When};
use crate::record::session::CommunicatorKey;
use crate::record::session::{Clock, Session};
use crate::session_id::SessionId;

/// The tracer that the thread last wrote to, and ids of its that would otherwise take a lock.
pub(super) struct Lease {
    pub session: Arc<Session>,
    sites: [Option<(&'static Location<'static>, SiteId)>; 64],
    communicators: SmallVec<[(CommunicatorKey, CommunicatorId); 8]>,
    /// References to containers, which calls have given back. The next calls take them, and so
    /// need no atomic update of its count. It never grows.
    spare_nodes: Vec<Arc<Node>>,
}

impl Thread {
    /// Appends a record at the CPU's counter.
    #[inline(always)]
    pub fn write_now(&mut self, session: SessionId, context: Context, head: Head, payload: &[u8]) {
        let now = os::counter::counter();
        if self.lease.as_ref().is_some_and(|lease| lease.session.watches_threads()) {
            self.measure(now);
        }
        self.write_by_id(session, context, head, Stamp::Ticks(now), payload);
    }

    #[inline(always)]
    pub(super) fn write_by_id(
        &mut self,
        session: SessionId,
        context: Context,
        head: Head,
        stamp: Stamp,
        payload: &[u8],
    ) {
        if !self.try_append(session, context, head, stamp, payload) {
            self.append_by_id(session, context, head, stamp, payload);
        }
    }

    /// Appends a record for a tracer on the real clock, of which the caller has no handle at hand.
    pub(super) fn write_on_real_clock(
        &mut self,
        id: SessionId,
        context: Context,
        head: Head,
        payload: &[u8],
    ) {
        let read = |session: &Session| match &session.clock {
            Clock::Real(source) if session.is_recording() => {
                Some((source.ticks(), session.watches_threads()))
            }
            _ => None,
        };
        let reading = match &self.lease {
            Some(lease) if self.session == id => read(&lease.session),
            // Finding the tracer takes a lock.
            _ if os::signals::in_handler() => None,
            _ => Session::find(id).and_then(|session| read(&session)),
        };
        let Some((now, watches_threads)) = reading else { return };
        if watches_threads {
            self.measure(now);
        }
        self.write_by_id(id, context, head, Stamp::Ticks(now), payload);
    }

    /// Appends a record on any clock.
    #[inline(never)]
    pub fn write(&mut self, node: &Node, context: Context, head: Head, when: When, payload: &[u8]) {
        self.write_inline(node, context, head, when, payload);
    }

    /// Like `write`, for annotated calls. Knowing the kind of record halves its cost.
    #[inline(always)]
    pub fn write_inline(
        &mut self,
        node: &Node,
        context: Context,
        head: Head,
        when: When,
        payload: &[u8],
    ) {
        let (stamp, clamped) = node.stamp(head.is_marker(), when);
        if let Stamp::Ticks(now) = stamp
            && node.session.watches_threads()
        {
            self.measure(now);
        }
        self.write_stamped(node, context, head.with(Flag::Clamped, clamped), stamp, payload);
    }

    /// Appends a record whose time has been read already.
    #[inline(always)]
    pub fn write_stamped(
        &mut self,
        node: &Node,
        context: Context,
        head: Head,
        stamp: Stamp,
        payload: &[u8],
    ) {
        if !head.is_marker() {
            os::signals::note_record();
        }
        // Most have no payload, and this lets the compiler leave out all that deals with one.
        let appended = match payload {
            [] => self.try_append(node.session.id, context, head, stamp, &[]),
            _ => self.try_append(node.session.id, context, head, stamp, payload),
        };
        if !appended {
            // Passing on the context itself would put it in memory for every record, which stalls.
            let Context { container, task_id, parent } = context;
            self.append(
                &node.session,
                Context { container, task_id, parent },
                head,
                stamp,
                payload,
            );
        }
    }

    #[inline(always)]
    fn try_append(
        &mut self,
        session: SessionId,
        context: Context,
        head: Head,
        stamp: Stamp,
        payload: &[u8],
    ) -> bool {
        let Some(window) = &mut self.window else { return false };
        self.session == session && window.try_append(context, head, stamp, payload)
    }

    #[cold]
    fn append_by_id(
        &mut self,
        id: SessionId,
        context: Context,
        head: Head,
        stamp: Stamp,
        payload: &[u8],
    ) {
        match &self.lease {
            Some(lease) if self.session == id && self.window.is_some() => {
                lease.session.journal.append(&mut self.window, context, head, stamp, payload);
            }
            _ => {
                _ = Session::find(id)
                    .map(|session| self.append(&session, context, head, stamp, payload))
            }
        }
    }

    pub(super) fn append(
        &mut self,
        session: &Arc<Session>,
        context: Context,
        head: Head,
        stamp: Stamp,
        payload: &[u8],
    ) {
        if session.is_recording() {
            self.lease(session);
            session.journal.append(&mut self.window, context, head, stamp, payload);
            if !will_exit() {
                self.release();
            }
        }
    }

    /// Lets the next record be older than those that another thread has left in the window.
    pub(super) fn begin_block(&mut self, session: &Arc<Session>) {
        self.lease(session);
        session.journal.begin_block(&mut self.window);
    }

    /// Whether a call may be recorded for `session`. A thread's first one allocates, which a signal
    /// handler must not: it may have interrupted the allocator.
    #[inline]
    pub fn may_begin_in(&self, session: SessionId) -> bool {
        self.session == session && self.lease.is_some() || !os::signals::in_handler()
    }

    /// Whether a call in the current container can be recorded without allocating.
    pub fn has_window_for_current(&self) -> bool {
        self.window.is_some()
            && self.entered.last().is_some_and(|current| current.session().id == self.session)
    }

    fn lease(&mut self, session: &Arc<Session>) -> &mut Lease {
        if self.session != session.id {
            self.release();
            self.session = session.id;
        }
        self.lease.get_or_insert_with(|| {
            let session = Arc::clone(session);
            let (communicators, spare_nodes) = (SmallVec::new(), Vec::with_capacity(8));
            Box::new(Lease { session, sites: [None; 64], communicators, spare_nodes })
        })
    }

    /// A reference to the current container if it `fits`, and its time.
    #[inline(always)]
    pub fn take_current(&mut self, fits: impl Fn(&Node) -> bool) -> Option<(Arc<Node>, When)> {
        let current = self.entered.last().filter(|current| fits(&current.node))?;
        let is_current = |spare: &Arc<Node>| Arc::ptr_eq(spare, &current.node);
        let lease = self.lease.as_mut().filter(|it| it.spare_nodes.last().is_some_and(is_current));
        let spare = lease.and_then(|lease| lease.spare_nodes.pop());
        Some((spare.unwrap_or_else(|| Arc::clone(&current.node)), current.when))
    }

    /// Keeps the reference of a call that has ended, for `take_current`.
    #[inline(always)]
    pub fn give_back(&mut self, node: Arc<Node>) {
        let Some(lease) = self.lease.as_mut().filter(|_| self.session == node.session.id) else {
            return;
        };
        if lease.spare_nodes.len() < lease.spare_nodes.capacity() {
            lease.spare_nodes.push(node);
        }
    }

    /// To be called when the current container changes. A call can't do this, since it may be made
    /// where freeing a container is unsafe, as in a signal handler.
    #[inline]
    pub(super) fn drop_spare_nodes(&mut self) {
        self.lease.iter_mut().for_each(|lease| lease.spare_nodes.clear());
    }

    pub(super) fn release(&mut self) {
        if let (Some(lease), Some(window)) = (self.lease.take(), self.window.take()) {
            lease.session.journal.give_back(window);
        }
    }

    /// Lets go of the window without touching it or any lock, as a forked child must.
    pub fn abandon_window(&mut self) {
        mem::forget((self.window.take(), self.lease.take()));
    }

    pub fn site_at(
        &mut self,
        session: &Arc<Session>,
        location: &'static Location<'static>,
    ) -> SiteId {
        let cache = &mut self.lease(session).sites;
        let slot =
            &mut cache[std::ptr::from_ref(location).addr() / size_of::<Location>() % cache.len()];
        match *slot {
            Some((cached, site)) if std::ptr::eq(cached, location) => site,
            _ => {
                let site = session.declare(|declared| declared.site_at(location));
                slot.insert((location, site.unwrap_or(SiteId::UNKNOWN))).1
            }
        }
    }

    pub fn cached_communicator(
        &self,
        session: SessionId,
        key: CommunicatorKey,
    ) -> Option<CommunicatorId> {
        let lease = self.lease.as_ref().filter(|_| self.session == session)?;
        lease.communicators.iter().find(|(cached, _)| *cached == key).map(|&(_, id)| id)
    }

    pub fn cache_communicator(
        &mut self,
        session: &Arc<Session>,
        key: CommunicatorKey,
        id: CommunicatorId,
    ) {
        let cache = &mut self.lease(session).communicators;
        cache.truncate(cache.inline_size() - 1);
        cache.insert(0, (key, id));
    }
}
