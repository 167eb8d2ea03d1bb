//! What can be done with a container, whatever its type.

use std::panic::Location;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock};

use instr_trace::journal::{Flag, Head, Key, Kind, Payload};
use instr_trace::model::{ContainerDef, ContainerId, SiteId, TypeId, ValueId, WorldRank};
use instr_trace::report::ProblemKind;
use instr_trace::sync::lock;

use super::node::{Node, When};
use crate::record::session::{ReentrantCalls, Session, unreachable};
use crate::record::thread::{self, Thread};
use crate::registry::TypeInfo;

/// A container, and the time at which calls on it are recorded.
#[derive(Clone)]
pub(crate) struct Handle {
    pub(in crate::record) node: Arc<Node>,
    pub(in crate::record) when: When,
}

impl Handle {
    pub fn root(session: Arc<Session>) -> Self {
        Self {
            node: Arc::new(Node::new(session, ContainerId::ROOT, TypeId::ROOT, "", None)),
            when: When::Now,
        }
    }

    /// A container of a tracer that is off.
    pub fn inert(kind: fn() -> &'static TypeInfo) -> Self {
        static ROOT: LazyLock<Handle> = LazyLock::new(|| Handle::root(Session::inert()));
        // The session numbers the types, so it comes first.
        let root = &*ROOT;
        root.child(kind().id(), "", None)
    }

    /// The nearest container of a type that encloses the calling code.
    pub fn nearest(kind: TypeId) -> Option<Self> {
        let nearest = thread::with(|thread| thread.nearest(|node| node.kind == kind));
        nearest.flatten().map(|(node, when)| Self { node, when })
    }

    pub fn session(&self) -> &Session {
        &self.node.session
    }

    pub fn at(&self, seconds: f64) -> Self {
        Self { node: Arc::clone(&self.node), when: When::At(seconds) }
    }

    /// The same container, on the tracer's clock.
    pub fn now(&self) -> Self {
        Self { node: Arc::clone(&self.node), when: When::Now }
    }

    /// The same container, at the time of `other`.
    pub fn at_time_of(&self, other: &Self) -> Self {
        Self { node: Arc::clone(&self.node), when: other.when }
    }

    /// What one of its cores computes in a second.
    pub fn rate(&self) -> f64 {
        f64::from_bits(self.node.rate.load(Relaxed))
    }

    pub fn set_rate(&self, rate: f64) {
        self.node.rate.store(rate.to_bits(), Relaxed);
    }

    /// Whether neither it nor a container that it is in has been destroyed.
    pub(super) fn is_alive(&self) -> bool {
        Node::nearest(&self.node, |node| node.destroyed.load(Relaxed)).is_none()
    }

    /// Whether the two are of one tracer. If not, that is reported.
    #[track_caller]
    pub fn may_meet(&self, other: &Self) -> bool {
        self.session().accepts(other.session().id)
    }

    /// Defines a container inside this one, without recording when it is created.
    pub(in crate::record) fn child(
        &self,
        kind: TypeId,
        name: &str,
        rank: Option<WorldRank>,
    ) -> Self {
        let Node { session, id: parent, .. } = &*self.node;
        let definition = ContainerDef { kind, parent: *parent, name: name.into(), rank };
        let id =
            session.declare(|declared| declared.container(definition)).unwrap_or(ContainerId::ROOT);
        let mut node = Node::new(Arc::clone(session), id, kind, name, Some(Arc::clone(&self.node)));
        node.is_rank = rank.is_some();
        node.is_in_rank = node.is_rank || self.node.is_in_rank;
        Self { node: Arc::new(node), when: When::Now }
    }

    #[track_caller]
    pub fn create(&self, kind: TypeId, name: &str, rank: Option<WorldRank>) -> Self {
        let child = self.child(kind, name, rank);
        self.session().directory(|directory| directory.add(&child));
        child.at_time_of(self).record(Kind::Create, 0, &[]);
        child
    }

