//! A filter's verdicts, worked out once for every call site and value.

use instr_trace::model::{IdVec, SiteId, ValueId};
use instr_trace::options::Filter;

use crate::registry::Registry;

pub(crate) struct Visibility {
    filter: Filter,
    sites: IdVec<SiteId, bool>,
    values: IdVec<ValueId, Verdict>,
}

struct Verdict {
    by_name: Option<bool>,
    /// By the module of its type, for handles, whose calls have no module of their own.
    by_module: bool,
    /// Whether all call sites that name it are hidden.
    unused: bool,
}

impl Visibility {
    /// `None` if the filter has no rule.
    pub fn new(filter: &Filter, registry: &Registry) -> Option<Self> {
        if filter.is_empty() {
            return None;
        }
        let sites = registry.catalog.sites.map(|site| filter.shows_path(&site.function));
        let mut values = registry.catalog.values.map(|value| Verdict {
            by_name: filter
                .shows_name(&value.name)
                .or_else(|| filter.shows_name(value.short_name.as_ref()?)),
            by_module: filter.shows_path(registry.type_modules[value.owner]),
            unused: false,
        });
        for shown in [false, true] {
            for (_, value) in registry.site_values.iter().filter(|&(site, _)| sites[site] == shown)
            {
                value.inspect(|&value| values[value].unused = !shown);
            }
        }
        Some(Self { filter: filter.clone(), sites, values })
    }

    /// Whether `value` is shown at an annotated call site, or with `None`, in a call on a handle.
    pub fn shows(&self, site: Option<SiteId>, value: ValueId) -> bool {
        self.values.get(value).is_none_or(|verdict| {
            // A site that is declared at run time goes by the registered ones of its value.
            let by_site = |site| self.sites.get(site).copied().unwrap_or(!verdict.unused);
            verdict.by_name.unwrap_or_else(|| site.map_or(verdict.by_module, by_site))
        })
    }

    pub fn shows_name(&self, name: &str, path: &str) -> bool {
        self.filter.shows_name(name).unwrap_or_else(|| self.filter.shows_path(path))
    }

    pub fn hides_every_use(&self, value: ValueId) -> bool {
        let verdict = &self.values[value];
        !verdict.by_name.unwrap_or(!verdict.unused)
    }
}
