//! Amounts that are added to variables for a while.

use std::collections::BTreeMap;
use std::panic::Location;
use std::sync::Arc;

use smallvec::SmallVec;

use super::node::Node;
use super::{Handle, thread};
use crate::journal::{Head, Kind, Payload};
use crate::model::{ContainerId, Strand, TypeId};

/// A rate, and the variables that it counts in.
pub(crate) struct Load {
    pub targets: SmallVec<[(Handle, TypeId); 2]>,
    pub rate: f64,
    /// Where it began, which is the call site of all its records.
    pub location: &'static Location<'static>,
}

impl Load {
    /// Adds the rate at the time of each target's handle.
    pub fn add(&self) {
        self.apply(Kind::AddVariable, Handle::clone);
    }

    /// Subtracts the rate at `seconds`, or else on the tracer's clock.
    pub fn subtract(&self, seconds: Option<f64>) {
        self.apply(Kind::SubVariable, |target| {
            seconds.map_or_else(|| target.now(), |time| target.at(time))
        });
    }

    fn apply(&self, kind: Kind, timed: impl Fn(&Handle) -> Handle) {
        let payload = Payload::of_amount(self.rate);
        for (target, variable) in &self.targets {
            timed(target).write_unordered(
                self.location,
                |site| Head::new(kind, site, variable.0),
                payload.bytes(),
            );
        }
    }
}

impl Handle {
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
        self.session().directory(|directory| directory.charges.update(self));
    }
}

/// The container whose work is charged, and a number that rises.
type Key = (ContainerId, u64);

/// The use of one core by a task. While the task does other work inside it, only that counts.
pub(crate) struct Charge {
    key: Key,
    /// The tasks that it is inside, as far as they have charged anything. Its own is the last.
    tasks: SmallVec<[Strand; 2]>,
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
            let own = thread.context(worker.node.id).strand;
            let around = thread.task.charge.iter().flat_map(|last| &last.tasks).copied();
            around.filter(|&task| task != own).chain([own]).collect()
        })?;
        let session = worker.session();
        let charge = session.directory(|directory| directory.charges.begin(worker, tasks, load))?;
        thread::with(|thread| thread.task.charge = Some(Arc::clone(&charge)));
        Some(charge)
    }

    pub fn end(&self, worker: &Handle) {
        worker.session().directory(|directory| directory.charges.end(self.key));
    }
}

/// A tracer's open charges. They may end in any order.
#[derive(Default)]
pub(super) struct Charges {
    open: BTreeMap<Key, OpenCharge>,
    begun: u64,
}

struct OpenCharge {
    worker: Handle,
    task: Option<Strand>,
    load: Load,
    /// The charge that it takes the place of.
    outer: Option<Key>,
    /// How many take its place. It counts while there is none.
    inner: usize,
}

impl Charges {
    fn begin(&mut self, worker: &Handle, tasks: SmallVec<[Strand; 2]>, load: Load) -> Arc<Charge> {
        let outer = self.innermost(worker, &tasks);
        if let Some(outer) = outer.and_then(|key| self.open.get_mut(&key)) {
            if outer.inner == 0 {
                outer.load.apply(Kind::SubVariable, |host| host.at_time_of(worker));
            }
            outer.inner += 1;
        }
        load.add();
        self.begun += 1;
        let (key, task) = ((worker.node.id, self.begun), tasks.last().copied());
        self.open.insert(key, OpenCharge { worker: worker.now(), task, load, outer, inner: 0 });
        Arc::new(Charge { key, tasks })
    }

    /// The last charge of one of `tasks` on the worker, or on a container around it. One thread may
    /// play many actors, and each of those has a core of its own.
    fn innermost(&self, worker: &Handle, tasks: &[Strand]) -> Option<Key> {
        let last_on = |node: &Node| {
            let mut charges = self.open.range((node.id, 0)..=(node.id, u64::MAX));
            let last = charges.rfind(|(_, open)| open.task.is_some_and(|it| tasks.contains(&it)));
            last.map(|(&key, _)| key)
        };
        last_on(&*Node::nearest(&worker.node, |node| last_on(node).is_some())?)
    }

    fn end(&mut self, key: Key) {
        let Some(ended) = self.open.remove(&key) else { return };
        if ended.inner == 0 {
            ended.load.subtract(None);
        }
        let inside = self.open.values_mut().filter(|open| open.outer == Some(key));
        inside.take(ended.inner).for_each(|open| open.outer = ended.outer);
        if let Some(outer) = ended.outer.and_then(|key| self.open.get_mut(&key)) {
            outer.inner = outer.inner + ended.inner - 1;
            if outer.inner == 0 {
                outer.load.apply(Kind::AddVariable, Handle::now);
            }
        }
    }

    fn update(&mut self, host: &Handle) {
        let is_host = |other: &Handle| other.node.id == host.node.id;
        for open in self.open.values_mut().filter(|open| is_host(&open.load.targets[0].0)) {
            let Some(new_host) = open.worker.enclosing(host.node.kind) else { continue };
            if is_host(&new_host) && open.load.rate == host.rate() {
                continue;
            }
            let apply = |load: &Load, kind| {
                if open.inner == 0 {
                    load.apply(kind, |target| target.at_time_of(host));
                }
            };
            apply(&open.load, Kind::SubVariable);
            open.load.rate = new_host.rate();
            open.load.targets.iter_mut().for_each(|(target, _)| *target = new_host.clone());
            apply(&open.load, Kind::AddVariable);
        }
    }
}