    /// The container of a rank, which is created under this one the first time it is asked for.
    #[track_caller]
    pub fn rank(&self, kind: TypeId, rank: usize) -> Self {
        let (name, world_rank) = (
            format!("rank-{rank}"),
            (rank < WorldRank::LIMIT as usize).then_some(WorldRank(rank as u32)),
        );
        let found = self.session().directory(|directory| {
            let known = directory.ranks.get(&rank).cloned();
            known.ok_or_else(|| {
                let child = self.child(kind, &name, world_rank);
                directory.add(&child);
                directory.ranks.insert(rank, child.clone());
                child
            })
        });
        match found {
            Some(Ok(known)) => {
                self.check_holds(&known);
                known
            }
            Some(Err(created)) => {
                if world_rank.is_none() {
                    self.session().report(ProblemKind::InvalidValue, || {
                        format!("`{name}` is no rank: ranks are below 2^24")
                    });
                }
                created.at_time_of(self).record(Kind::Create, 0, &[]);
                created
            }
            None => self.child(kind, &name, None),
        }
    }

    /// Reports a rank that was to be placed on this host, and is elsewhere already.
    #[track_caller]
    fn check_holds(&self, rank: &Self) {
        if self.node.id != ContainerId::ROOT && !rank.is_within(self) {
            let (rank, host) = (&rank.node.name, &self.node.name);
            let describe = || format!("`{rank}` exists already, so it isn't placed on `{host}`");
            self.session().report(ProblemKind::MisplacedRank, describe);
        }
    }

    #[track_caller]
    pub fn destroy(&self) {
        self.record(Kind::Destroy, 0, &[]);
        self.node.destroyed.store(true, Relaxed);
        self.session().directory(|directory| directory.remove(self));
    }

    /// Moves the container into `parent`, with an arrow of `value`.
    #[track_caller]
    pub fn migrate(&self, parent: &Self, value: ValueId) {
        // The types rule out a move into itself, unless a program adds a `ChildOf` of its own.
        if self.may_meet(parent) && !parent.is_within(self) {
            let mut payload = Payload::default();
            payload.put_unsigned(Key::Container, parent.node.id.0.into());
            self.record_value(Kind::Migrate, value, payload.bytes());
            *lock(&self.node.parent) = Some(Arc::clone(&parent.node));
        }
    }

    #[track_caller]
    pub fn change(&self, kind: Kind, variable: TypeId, amount: f64) {
        self.record(kind, variable.0, Payload::of_amount(amount).bytes());
    }

    /// Records a call on the handle that no filter or pause hides.
    #[track_caller]
    pub fn record(&self, kind: Kind, subject: u32, payload: &[u8]) {
        self.write(Location::caller(), |site| Head::new(kind, site, subject), payload);
    }

    /// Records a state or a link end. A hidden one is recorded too, to keep the others paired.
    #[track_caller]
    pub fn record_value(&self, kind: Kind, value: ValueId, payload: &[u8]) {
        self.record_unless(self.session().hides(None, value), kind, value, payload);
    }

    #[track_caller]
    pub fn record_unless(&self, hidden: bool, kind: Kind, value: ValueId, payload: &[u8]) {
        let head = |site| Head::new(kind, site, value.0).with(Flag::Hidden, hidden);
        self.write(Location::caller(), head, payload);
    }

    /// Records a change that commutes with the others of its variable, and so may come in any order:
    /// a simulator often knows a use's end before the next one begins.
    pub(super) fn write_unordered(
        mut self,
        thread: &mut Thread,
        location: &'static Location<'static>,
        head: impl FnOnce(SiteId) -> Head,
        payload: &[u8],
    ) {
        if let When::At(seconds) = self.when {
            self.when = When::Unordered(seconds);
        }
        if self.session().is_recording() {
            self.write_on(thread, location, head, payload);
        }
    }

    fn write(
        &self,
        location: &'static Location<'static>,
        head: impl FnOnce(SiteId) -> Head,
        payload: &[u8],
    ) {
        if self.session().is_recording() {
            let write = |thread: &mut Thread| {
                let is_safe = thread.may_begin_in(self.session().id);
                is_safe.then(|| self.write_on(thread, location, head, payload))
            };
            thread::with(write).flatten().unwrap_or_else(|| ReentrantCalls::count(SiteId::UNKNOWN));
        } else if self.session().is_inherited() {
            unreachable::check_call(location);
        }
    }

    fn write_on(
        &self,
        thread: &mut Thread,
        location: &'static Location<'static>,
        head: impl FnOnce(SiteId) -> Head,
        payload: &[u8],
    ) {
        let head = head(thread.site_at(&self.node.session, location));
        let context = thread.context(self.node.id);
        // The tracer may have stopped meanwhile, and left the call site undefined.
        if self.session().is_recording() {
            thread.write(&self.node, context, head, self.when, payload);
        }
    }
}
