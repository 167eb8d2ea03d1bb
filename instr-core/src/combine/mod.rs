//! Makes one journal of those of a run's ranks: one catalog, one time line, and no arrow that points
//! backward. One rank's journal is open at a time.

mod clocks;
mod gathering;
mod shift;
mod union;

use std::io;
use std::path::PathBuf;

use crate::journal::{
    Alignment, Journal, Manifest, Member, Reader, Record, Snapshot, Stamp, Store, Timeline, Window,
};
use crate::model::{ContainerId, IdVec, SiteId, Time, WorldRank};
use crate::options::Options;
use crate::os::counter::{Reading, TickSource};
use crate::report::{Findings, ProblemKind, counted};
use crate::resolve::{self, Causes, Survey};
use clocks::Clocks;
use shift::Shifts;
use union::Union;

/// How often the records are shifted at most. One pass does unless a clock is very wrong.
const MAX_PASSES: usize = 4;

/// The journal of a rank.
#[derive(Clone)]
pub(crate) struct Part {
    pub path: PathBuf,
    pub member: Member,
    pub alignments: Vec<Alignment>,
    /// Its first and its last.
    pub readings: [Reading; 2],
    /// Whether its tracer was stopped, as `MPI_Finalize` does.
    pub is_finished: bool,
}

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
    copy: Copy,
    /// Those of the lowest rank count.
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
            copy: Copy::beside(beside)?,
            options: None,
            end: Time::ZERO,
            findings: Findings::default(),
        })
    }

    pub fn add(
        &mut self,
        Part { member, readings, .. }: &Part,
        (mut reader, own, mut findings): (Reader<'_>, Manifest, Findings),
    ) -> io::Result<()> {
        let (zero, seconds_per_tick) = self.clocks.scale(member.clock);
        self.end = self.end.max(reader.recalibrate(zero, seconds_per_tick, readings[1].ticks));
        let renumbering = self.union.add(&own.catalog, member.rank);
        let timeline = Timeline::new(
            reader,
            &own.catalog,
            &mut Survey::new(&own.catalog).visitor(&own.catalog),
        )?;
        timeline.for_each(|record| {
            renumbering.apply(record, |record| self.copy.add(record));
            io::Result::Ok(())
        })?;
        timeline.report_damage(&mut findings);
        findings.merge(own.findings);
        for (kind, site, count, text) in findings.iter() {
            let describe = || format!("rank {}: {text}", member.rank);
            self.findings.add_many(kind, renumbering.site(site), count, describe);
        }
        self.options.get_or_insert(own.options);
        Ok(())
    }

    pub fn finish(self) -> io::Result<Combined> {
        let Self { parts, clocks, mut union, copy, options, end, mut findings } = self;
        missing_ranks(parts).for_each(|rank| _ = union.add_rank(rank));
        report_absent(parts, &mut findings);
        clocks.report(&mut findings);
        let ((catalog, owners), options) = (union.finish(), options.unwrap_or_default());
        let manifest =
            Manifest { catalog, options, end, findings, is_combined: true, ..Manifest::default() };
        let (journal, snapshot) = copy.close()?;
        let mut combined = Combined { journal, snapshot, manifest };
        if clocks.are_several() {
            combined.restore_causality(&owners)?;
        }
        Ok(combined)
    }
}

/// The ranks of the run that have no journal among `parts`.
pub(crate) fn missing_ranks(parts: &[Part]) -> impl Iterator<Item = WorldRank> + Clone {
    let is_missing = |rank: &_| parts.binary_search_by_key(rank, |part| part.member.rank).is_err();
    (0..parts.first().map_or(0, |part| part.member.size)).map(WorldRank).filter(is_missing)
}

fn report_absent(parts: &[Part], findings: &mut Findings) {
    let missing = missing_ranks(parts);
    if missing.clone().next().is_some() {
        let describe = || format!("there is no journal of {}", listed(missing));
        findings.add(ProblemKind::MissingRank, SiteId::UNKNOWN, describe);
    }
    let mut unfinished: Vec<_> =
        parts.iter().filter(|part| !part.is_finished).map(|part| part.member.rank).collect();
    unfinished.dedup();
    if !unfinished.is_empty() {
        let describe = || format!("{} never got through MPI_Finalize", listed(unfinished));
        findings.add(ProblemKind::UnfinishedRank, SiteId::UNKNOWN, describe);
    }
}

/// Ranks in rising order, as in `rank 3` or `ranks 0-2, 5`.
fn listed(ranks: impl IntoIterator<Item = WorldRank>) -> String {
    const SHOWN: usize = 8;
    let mut ranges: Vec<[u32; 2]> = Vec::new();
    for WorldRank(rank) in ranks {
        match ranges.last_mut() {
            Some([_, last]) if rank <= *last + 1 => *last = rank,
            _ => ranges.push([rank; 2]),
        }
    }
    let spell = |&[first, last]: &[u32; 2]| match first == last {
        true => first.to_string(),
        false => format!("{first}-{last}"),
    };
    let mut words: Vec<String> = ranges.iter().take(SHOWN).map(spell).collect();
    words.extend((ranges.len() > SHOWN).then(|| "…".into()));
    let is_one = matches!(ranges[..], [[first, last]] if first == last);
    format!("{} {}", if is_one { "rank" } else { "ranks" }, words.join(", "))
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
        self.manifest.findings.add(ProblemKind::ShiftedTimes, SiteId::UNKNOWN, || match count {
            0 => "0 shifts: no call ended before its cause on another rank".into(),
            _ => format!(
                "{} forward, where a call ended before its cause on another rank; the largest is \
                 {largest:.9} s",
                counted(count, "shift")
            ),
        });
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
        let mut copy = Copy::beside(&store)?;
        let causes = Causes::new(resolved);
        let shifts = shift::shift(&timeline, catalog, causes, owners, |record| copy.add(record))?;
        (self.journal, self.snapshot) = copy.close()?;
        Ok(shifts)
    }
}

/// A journal of records that have their times.
struct Copy {
    journal: Journal,
    window: Option<Window>,
    sequence: u64,
}

impl Copy {
    fn beside(other: &Store) -> io::Result<Self> {
        let journal = Journal::start(other.scratch()?, TickSource::best())?;
        Ok(Self { journal, window: None, sequence: 0 })
    }

    fn add(&mut self, record: &Record<'_>) {
        let Record { head, time, context, payload, .. } = *record;
        self.sequence += 1;
        let stamp = Stamp::Given(time, self.sequence);
        self.journal.append(&mut self.window, context, head, stamp, payload);
    }

    /// Fails if a record is lost, since the ranks' journals still have it.
    fn close(self) -> io::Result<(Journal, Snapshot)> {
        let snapshot = self.journal.close();
        if let Some((_, error)) = self.journal.losses() {
            return Err(io::Error::new(error.kind(), error.to_string()));
        }
        Ok((self.journal, snapshot))
    }
}
