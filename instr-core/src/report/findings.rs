//! Gathers problems while a trace is written.

use std::collections::BTreeMap;

use super::{CallSite, Problem, ProblemKind, Report};
use crate::model::{Catalog, SiteId};

/// The problems found so far. Each kind is counted by call site, and described by its first case.
#[derive(Clone, Debug, Default)]
pub(crate) struct Findings(BTreeMap<(ProblemKind, SiteId), (u64, String)>);

impl Findings {
    pub fn add(&mut self, kind: ProblemKind, site: SiteId, describe: impl FnOnce() -> String) {
        self.add_many(kind, site, 1, describe);
    }

    #[cold]
    pub fn add_many(
        &mut self,
        kind: ProblemKind,
        site: SiteId,
        count: u64,
        describe: impl FnOnce() -> String,
    ) {
        self.0.entry((kind, site)).or_insert_with(|| (0, describe())).0 += count;
    }

    /// Each kind and call site, with its count and its description.
    pub fn iter(&self) -> impl Iterator<Item = (ProblemKind, SiteId, u64, &str)> {
        self.0.iter().map(|(&(kind, site), (count, text))| (kind, site, *count, text.as_str()))
    }

    pub fn merge(&mut self, other: Self) {
        for ((kind, site), (count, description)) in other.0 {
            self.add_many(kind, site, count, || description);
        }
    }

    pub fn add_to(self, report: &mut Report, catalog: &Catalog) {
        let mut all: Vec<_> = self
            .0
            .into_iter()
            .map(|((kind, site), (count, description))| {
                let site = catalog.sites.get(site).filter(|_| site != SiteId::UNKNOWN);
                let site = site.map(|site| CallSite {
                    function: site.function.to_string(),
                    file: site.file.to_string(),
                    line: site.line,
                });
                Problem { kind, site, count, description }
            })
            .collect();
        // The ids of handles' call sites depend on which thread came first.
        all.sort_by(|a, b| (a.kind, &a.site).cmp(&(b.kind, &b.site)));
        (report.notes, report.problems) = all.into_iter().partition(|found| found.kind.is_note());
    }
}
