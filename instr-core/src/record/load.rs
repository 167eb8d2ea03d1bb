//! Amounts that are added to variables for a while.

use std::panic::Location;
use std::sync::{Arc, Mutex};

use smallvec::SmallVec;

use super::{Handle, thread};
use crate::journal::{Head, Kind, Payload};
use crate::model::TypeId;
use crate::sync::lock;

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

/// The load of a task's own work. While it does other work inside that, only the inner one counts.
pub(crate) struct Charge {
    load: Load,
    /// The task's charge before this one, and the same if this one takes its place on a host.
    previous: Option<Arc<Charge>>,
    outer: Option<Arc<Charge>>,
    /// How many reasons it has not to count: charges inside it, and its end.
    silenced: Mutex<u32>,
}

impl Charge {
    pub fn begin(load: Load) -> Arc<Self> {
        let previous = thread::with(|thread| thread.task.charge.clone()).flatten();
        let outer = previous.clone().filter(|outer| outer.is_on_the_host_of(&load));
        outer.as_ref().inspect(|outer| outer.silence());
        load.add();
        let charge = Arc::new(Self { load, previous, outer, silenced: Mutex::new(0) });
        thread::with(|thread| thread.task.charge = Some(Arc::clone(&charge)));
        charge
    }

    pub fn end(self: &Arc<Self>) {
        self.silence();
        if let Some(outer) = &self.outer {
            let mut silenced = lock(&outer.silenced);
            *silenced -= 1;
            if *silenced == 0 {
                outer.load.apply(Kind::AddVariable, Handle::now);
            }
        }
        thread::with(|thread| {
            if thread.task.charge.as_ref().is_some_and(|own| Arc::ptr_eq(own, self)) {
                thread.task.charge = self.previous.clone();
            }
        });
    }

    fn silence(&self) {
        let mut silenced = lock(&self.silenced);
        if *silenced == 0 {
            self.load.subtract(None);
        }
        *silenced += 1;
    }

    fn is_on_the_host_of(&self, load: &Load) -> bool {
        let host = |load: &Load| load.targets.first().map(|(host, _)| Arc::as_ptr(&host.node));
        host(&self.load) == host(load)
    }
}
