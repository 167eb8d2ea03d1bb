//! What went wrong in calls that leave no record.

use std::panic::Location;

use instr_trace::journal::Entry;
use instr_trace::model::SiteId;
use instr_trace::report::{Findings, ProblemKind};
use instr_trace::sync::lock;

use super::Session;
use crate::session_id::SessionId;

impl Session {
    /// All that has gone wrong so far.
    pub fn findings(&self) -> Findings {
        let mut findings = lock(&self.findings).clone();
        self.strays.add_to(&mut findings);
        self.other_copies.add_to(&mut findings);
        self.reentrant.add_to(&mut findings);
        if let Some((lost, error)) = self.journal.losses() {
            findings.add(ProblemKind::LostRecords, SiteId::UNKNOWN, || {
                format!("the journal stopped growing, and {lost} records were lost: {error}")
            });
        }
        findings
    }

    /// Reports a problem of the call on a handle that leads here.
    #[cold]
    #[track_caller]
    pub fn report(&self, kind: ProblemKind, describe: impl FnOnce() -> String) {
        let location = Location::caller();
        if let Some(site) = self.declare(|declared| declared.site_at(location)) {
            self.report_at(kind, site, describe);
        }
    }

    /// Reports a problem that has no call site.
    pub fn report_unplaced(&self, kind: ProblemKind, describe: impl FnOnce() -> String) {
        self.report_at(kind, SiteId::UNKNOWN, describe);
    }

    /// Whether something of the tracer `owner` may be used here. If not, that is reported.
    #[track_caller]
    pub(in crate::record) fn accepts(&self, owner: SessionId) -> bool {
        if owner != self.id {
            self.report(ProblemKind::ForeignHandle, || {
                "a call was given something of another tracer, which is left out".into()
            });
        }
        owner == self.id
    }

    fn report_at(&self, kind: ProblemKind, site: SiteId, describe: impl FnOnce() -> String) {
        let mut first = None;
        lock(&self.findings).add(kind, site, || first.insert(describe()).clone());
        if let Some(description) = first {
            self.write_first_case(kind, site, description);
        }
    }

    /// Puts a problem in the journal at once, so that it is known even if the process dies.
    pub(super) fn write_first_case(&self, kind: ProblemKind, site: SiteId, description: String) {
        if self.is_recording() && lock(&self.journaled).insert((kind, site)) {
            self.journal.define(&Entry::Finding { kind, site, count: 1, description });
        }
    }

    /// Puts the cases in the journal that aren't there yet. A reader adds up the counts.
    pub(super) fn write_findings(&self, findings: &Findings) {
        let journaled = std::mem::take(&mut *lock(&self.journaled));
        for (kind, site, count, description) in findings.iter() {
            let count = count - u64::from(journaled.contains(&(kind, site)));
            if count > 0 {
                let description = description.into();
                self.journal.define(&Entry::Finding { kind, site, count, description });
            }
        }
    }
}
