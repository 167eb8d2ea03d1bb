//! Gathers problems while a trace is written.

use std::collections::BTreeMap;

use super::gaps::{Affected, Gaps};
use super::{CallSite, Problem, ProblemKind, Report};
use crate::model::{Caller, Catalog, SiteId};

/// The problems found so far. Each kind is counted by call site, and described by its first case.
///
/// A cause must be added before its consequences.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    tallies: BTreeMap<TallyKey, Tally>,
    gaps: Gaps,
    pub(crate) unshown: super::Unshown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct TallyKey {
    kind: ProblemKind,
    site: SiteId,
    cause: Option<ProblemKind>,
}

#[derive(Clone, Debug)]
struct Tally {
    count: u64,
    description: String,
}

impl Findings {
    /// Counts a problem. `describe` is called only for the first of its kind at this site.
    pub fn add(&mut self, kind: ProblemKind, site: SiteId, describe: impl FnOnce() -> String) {
        self.add_many(kind, site, 1, describe);
    }

    /// Like [`add`](Self::add), for a problem that arose `count` times.
    pub fn add_many(
        &mut self,
        kind: ProblemKind,
        site: SiteId,
        count: u64,
        describe: impl FnOnce() -> String,
    ) {
        self.add_about(Affected::Anyone, kind, site, count, describe);
    }

    /// Adds a problem that concerns only some ranks. Only their missing records can explain it.
    #[cold]
    pub(crate) fn add_about(
        &mut self,
        affected: Affected<'_>,
        kind: ProblemKind,
        site: SiteId,
        count: u64,
        describe: impl FnOnce() -> String,
    ) {
        let cause = self.gaps.cause_of(kind, affected);
        if cause.is_none() {
            self.gaps.add(kind, affected);
        }
        self.count(TallyKey { kind, site, cause }, count, describe);
    }

    /// Whether such a problem would be a consequence of one that is known.
    pub(crate) fn explain(&self, affected: Affected<'_>, kind: ProblemKind) -> bool {
        self.gaps.cause_of(kind, affected).is_some()
    }

    fn count(&mut self, key: TallyKey, count: u64, describe: impl FnOnce() -> String) {
        let first = || Tally { count: 0, description: describe() };
        self.tallies.entry(key).or_insert_with(first).count += count;
    }

    /// Each kind and call site, with its count and its description.
    pub fn iter(&self) -> impl Iterator<Item = (ProblemKind, SiteId, u64, &str)> {
        let tallies = self.tallies.iter();
        tallies.map(|(it, tally)| (it.kind, it.site, tally.count, tally.description.as_str()))
    }

    /// The kinds and descriptions of the problems that follow from no other.
    pub(super) fn causes(&self) -> impl Iterator<Item = (ProblemKind, &str)> {
        let causes = self.tallies.iter().filter(|(heading, _)| heading.cause.is_none());
        causes.map(|(heading, tally)| (heading.kind, tally.description.as_str()))
    }

    /// Drops the problems that later records may solve, such as a send that has no receive yet.
    pub(crate) fn drop_temporary(&mut self) {
        self.tallies.retain(|key, _| !key.kind.is_temporary());
    }

    /// Adds the problems of `other`.
    pub fn merge(&mut self, other: Self) {
        self.gaps.merge(other.gaps);
        self.unshown.merge(other.unshown);
        for (key, Tally { count, description }) in other.tallies {
            // The former cause may now be a consequence of another problem.
            let earliest = key.cause.unwrap_or(key.kind);
            let cause = self.gaps.cause_of(earliest, Affected::Anyone).or(key.cause);
            self.count(TallyKey { cause, ..key }, count, || description);
        }
    }

    /// Puts the problems and notes into `report`, with their call sites.
    pub fn add_to(self, report: &mut Report, catalog: &Catalog) {
        let problem = |(TallyKey { kind, site, cause }, Tally { count, description })| {
            let site = catalog.sites.get(site).filter(|_| site != SiteId::UNKNOWN);
            let site = site.map(|site| CallSite {
                function: site.function.to_string(),
                file: site.file.to_string(),
                line: site.line,
                caller: match &site.caller {
                    Caller::Function(name) => Some(name.clone()),
                    _ => None,
                },
            });
            Problem { kind, site, cause, count, description, reminder: super::Reminder::default() }
        };
        let mut all: Vec<_> = self.tallies.into_iter().map(problem).collect();
        // The ids of handles' call sites depend on which thread came first.
        all.sort_by(|a, b| (a.cause, a.kind, &a.site).cmp(&(b.cause, b.kind, &b.site)));
        (report.notes, report.problems) = all.into_iter().partition(|found| found.kind.is_note());
    }
}
