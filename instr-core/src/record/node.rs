//! Containers as the recording threads see them, without their types.

use std::panic::{Location, RefUnwindSafe, UnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::session::{Clock, Session};
use super::thread;
use crate::journal::{Flag, Head, Kind, Stamp};
use crate::model::{ContainerDef, ContainerId, SiteId, Time, TypeId, ValueId, WorldRank};
use crate::sync::lock;

/// Ranks from here on are refused: a TI trace has lines for every rank below the highest.
const RANK_LIMIT: usize = 1 << 24;

/// One container. It owns no buffer, file or mapping.
pub(crate) struct Node {
    pub(super) session: Arc<Session>,
    pub(super) id: ContainerId,
    pub(super) kind: TypeId,
    pub(super) is_rank: bool,
    pub(super) parent: Option<Arc<Node>>,
    /// The bits of the latest time that the program gave it.
    latest: AtomicU64,
    /// Orders its records while the clock stands still, whichever threads make them.
    sequence: AtomicU64,
}

// A panic leaves no state of a tracer half changed, so a guard or a handle must not cost the user's
// futures and closures these traits.
impl RefUnwindSafe for Node {}
impl UnwindSafe for Node {}

/// The time of a record.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum When {
    /// The tracer's clock.
    #[default]
    Now,
    At(f64),
    /// The container's latest time.
    Latest,
}

impl Node {
    pub(super) fn ancestry(self: &Arc<Self>) -> impl Iterator<Item = &Arc<Self>> {
        std::iter::successors(Some(self), |node| node.parent.as_ref())
    }

    /// Stamps a record, and tells whether its time had to be clamped. After a marker, the program
    /// may still give the container earlier times.
    pub(super) fn stamp(&self, is_marker: bool, when: When) -> (Stamp, bool) {
        let latest = || Time::from_bits(self.latest.load(Relaxed)).unwrap_or(Time::ZERO);
        let wanted = match (when, &self.session.clock) {
            (When::Now, Clock::Real(source)) => return (Stamp::Ticks(source.ticks()), false),
            (When::Now, Clock::Simulated(clock)) => Time::from_seconds(clock.now()),
            (When::At(seconds), _) => Time::from_seconds(seconds),
            (When::Latest, _) => Some(latest()),
        };
        let time = wanted.unwrap_or(Time::ZERO).max(latest());
        if !is_marker {
            self.latest.fetch_max(time.bits(), Relaxed);
        }
        let clamped = wanted.is_none() || !is_marker && wanted != Some(time);
        (Stamp::Given(time, self.sequence.fetch_add(1, Relaxed)), clamped)
    }
}

/// A long line of ancestors is freed in a loop, since recursion could overflow the stack.
impl Drop for Node {
    fn drop(&mut self) {
        let mut parent = self.parent.take();
        while let Some(mut node) = parent.and_then(Arc::into_inner) {
            parent = node.parent.take();
        }
    }
}

/// A container, and the time at which calls on it are recorded.
#[derive(Clone)]
pub(crate) struct Handle {
    pub(super) node: Arc<Node>,
    pub(super) when: When,
}

impl Handle {
    pub(crate) fn root(session: Arc<Session>) -> Self {
        Self::new(session, ContainerId::ROOT, TypeId::ROOT, false, None)
    }

    fn new(
        session: Arc<Session>,
        id: ContainerId,
        kind: TypeId,
        is_rank: bool,
        parent: Option<Arc<Node>>,
    ) -> Self {
        let (latest, sequence) = (AtomicU64::new(0), AtomicU64::new(0));
        let node = Node { session, id, kind, is_rank, parent, latest, sequence };
        Self { node: Arc::new(node), when: When::Now }
    }

    pub(crate) fn session(&self) -> &Session {
        &self.node.session
    }

    pub(super) fn at(&self, seconds: f64) -> Self {
        Self { node: Arc::clone(&self.node), when: When::At(seconds) }
    }

    /// Defines a container inside this one, without recording when it is created.
    pub(super) fn child(&self, kind: TypeId, name: &str, rank: Option<WorldRank>) -> Self {
        let Node { session, id: parent, .. } = &*self.node;
        let definition = || ContainerDef { kind, parent: *parent, name: name.into(), rank };
        let id = if session.is_recording() {
            session.define_container(definition())
        } else {
            ContainerId::ROOT
        };
        Self::new(Arc::clone(session), id, kind, rank.is_some(), Some(Arc::clone(&self.node)))
    }

    #[track_caller]
    pub(crate) fn create(&self, kind: TypeId, name: &str, rank: Option<WorldRank>) -> Self {
        let mut child = self.child(kind, name, rank);
        child.when = self.when;
        child.record(Kind::Create, 0, &[]);
        child.when = When::Now;
        child
    }

    /// The container of a rank, which is created under this one the first time it is asked for.
    #[track_caller]
    pub(crate) fn rank(&self, kind: TypeId, rank: usize) -> Self {
        let session = self.session();
        if !session.is_recording() {
            return self.create(kind, "", None);
        }
        let mut ranks = lock(&session.ranks);
        if let Some(node) = ranks.get(&rank) {
            return Self { node: Arc::clone(node), when: When::Now };
        }
        let world_rank = (rank < RANK_LIMIT).then_some(WorldRank(rank as u32));
        let created = self.create(kind, &format!("rank-{rank}"), world_rank);
        ranks.insert(rank, Arc::clone(&created.node));
        created
    }

    /// Records a call on the handle that no filter or pause hides.
    #[track_caller]
    pub(super) fn record(&self, kind: Kind, subject: u32, payload: &[u8]) {
        self.write(|site| Head::new(kind, site, subject), payload);
    }

    /// Records a state or a link end. A hidden one is recorded too, to keep the others paired.
    #[track_caller]
    pub(super) fn record_value(&self, kind: Kind, value: ValueId, payload: &[u8]) {
        let hidden = self.session().hides(None, value);
        self.write(|site| Head::new(kind, site, value.0).with(Flag::Hidden, hidden), payload);
    }

    #[track_caller]
    fn write(&self, head: impl FnOnce(SiteId) -> Head, payload: &[u8]) {
        let location = Location::caller();
        if self.session().is_recording() {
            thread::with(|thread| {
                let head = head(thread.site_at(&self.node.session, location));
                let context = thread.context(self.node.id);
                thread.write(&self.node, context, head, self.when, payload);
            });
        }
    }
}
