//! Makes one journal of those of a run's ranks: one catalog, one time line, and no arrow that points
//! backward. One rank's journal is open at a time.

mod clocks;
#[cfg(feature = "parquet")]
mod one_rank;
mod parts;
mod shift;
mod transcript;
mod union;

use std::io;

use crate::journal::{Journal, Manifest, Reader, Snapshot, Store, Timeline};
use crate::model::{ContainerId, IdVec, Time, WorldRank};
use crate::options::Options;
use crate::report::{Affected, Findings, ProblemKind};
use crate::resolve::{self, Orderings, Survey};
pub(crate) use clocks::Clocks;
#[cfg(feature = "parquet")]
pub(crate) use one_rank::shift_rank;
pub(crate) use parts::{Part, missing_ranks};
pub(crate) use shift::Shifts;
use transcript::Transcript;
use union::Union;

/// How often the records are shifted at most. One pass does unless a clock is very wrong.
const MAX_PASSES: usize = 4;

/// The records of all ranks, in a file that vanishes with it.
pub(crate) struct Combined {
    pub journal: Journal,
    pub snapshot: Snapshot,
    pub manifest: Manifest,
}

/// It must be given every part, in order.
pub(crate) struct Combiner<'a> {
    parts: &'a [Part],
    clocks: Clocks,
    union: Union,
    copy: Transcript,
    /// The options of the lowest rank are used.
    options: Option<Options>,
    end: Time,
    findings: Findings,
}

impl<'a> Combiner<'a> {
    /// `parts` are those of one run, by rank. The copy of their records goes `beside` a journal.
    pub fn new(parts: &'a [Part], beside: &Store) -> io::Result<Self> {
        Ok(Self {
            parts,
            clocks: Clocks::of(parts),
            union: Union::default(),
            copy: Transcript::beside(beside)?,
            options: None,
            end: Time::ZERO,
            findings: Findings::default(),
        })
    }

    pub fn add(
        &mut self,
        part: &Part,
        contents: (Reader<'_>, Manifest, Findings),
    ) -> io::Result<()> {
        self.add_scaled(part, self.clocks.scale(part.member.clock), contents)
    }

    fn add_scaled(
        &mut self,
        Part { member, readings, lifetime, .. }: &Part,
        (zero, seconds_per_tick): (u64, f64),
        (mut reader, own, mut findings): (Reader<'_>, Manifest, Findings),
    ) -> io::Result<()> {
        let [first, last] = readings.map(|it| reader.recalibrate(zero, seconds_per_tick, it.ticks));
        let death = Time::from_seconds(first.seconds() + lifetime.seconds()).unwrap_or(last);
        self.end = self.end.max(last).max(death);
        let renumbering = self.union.add(&own.catalog, member.rank, own.options.call_depth.0);
        let timeline = Timeline::new(reader, &own.catalog, &mut ())?;
        timeline.for_each(|record| {
            renumbering.apply(record, |record| self.copy.add(record));
            io::Result::Ok(())
        })?;
        timeline.report_damage(&mut findings);
        findings.merge(own.findings);
        // The ranks that died are named together, at the end.
        let own_findings = findings.iter().filter(|it| it.0 != ProblemKind::UnfinishedProcess);
        for (kind, site, count, text) in own_findings {
            let affected = Affected::Ranks(std::slice::from_ref(&member.rank));
            let describe = || match kind {
                ProblemKind::FlushedTrace => text.into(),
                _ => format!("rank {}: {text}", member.rank),
            };
            self.findings.add_about(affected, kind, renumbering.site(site), count, describe);
        }
        self.options.get_or_insert(own.options);
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<Combined> {
        missing_ranks(self.parts).for_each(|rank| _ = self.union.add_rank(rank));
        parts::report_absent(self.parts, &mut self.findings);
        self.clocks.report(&mut self.findings);
        let has_several_clocks = self.clocks.are_several();
        let (mut combined, owners) = self.close()?;
        if has_several_clocks {
            combined.restore_causality(&owners)?;
        }
        Ok(combined)
    }

    /// Also the rank whose process records each container.
    fn close(self) -> io::Result<(Combined, IdVec<ContainerId, WorldRank>)> {
        let Self { union, copy, options, end, findings, .. } = self;
        let ((catalog, owners), options) = (union.finish(), options.unwrap_or_default());
        let manifest =
            Manifest { catalog, options, end, findings, is_combined: true, ..Manifest::default() };
        let (journal, snapshot) = copy.close()?;
        Ok((Combined { journal, snapshot, manifest }, owners))
    }
}

impl Combined {
    fn restore_causality(&mut self, owners: &IdVec<ContainerId, WorldRank>) -> io::Result<()> {
        let (mut count, mut largest) = (0, 0.0);
        for _ in 0..MAX_PASSES {
            let shifts = self.shift(owners)?;
            (count, largest) = (count + shifts.count, shifts.largest.max(largest));
            if !shifts.are_estimated {
                break;
            }
        }
        Shifts { count, largest, ..Shifts::default() }.report(&mut self.manifest.findings);
        Ok(())
    }

    fn shift(&mut self, owners: &IdVec<ContainerId, WorldRank>) -> io::Result<Shifts> {
        let (store, catalog) = (self.journal.store(), &self.manifest.catalog);
        let (reader, _) = Reader::open(&store, self.snapshot)?;
        let mut survey = Survey::new(catalog);
        let timeline = Timeline::new(reader, catalog, &mut survey.visitor(catalog))?;
        // What is wrong is found again when the trace is written.
        let resolved =
            resolve::resolve(&timeline, &survey, &self.manifest, false, &mut Findings::default())?;
        let mut copy = Transcript::beside(&store)?;
        let causes = Orderings::new(resolved);
        let shifts = shift::shift(&timeline, catalog, causes, owners, |record| copy.add(record))?;
        (self.journal, self.snapshot) = copy.close()?;
        Ok(shifts)
    }
}
