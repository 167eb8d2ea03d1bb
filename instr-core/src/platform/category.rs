//! Categories: the kinds of work that resources are used for.

use std::fmt;
use std::sync::Arc;

use super::usage::{Resource, load};
use crate::Tracer;
use crate::built_in::platform::{Categories, Host};
use crate::model::{Color, Origin, TypeId, TypeKind, ValueId};
use crate::record::{Charge, Handle, Wanted, running};
use crate::registry::Described;
use crate::report::ProblemKind;

/// A kind of work. Hosts count its use in the variable `p<name>`, and links in `b<name>`.
#[derive(Clone)]
pub struct Category(Arc<Declared>);

struct Declared {
    root: Handle,
    name: String,
    parent: Option<Category>,
    /// On a host, and on a link.
    variables: [Option<TypeId>; 2],
    value: Option<ValueId>,
}

impl Tracer {
    /// Declares a category. Its colour is `"#rrggbb"`, `"#rgb"` or `"r g b"` from 0 to 1.
    #[track_caller]
    pub fn category(&self, name: &str, color: &str) -> Category {
        Category::declare(self.handle(), name, color, None)
    }

    /// The names of the categories, in the order in which they were declared.
    pub fn categories(&self) -> Vec<String> {
        let categories =
            self.declarations().into_iter().find(|kind| kind.name == Categories::info().name);
        categories.map(|kind| kind.values).unwrap_or_default()
    }
}

impl Category {
    #[track_caller]
    fn declare(root: &Handle, name: &str, color: &str, parent: Option<Self>) -> Self {
        let color = root.color(color, Color::for_name(name));
        let variables = [Resource::Host, Resource::Link].map(|resource| {
            let (name, on) = (&format!("{}{name}", resource.prefix()), resource.container_type());
            root.declare_type(Wanted {
                kind: TypeKind::Variable,
                name,
                on,
                color,
                origin: Origin::Category,
            })
        });
        let value = root.declare_value(Categories::info().id(), name, || color);
        Self(Arc::new(Declared { root: root.clone(), name: name.into(), parent, variables, value }))
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Declares a part of this category. Use counts in the part, and in all that it is part of.
    #[must_use]
    #[track_caller]
    pub fn subcategory(&self, name: &str, color: &str) -> Self {
        Self::declare(&self.0.root, name, color, Some(self.clone()))
    }

    /// Has the calling code use one core of its host for this category, until the guard is dropped.
    ///
    /// The host is the nearest that encloses the current container. While a charge is open inside
    /// another, only the inner one counts. `#[state(category = …)]` does this for a function.
    #[track_caller]
    pub fn charge(&self) -> ChargeGuard {
        if !running() {
            return ChargeGuard::IDLE;
        }
        let Some(host) = Handle::nearest(Host::info().id()) else {
            let describe =
                || format!("a charge to `{}` found no host, and was skipped", self.name());
            self.0.root.session().report(ProblemKind::NoContainer, describe);
            return ChargeGuard::IDLE;
        };
        ChargeGuard(Some(Charge::begin(load([&host], Resource::Host, host.rate(), Some(self)))))
    }

    /// Its variable on a resource, and those of the categories that it is part of.
    #[track_caller]
    pub(super) fn variables_on(&self, container: &Handle, resource: Resource) -> Vec<TypeId> {
        let lineage =
            std::iter::successors(container.may_meet(&self.0.root).then_some(self), |it| {
                it.0.parent.as_ref()
            });
        let mut variables: Vec<_> =
            lineage.filter_map(|category| category.0.variables[resource as usize]).collect();
        // A part that has the name of the whole is the whole.
        variables.dedup();
        variables
    }

    #[track_caller]
    pub(super) fn value_on(&self, container: &Handle) -> Option<ValueId> {
        container.may_meet(&self.0.root).then_some(self.0.value)?
    }
}

/// Charges the calling code's time to a category, until it is dropped.
#[must_use = "the charge ends when this is dropped"]
pub struct ChargeGuard(Option<Arc<Charge>>);

impl ChargeGuard {
    #[doc(hidden)]
    pub const IDLE: Self = Self(None);
}

impl Drop for ChargeGuard {
    fn drop(&mut self) {
        self.0.as_ref().inspect(|charge| charge.end());
    }
}

impl fmt::Debug for Category {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Category").field(&self.name()).finish()
    }
}

impl fmt::Debug for ChargeGuard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("ChargeGuard").finish_non_exhaustive()
    }
}
