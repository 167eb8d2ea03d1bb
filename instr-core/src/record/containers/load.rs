//! Amounts that are added to variables for a while.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::Location;
use std::sync::Arc;

use instr_trace::journal::{Flag, Head, Kind, Payload};
use instr_trace::model::{ContainerId, TaskId, TypeId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Directory;
use super::node::{Node, When};
use crate::record::Handle;
use crate::record::session::Clock;
use crate::record::thread::{self, Thread};

/// A rate, and the variables that it counts in.
pub(crate) struct Load {
    /// Each container is at the time of the load's last change.
    pub targets: SmallVec<[(Handle, TypeId); 2]>,
    pub rate: f64,
    /// Where it began, which is the call site of all its records.
    pub location: &'static Location<'static>,
}

impl Load {
    /// Adds the rate at the time of the last change, or at first at that of each target's handle.
    pub fn add(&mut self) {
        self.targets.iter_mut().for_each(|(target, _)| target.when = target.pinned(target.when));
        thread::with(|thread| self.apply(thread, Kind::AddVariable, None));
    }

    /// Subtracts the rate at `seconds`, or else on the tracer's clock.
    pub fn subtract(&mut self, seconds: Option<f64>) {
        let Some((target, _)) = self.targets.first() else { return };
        let when = target.pinned(seconds.map_or(When::Now, When::At));
        thread::with(|thread| self.apply(thread, Kind::SubVariable, Some(when)));
    }

    /// The host of a charge, all of whose targets are one host.
    fn host(&self) -> ContainerId {
        self.targets[0].0.node.id
    }

    /// Loads may come in any order, but one that ended before it began would be a negative use.
    /// All times must be pinned, since a lock may be held.
    fn apply(&mut self, thread: &mut Thread, kind: Kind, when: Option<When>) {
        let payload = Payload::of_amount(self.rate);
        for (target, variable) in &mut self.targets {
            let next = Handle { when: when.unwrap_or(target.when), ..target.clone() };
            let goes_back = matches!(
                (target.when, next.when),
                (When::At(last), When::At(next)) if next < last || !next.is_finite()
            );
            if !goes_back {
                *target = next;
            }
            let head = |site| Head::new(kind, site, variable.0).with(Flag::Clamped, goes_back);
            target.clone().write_unordered(thread, self.location, head, payload.bytes());
        }
    }
}

impl Handle {
    /// `when`, with the time that a simulated clock shows in place of "now". That clock may be the
    /// user's function, so no lock may be held.
    fn pinned(&self, when: When) -> When {
        match (when, &self.session().clock) {
            (When::Now, Clock::Simulated(clock)) => When::At(clock.now()),
            _ => when,
        }
    }

    /// Runs `work` on the tracer's charges, with this handle at the pinned time `when`.
    fn with_charges<R>(
        &self,
        when: When,
        work: impl FnOnce(&mut Charges, &mut Thread, &Self) -> R,
    ) -> Option<R> {
        let pinned = Self { when: self.pinned(when), ..self.clone() };
        thread::with(|thread| {
            self.session().directory(|directory| work(&mut directory.charges, thread, &pinned))
        })?
    }

    /// This container or the nearest around it that has the type `kind`, at this one's time.
    pub(crate) fn enclosing(&self, kind: TypeId) -> Option<Self> {
        let node = Node::nearest(&self.node, |node| node.kind == kind)?;
        Some(Self { node, when: self.when })
    }

    /// Whether it is `other`, or inside that.
    pub(crate) fn is_within(&self, other: &Self) -> bool {
        Node::nearest(&self.node, |node| std::ptr::eq(node, &*other.node)).is_some()
    }

    /// Has the charges on this host follow a change of its speed, or a migration away from it.
    pub(crate) fn update_charges(&self) {
        // A clock function may only work inside the simulation, so it isn't asked without need.
        let is_charged =
            |directory: &mut Directory| directory.charges.on_host.contains_key(&self.node.id);
        if self.session().directory(is_charged) == Some(true) {
            self.with_charges(self.when, Charges::update);
        }
    }
}

/// The container whose work is charged, and a number that rises.
type Key = (ContainerId, u64);

/// The use of one core by a task. While the task does other work inside it, only that counts.
pub(crate) struct Charge {
    key: Key,
    /// The tasks that it is inside, as far as they have charged anything. Its own is the last.
    tasks: SmallVec<[TaskId; 2]>,
}

impl Charge {
    /// The innermost container that the calling code runs in and that is on a host, and that host.
    pub fn worker_and_host(host: TypeId) -> Option<(Handle, Handle)> {
        let host = Handle::nearest(host)?;
        let worker = thread::with(|thread| {
            let worker = thread.entered.iter().rfind(|entered| entered.is_within(&host));
            worker.map(|worker| worker.at_time_of(&host))
        });
        Some((worker??, host))
    }

    pub fn begin(worker: &Handle, load: Load) -> Option<Arc<Self>> {
        let tasks = thread::with(|thread| {
            let own = thread.context(worker.node.id).task_id;
            let around = thread.task.charge.iter().flat_map(|last| &last.tasks).copied();
            around.filter(|&task| task != own).chain([own]).collect()
        })?;
        let charge = worker.with_charges(worker.when, |charges, thread, worker| {
            charges.begin(thread, worker, tasks, load)
        })?;
        thread::with(|thread| thread.task.charge = Some(Arc::clone(&charge)));
        Some(charge)
    }

    pub fn end(&self, worker: &Handle) {
        worker.with_charges(When::Now, |charges, thread, worker| {
            charges.end(thread, self.key, worker.when)
        });
    }
}

/// A tracer's open charges. They may end in any order.
#[derive(Default)]
pub(super) struct Charges {
    open: BTreeMap<Key, OpenCharge>,
    on_host: FxHashMap<ContainerId, BTreeSet<Key>>,
    begun: u64,
}

struct OpenCharge {
    worker: Handle,
    task: Option<TaskId>,
    load: Load,
    /// The charge that it takes the place of.
    outer: Option<Key>,
    /// How many take its place. It counts while there is none.
    inner: usize,
}

impl Charges {
    fn begin(
        &mut self,
        thread: &mut Thread,
        worker: &Handle,
        tasks: SmallVec<[TaskId; 2]>,
        mut load: Load,
    ) -> Arc<Charge> {
        let outer = self.innermost(worker, &tasks);
        if let Some(outer) = outer.and_then(|key| self.open.get_mut(&key)) {
            if outer.inner == 0 {
                outer.load.apply(thread, Kind::SubVariable, Some(worker.when));
            }
            outer.inner += 1;
        }
        load.targets.iter_mut().for_each(|(target, _)| target.when = worker.when);
        load.apply(thread, Kind::AddVariable, None);
        self.begun += 1;
        let (key, task) = ((worker.node.id, self.begun), tasks.last().copied());
        self.on_host.entry(load.host()).or_default().insert(key);
        self.open.insert(key, OpenCharge { worker: worker.now(), task, load, outer, inner: 0 });
        Arc::new(Charge { key, tasks })
    }

    /// The last charge of one of `tasks` on the worker, or on a container around it. One thread may
    /// play many actors, and each of those has a core of its own.
    fn innermost(&self, worker: &Handle, tasks: &[TaskId]) -> Option<Key> {
        let last_on = |node: &Node| {
            let mut charges = self.open.range((node.id, 0)..=(node.id, u64::MAX));
            let last = charges.rfind(|(_, open)| open.task.is_some_and(|it| tasks.contains(&it)));
            last.map(|(&key, _)| key)
        };
        last_on(&*Node::nearest(&worker.node, |node| last_on(node).is_some())?)
    }

    fn end(&mut self, thread: &mut Thread, key: Key, now: When) {
        let Some(mut ended) = self.open.remove(&key) else { return };
        self.on_host.entry(ended.load.host()).or_default().remove(&key);
        if ended.inner == 0 {
            ended.load.apply(thread, Kind::SubVariable, Some(now));
        }
        let inside = self.open.values_mut().filter(|open| open.outer == Some(key));
        inside.take(ended.inner).for_each(|open| open.outer = ended.outer);
        if let Some(outer) = ended.outer.and_then(|key| self.open.get_mut(&key)) {
            outer.inner = outer.inner + ended.inner - 1;
            if outer.inner == 0 {
                outer.load.apply(thread, Kind::AddVariable, Some(now));
            }
        }
    }

    fn update(&mut self, thread: &mut Thread, host: &Handle) {
        for key in self.on_host.get(&host.node.id).cloned().unwrap_or_default() {
            let Some(open) = self.open.get_mut(&key) else { continue };
            let Some(new_host) = open.worker.enclosing(host.node.kind) else { continue };
            if new_host.node.id == host.node.id && open.load.rate == host.rate() {
                continue;
            }
            self.on_host.entry(host.node.id).or_default().remove(&key);
            self.on_host.entry(new_host.node.id).or_default().insert(key);
            let counts = open.inner == 0;
            if counts {
                open.load.apply(thread, Kind::SubVariable, Some(host.when));
            }
            open.load.rate = new_host.rate();
            for (target, _) in &mut open.load.targets {
                *target = new_host.at_time_of(target);
            }
            if counts {
                open.load.apply(thread, Kind::AddVariable, None);
            }
        }
    }
}
