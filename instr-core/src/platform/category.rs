//! Categories: the kinds of work that resources are used for.

use std::fmt;
use std::sync::Arc;

use instr_trace::model::{Color, Origin, TypeId, TypeKind, ValueId};
use instr_trace::report::ProblemKind;

use super::usage::{Resource, load};
use crate::Tracer;
use crate::built_in::platform::{Categories, Host};
use crate::record::{Charge, Handle, Wanted, running};
use crate::registry::{id_of, name_of};

/// A kind of work. Hosts count its use in the variable `p<name>`, and links in `b<name>`.
#[derive(Clone)]
pub struct Category(Arc<Declared>);

struct Declared {
    root: Handle,
    name: String,
    /// On a host, and on a link: its own variable, and those of all that it is part of.
    variables: [Vec<TypeId>; 2],
    value: Option<ValueId>,
}

impl Tracer {
    /// Declares a category. Its colour is `"#rrggbb"`, `"#rgb"` or `"r g b"` from 0 to 1, and with
    /// `""` it gets one from its name. A name that is declared already gives that category, also if
    /// it is a [subcategory](Category::subcategory).
    #[track_caller]
    pub fn category(&self, name: &str, color: &str) -> Category {
        Category::declare(self.handle(), name, color, None)
    }

    /// The names of the categories, in the order in which they were declared.
    pub fn categories(&self) -> Vec<String> {
        let categories =
            self.declarations().into_iter().find(|kind| kind.name == name_of::<Categories>());
        categories.map(|kind| kind.values).unwrap_or_default()
    }
}

impl Category {
    #[track_caller]
    fn declare(root: &Handle, name: &str, color: &str, whole: Option<&Self>) -> Self {
        let color = root.color(color, Color::for_name(name));
        let mut variables = whole.map(|whole| whole.0.variables.clone()).unwrap_or_default();
        for resource in [Resource::Host, Resource::Link] {
            let (name, on) = (&format!("{}{name}", resource.prefix()), resource.container_type());
            let (kind, origin) = (TypeKind::Variable, Origin::Category);
            let own = root.declare_type(Wanted { kind, name, on, color, origin });
            // A part that has the name of a whole is that whole, and counts once.
            let counted = &mut variables[resource as usize];
            counted.extend(own.filter(|own| !counted.contains(own)));
        }
        let first = root.session().directory(|directory| {
            directory.categories.entry(name.into()).or_insert_with(|| variables.clone()).clone()
        });
        let variables = first.filter(|_| whole.is_none()).unwrap_or(variables);
        let value = root.declare_value(id_of::<Categories>(), name, || color);
        Self(Arc::new(Declared { root: root.clone(), name: name.into(), variables, value }))
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Declares a part of this category. Use counts in the part, and in all that it is part of.
    #[must_use]
    #[track_caller]
    pub fn subcategory(&self, name: &str, color: &str) -> Self {
        Self::declare(&self.0.root, name, color, Some(self))
    }

    /// Has the calling code use one core of its host for this category, until the guard is dropped.
    ///
    /// The host is the nearest that encloses the current container, also after a migration. While
    /// a charge is open inside another of the same task and container, only the inner one counts.
    /// `#[state(category = …)]` does this for a function.
    #[track_caller]
    pub fn charge(&self) -> ChargeGuard {
        if !running() {
            return ChargeGuard::IDLE;
        }
        let Some((worker, host)) = Charge::worker_and_host(id_of::<Host>()) else {
            let describe =
                || format!("a charge to `{}` found no host, and was skipped", self.name());
            self.0.root.session().report(ProblemKind::NoContainer, describe);
            return ChargeGuard::IDLE;
        };
        let core = load([&host], Resource::Host, host.rate(), Some(self));
        ChargeGuard(Charge::begin(&worker, core).map(|charge| (worker, charge)))
    }

    /// Its variable on a resource, and those of the categories that it is part of.
    #[track_caller]
    pub(super) fn variables_on(&self, container: &Handle, resource: Resource) -> &[TypeId] {
        if container.may_meet(&self.0.root) { &self.0.variables[resource as usize] } else { &[] }
    }

    #[track_caller]
    pub(super) fn value_on(&self, container: &Handle) -> Option<ValueId> {
        container.may_meet(&self.0.root).then_some(self.0.value)?
    }
}

/// Charges the calling code's time to a category, until it is dropped.
#[must_use = "the charge ends when this is dropped"]
pub struct ChargeGuard(Option<(Handle, Arc<Charge>)>);

impl ChargeGuard {
    const IDLE: Self = Self(None);
}

impl Drop for ChargeGuard {
    fn drop(&mut self) {
        self.0.as_ref().inspect(|(worker, charge)| charge.end(worker));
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
