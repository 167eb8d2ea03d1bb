//! The use of hosts and links.

use std::fmt;
use std::panic::Location;

use instr_trace::model::TypeId;
use smallvec::SmallVec;

use super::Category;
use crate::Container;
use crate::Seconds;
use crate::built_in::platform::{BandwidthUsed, Host, NetLink, SpeedUsed};
use crate::record::{Handle, Load};
use crate::registry::id_of;

#[derive(Clone, Copy)]
pub(super) enum Resource {
    Host,
    Link,
}

impl Resource {
    /// What the names of its categories' variables start with.
    pub fn prefix(self) -> char {
        ['p', 'b'][self as usize]
    }

    pub fn container_type(self) -> TypeId {
        [id_of::<Host>, id_of::<NetLink>][self as usize]()
    }

    /// The variable that counts all use.
    fn used(self) -> TypeId {
        [id_of::<SpeedUsed>, id_of::<BandwidthUsed>][self as usize]()
    }
}

/// The use of each of `containers` at `rate`.
#[track_caller]
pub(super) fn load<'a>(
    containers: impl IntoIterator<Item = &'a Handle>,
    resource: Resource,
    rate: f64,
    category: Option<&Category>,
) -> Load {
    let mut targets = SmallVec::new();
    for container in containers {
        targets.push((container.clone(), resource.used()));
        if let Some(category) = category {
            let variables = category.variables_on(container, resource);
            targets.extend(variables.iter().map(|&variable| (container.clone(), variable)));
        }
    }
    Load { targets, rate, location: Location::caller() }
}

impl Container<Host> {
    /// Begins to use `speed` flop/s of the host: in `speed_used`, and in the variable of the
    /// category if it isn't `None`.
    #[track_caller]
    pub fn usage<'a>(&self, speed: f64, category: impl Into<Option<&'a Category>>) -> UsageGuard {
        UsageGuard::begin(load([&self.handle], Resource::Host, speed, category.into()))
    }
}

impl Container<NetLink> {
    /// Begins to use `bandwidth` bytes/s of the link: in `bandwidth_used`, and in the variable of
    /// the category if it isn't `None`.
    #[track_caller]
    pub fn usage<'a>(
        &self,
        bandwidth: f64,
        category: impl Into<Option<&'a Category>>,
    ) -> UsageGuard {
        UsageGuard::begin(load([&self.handle], Resource::Link, bandwidth, category.into()))
    }
}

/// The use of a host, a link or a route. It lasts until it is ended or dropped.
///
/// Uses may be told in any order. The times of one use must not go back, or they are clamped and
/// reported.
#[must_use = "the use ends when this is dropped"]
pub struct UsageGuard {
    load: Load,
    end: Option<f64>,
}

impl UsageGuard {
    pub(super) fn begin(mut load: Load) -> Self {
        load.add();
        Self { load, end: None }
    }

    /// Goes on at another rate from now on, as when a resource is shared anew.
    pub fn set_rate(&mut self, rate: f64) {
        self.change_rate(None, rate);
    }

    /// Like [`set_rate`](Self::set_rate), at `time` whatever the clock says.
    pub fn set_rate_at(&mut self, time: impl Seconds, rate: f64) {
        self.change_rate(Some(time.into_seconds()), rate);
    }

    fn change_rate(&mut self, seconds: Option<f64>, rate: f64) {
        self.load.subtract(seconds);
        self.load.rate = rate;
        self.load.add();
    }

    /// Ends the use now.
    pub fn end(self) {}

    /// Ends the use at `time`, whatever the clock says.
    pub fn end_at(mut self, time: impl Seconds) {
        self.end = Some(time.into_seconds());
    }
}

impl Drop for UsageGuard {
    fn drop(&mut self) {
        self.load.subtract(self.end);
    }
}

impl fmt::Debug for UsageGuard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("UsageGuard").field("rate", &self.load.rate).finish_non_exhaustive()
    }
}
