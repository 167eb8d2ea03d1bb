//! Routes: several links that are used together.

use instr_trace::journal::Kind;

use super::usage::{Resource, load};
use super::{Category, Endpoint, UsageGuard};
use crate::Seconds;
use crate::built_in::platform::NetLink;
use crate::registry::id_of;
use crate::{Container, On, Tracer, VariableType};

/// The links from one place to another. Collect one from links, or ask [`Tracer::route`].
///
/// ```
/// let (route, _) = instr_core::Tracer::builder().capture(|tracer| {
///     let zone = tracer.zone("lyon");
///     let [a, b] = ["a", "b"].map(|name| zone.host(name, 1e9, 1));
///     let wire = zone.link("wire", 1.25e8, 1e-4);
///     wire.connect(&a);
///     wire.connect(&b);
///     let route = tracer.route(&a, &b).unwrap();
///     route.usage(1e6, None).end();
///     route
/// })?;
/// assert_eq!(route.links()[0].name(), "wire");
/// # Ok::<(), instr_core::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Route(Vec<Container<NetLink>>);

impl Tracer {
    /// A route with the fewest links, by what has been connected. `None` if there is none.
    #[track_caller]
    pub fn route<F: Endpoint, T: Endpoint>(
        &self,
        from: &Container<F>,
        to: &Container<T>,
    ) -> Option<Route> {
        if !self.handle().may_meet(&from.handle) || !self.handle().may_meet(&to.handle) {
            return None;
        }
        let links = self
            .handle()
            .session()
            .directory(|directory| directory.way(&from.handle, &to.handle, id_of::<NetLink>()));
        Some(links??.into_iter().map(Container::new).collect())
    }
}

impl Route {
    /// Its links, in order.
    pub fn links(&self) -> &[Container<NetLink>] {
        &self.0
    }

    /// The same route, whose calls are recorded at `time` whatever the clock says.
    #[must_use]
    pub fn at(&self, time: impl Seconds) -> Self {
        let seconds = time.into_seconds();
        self.0.iter().map(|link| link.at(seconds)).collect()
    }

    /// Gives a variable a value on every link.
    #[track_caller]
    pub fn set<V: VariableType + On<NetLink>>(&self, variable: V, value: f64) {
        self.change(Kind::SetVariable, &variable, value);
    }

    /// Adds to a variable on every link.
    #[track_caller]
    pub fn add<V: VariableType + On<NetLink>>(&self, variable: V, amount: f64) {
        self.change(Kind::AddVariable, &variable, amount);
    }

    /// Subtracts from a variable on every link.
    #[track_caller]
    pub fn sub<V: VariableType + On<NetLink>>(&self, variable: V, amount: f64) {
        self.change(Kind::SubVariable, &variable, amount);
    }

    /// Begins to use `bandwidth` bytes/s of every link.
    #[track_caller]
    pub fn usage<'a>(
        &self,
        bandwidth: f64,
        category: impl Into<Option<&'a Category>>,
    ) -> UsageGuard {
        UsageGuard::begin(load(
            self.0.iter().map(|link| &link.handle),
            Resource::Link,
            bandwidth,
            category.into(),
        ))
    }

    #[track_caller]
    fn change(&self, kind: Kind, variable: &impl VariableType, amount: f64) {
        for link in &self.0 {
            link.change(kind, variable, amount);
        }
    }
}

impl FromIterator<Container<NetLink>> for Route {
    fn from_iter<Links: IntoIterator<Item = Container<NetLink>>>(links: Links) -> Self {
        Self(links.into_iter().collect())
    }
}
