//! What each thread keeps: the containers it is in, and its borrowed window.

use std::cell::RefCell;
use std::mem::{self, ManuallyDrop};
use std::panic::Location;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use smallvec::SmallVec;

use super::node::{Handle, Node, When};
use super::session::{CommunicatorKey, Session, SessionId};
use crate::journal::{Context, Flag, Head, Key, Kind, Nesting, Payload, Stamp, Window};
use crate::model::{CommunicatorId, ContainerId, SiteId, Strand};
use crate::options::Compute;
use crate::os;

thread_local! {
    // It has no destructor, so it costs no check, and still works in those of other thread-locals.
    static THREAD: RefCell<ManuallyDrop<Thread>> = const { RefCell::new(ManuallyDrop::new(Thread::new())) };
    static EXIT: Exit = const { Exit };
}

/// Runs `work` on this thread's state. Does nothing if the thread is inside instr already, as in
/// an annotated allocator or signal handler. `work` must not run the user's code.
#[inline(always)]
pub(super) fn with<R>(work: impl FnOnce(&mut Thread) -> R) -> Option<R> {
    let borrow =
        |thread: &RefCell<ManuallyDrop<Thread>>| Some(work(&mut *thread.try_borrow_mut().ok()?));
    THREAD.try_with(borrow).ok().flatten()
}

/// Returns the window to its pool when the thread ends.
struct Exit;

impl Drop for Exit {
    fn drop(&mut self) {
        with(|thread| {
            thread.release();
            *thread = Thread { task: thread.task, ..Thread::new() };
        });
    }
}

/// Whether `Exit` will still run on this thread.
fn will_exit() -> bool {
    EXIT.try_with(|_| ()).is_ok()
}

/// The line of execution that the thread runs now: its own, or a task that it polls.
#[derive(Clone, Copy)]
pub(super) struct Task {
    pub strand: Strand,
    pub parent: Strand,
    pub operation: Option<Enclosing>,
}

/// The outermost operation that a task is in.
#[derive(Clone, Copy)]
pub(super) struct Enclosing {
    pub rank: (SessionId, ContainerId),
    /// What the operations inside it are.
    pub nesting: Nesting,
}

pub(super) fn new_strand() -> Strand {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    Strand(NEXT.fetch_add(1, Relaxed).max(1))
}

pub(super) struct Thread {
    /// The containers whose `run` the thread is in, innermost last.
    pub entered: Vec<Handle>,
    pub task: Task,
    /// The tracer of `window` and `lease`.
    session: SessionId,
    window: Option<Window>,
    lease: Option<Box<Lease>>,
    /// The running tracers that this thread started. The last hears of calls with no container.
    started: Vec<Arc<Session>>,
    /// The CPU time up to which work has been charged to a rank.
    charged: Option<Duration>,
}

/// The tracer that the thread last wrote to, and ids of its that would otherwise take a lock.
struct Lease {
    session: Arc<Session>,
    sites: [Option<(&'static Location<'static>, SiteId)>; 64],
    communicators: SmallVec<[(CommunicatorKey, CommunicatorId); 8]>,
}

impl Thread {
    const fn new() -> Self {
        Self {
            entered: Vec::new(),
            task: Task { strand: Strand::NONE, parent: Strand::NONE, operation: None },
            session: SessionId::NONE,
            window: None,
            lease: None,
            started: Vec::new(),
            charged: None,
        }
    }

    #[inline(always)]
    pub fn context(&mut self, container: ContainerId) -> Context {
        if self.task.strand == Strand::NONE {
            self.task.strand = new_strand();
        }
        Context { container, strand: self.task.strand, parent: self.task.parent }
    }

    /// Appends a record at the CPU's counter. This is the hot path.
    #[inline(always)]
    pub fn write_now(&mut self, session: SessionId, context: Context, head: Head, payload: &[u8]) {
        let stamp = Stamp::Ticks(os::counter::counter());
        if !self.try_append(session, context, head, stamp, payload) {
            self.append_by_id(session, context, head, stamp, payload);
        }
    }

    /// Appends a record on any clock.
    pub fn write(&mut self, node: &Node, context: Context, head: Head, when: When, payload: &[u8]) {
        let (stamp, clamped) = node.stamp(head.is_marker(), when);
        let head = head.with(Flag::Clamped, clamped);
        if !self.try_append(node.session.id, context, head, stamp, payload) {
            self.append(&node.session, context, head, stamp, payload);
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

    fn append(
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

    fn lease(&mut self, session: &Arc<Session>) -> &mut Lease {
        if self.session != session.id {
            self.release();
            self.session = session.id;
        }
        self.lease.get_or_insert_with(|| {
            let session = Arc::clone(session);
            Box::new(Lease { session, sites: [None; 64], communicators: SmallVec::new() })
        })
    }

    fn release(&mut self) {
        if let (Some(lease), Some(window)) = (self.lease.take(), self.window.take()) {
            lease.session.journal.give_back(window);
        }
    }

    /// Lets go of the window without touching it or any lock, as a forked child must.
    pub fn abandon_window(&mut self) {
        mem::forget((self.window.take(), self.lease.take()));
    }

    pub fn started(&mut self, session: &Arc<Session>) {
        self.started.retain(|session| session.is_recording());
        if will_exit() {
            self.started.push(Arc::clone(session));
        }
    }

    /// Drops what the thread holds of a tracer that has stopped.
    pub fn forget(&mut self, session: SessionId) {
        self.started.retain(|session| session.is_recording());
        if self.session == session {
            self.release();
        }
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
            _ => slot.insert((location, session.site_at(location))).1,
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
        if handle.node.session.compute == Compute::CpuTime {
            self.charge_current_rank(true);
        }
        self.entered.push(handle);
    }

    pub fn leave(&mut self) {
        match self.entered.last().map(|handle| handle.node.session.compute) {
            None | Some(Compute::Declared) => {}
            Some(compute) => self.charge_current_rank(compute == Compute::CpuTime),
        }
        self.entered.pop();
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
