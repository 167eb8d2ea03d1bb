//! What one rank does for all. Its work grows with the number of ranks, and not with their calls.

use std::io;

use super::messages::{self, Assignment, Outcome};
use crate::combine::{Clocks, Shifts};
use crate::formats::Staged;
use crate::formats::parquet::Description;
use crate::model::{Catalog, SiteId};
use crate::report::{Counts, Findings, Report};

pub(super) struct Collector {
    staged: Staged,
    has_several_clocks: bool,
    description: Description,
    counts: Counts,
    /// A report counts only the states that are no waits.
    own_states: u64,
    shifts: Shifts,
    findings: Findings,
    /// It has the sites of the findings.
    catalog: Catalog,
}

impl Collector {
    pub fn new(staged: Staged) -> Self {
        let (description, counts, own_states, shifts, findings, catalog) = Default::default();
        Self {
            staged,
            has_several_clocks: false,
            description,
            counts,
            own_states,
            shifts,
            findings,
            catalog,
        }
    }

    /// The [`Assignment`] for each rank's description of its journal.
    pub fn assign(&mut self, parts: &[Vec<u8>]) -> Vec<Vec<u8>> {
        let parts = Vec::from_iter(parts.iter().map(|bytes| messages::read_part(bytes)));
        let clocks = Clocks::of(&parts);
        clocks.report(&mut self.findings);
        self.has_several_clocks = clocks.are_several();
        let assignments = parts.iter().map(|part| Assignment {
            folder: self.staged.path().into(),
            scale: clocks.scale(part.member.clock),
            has_several_clocks: clocks.are_several(),
        });
        assignments.map(|assignment| assignment.to_bytes()).collect()
    }

    pub fn add(&mut self, outcome: Outcome) {
        let Outcome { description, counts, own_states, shifts, problems, unshown } = outcome;
        self.description.add_part(description);
        self.counts.containers += counts.containers;
        self.counts.states += counts.states;
        self.counts.links += counts.links;
        self.counts.variables += counts.variables;
        self.counts.events += counts.events;
        self.own_states += own_states;
        self.shifts.count += shifts.count;
        self.shifts.largest = self.shifts.largest.max(shifts.largest);
        self.findings.unshown.merge(unshown);
        for (kind, site, count, text) in problems {
            let sites = &mut self.catalog.sites;
            let site = site.map_or(SiteId::UNKNOWN, |new| {
                let known = sites.iter().find(|(_, it)| {
                    (&it.function, &it.file, it.line, &it.caller)
                        == (&new.function, &new.file, new.line, &new.caller)
                });
                known.map(|(id, _)| id).unwrap_or_else(|| sites.push(new))
            });
            self.findings.add_many(kind, site, count, || text);
        }
    }

    pub fn publish(mut self) -> io::Result<Report> {
        if self.has_several_clocks {
            self.shifts.report(&mut self.findings);
        }
        let omissions = self.findings.omissions();
        self.description.write_whole(self.staged.path(), &omissions, self.counts)?;
        let mut report = self.staged.publish_alone(&mut self.findings)?;
        report.counts = Counts { states: self.own_states, ..self.counts };
        self.findings.add_to(&mut report, &self.catalog);
        Ok(report)
    }
}
