//! Containers as the recording threads see them, without their types.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};

use instr_trace::journal::Stamp;
use instr_trace::model::{ContainerId, Time, TypeId};
use instr_trace::sync::lock;

use super::stamps::Stamps;
use crate::record::session::{Clock, Session};

/// One container. It owns no buffer, file or mapping.
pub(crate) struct Node {
    pub session: Arc<Session>,
    pub id: ContainerId,
    pub kind: TypeId,
    pub is_rank: bool,
    /// Whether it is a rank, or was created inside one.
    pub is_in_rank: bool,
    pub name: Arc<str>,
    /// It changes when the container migrates.
    pub parent: Mutex<Option<Arc<Node>>>,
    pub(super) destroyed: AtomicBool,
    /// The bits of a host's speed.
    pub(super) rate: AtomicU64,
    stamps: Stamps,
}

// A panic leaves no state of a tracer half changed, so a guard or a handle must not cost the user's
// futures and closures these traits.
impl RefUnwindSafe for Node {}
impl UnwindSafe for Node {}

/// The time of a record.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum When {
    /// The tracer's clock.
    #[default]
    Now,
    At(f64),
    /// The container's latest time.
    Latest,
    /// This time, even if the container has had later ones. It is for changes that commute.
    Unordered(f64),
}

impl Node {
    pub fn new(
        session: Arc<Session>,
        id: ContainerId,
        kind: TypeId,
        name: &str,
        parent: Option<Arc<Self>>,
    ) -> Self {
        Self {
            session,
            id,
            kind,
            is_rank: false,
            is_in_rank: false,
            name: name.into(),
            parent: Mutex::new(parent),
            destroyed: AtomicBool::new(false),
            rate: AtomicU64::new(0),
            stamps: Stamps::default(),
        }
    }

    /// The first that `fits`, among this container and those that it is in.
    pub fn nearest(self: &Arc<Self>, fits: impl Fn(&Self) -> bool) -> Option<Arc<Self>> {
        let mut node = Arc::clone(self);
        while !fits(&node) {
            let parent = lock(&node.parent).clone();
            node = parent?;
        }
        Some(node)
    }

    /// Stamps a record, and tells whether its time had to be clamped. After a marker, the program
    /// may still give the container earlier times.
    #[inline(always)]
    pub fn stamp(&self, is_marker: bool, when: When) -> (Stamp, bool) {
        let wanted = match (when, &self.session.clock) {
            (When::Now, Clock::Real(source)) => return (Stamp::Ticks(source.ticks()), false),
            (When::Now, Clock::Simulated(clock)) => Time::from_program(clock.now()),
            (When::At(seconds), _) => Time::from_program(seconds),
            (When::Latest, _) => Some(self.stamps.latest()),
            (When::Unordered(seconds), _) => {
                let (time, sequence) = (Time::from_program(seconds), self.stamps.count(None));
                let stamp = Stamp::Given(time.unwrap_or_else(|| self.stamps.latest()), sequence);
                return (stamp, time.is_none());
            }
        };
        match wanted {
            Some(time) if time >= self.stamps.latest() => {
                (Stamp::Given(time, self.stamps.count((!is_marker).then_some(time))), false)
            }
            _ => (self.stamp_with_latest(), wanted.is_none() || !is_marker),
        }
    }

    #[cold]
    fn stamp_with_latest(&self) -> Stamp {
        Stamp::Given(self.stamps.latest(), self.stamps.count(None))
    }
}

/// A long line of ancestors is freed in a loop, since recursion could overflow the stack.
impl Drop for Node {
    fn drop(&mut self) {
        let mut parent = lock(&self.parent).take();
        while let Some(node) = parent.and_then(Arc::into_inner) {
            parent = lock(&node.parent).take();
        }
    }
}
