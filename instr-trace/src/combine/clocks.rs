//! Puts the ticks of every clock of a run on one time line, without offset or drift.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::Part;
use crate::journal::{Alignment, ClockId};
use crate::model::{SiteId, WorldRank};
use crate::report::{Findings, ProblemKind, counted, listed};

/// Two alignments give a clock's rate only if their errors are at most this part of the time between.
const RATE_ERROR: f64 = 1e-3;

/// How many clocks the report describes one by one.
const DESCRIBED: usize = 8;

/// All ranks that read a clock get the same line, and so keep their order exactly.
struct Clock {
    ranks: Vec<WorldRank>,
    host: String,
    first: Alignment,
    /// Unless the run ended without one, or too soon to tell a rate.
    last: Option<Alignment>,
    nanos_per_tick: f64,
}

impl Clock {
    fn of(parts: &[&Part]) -> Self {
        let alignments = || parts.iter().flat_map(|part| part.alignments.iter().copied());
        let readings = || parts.iter().flat_map(|part| part.readings);
        let (start, end) =
            (readings().min().unwrap_or_default(), readings().max().unwrap_or_default());
        let unaligned =
            Alignment { ticks: start.ticks, nanos: start.nanos, reference: start.nanos, error: 0 };
        let first = alignments().min().unwrap_or(unaligned);
        let last = alignments().max().filter(|last| {
            let error = first.error.saturating_add(last.error) as f64;
            error < RATE_ERROR * between(first.reference, last.reference)
        });
        let (nanos, ticks) = match last {
            Some(last) => (between(first.reference, last.reference), last.ticks - first.ticks),
            None => (between(start.nanos, end.nanos), end.ticks - start.ticks),
        };
        Self {
            ranks: parts.iter().map(|part| part.member.rank).collect(),
            host: parts[0].member.host.clone(),
            first,
            last,
            nanos_per_tick: if ticks > 0 && nanos > 0.0 { nanos / ticks as f64 } else { 1.0 },
        }
    }

    /// The nanoseconds from `origin`, on the reference, to `ticks`.
    fn nanos_at(&self, ticks: u64, origin: u64) -> f64 {
        between(origin, self.first.reference)
            + between(self.first.ticks, ticks) * self.nanos_per_tick
    }

    /// The seconds by which its system clock is ahead of the reference.
    fn offset(&self) -> f64 {
        between(self.first.reference, self.first.nanos) * 1e-9
    }

    fn describe(&self) -> String {
        let (ranks, host) = (listed(&self.ranks), self.host.escape_debug());
        let (offset, error) = (self.offset(), self.first.error as f64 * 1e-9);
        let drift = self.last.map_or("not measured".into(), |last| {
            let elapsed = between(self.first.reference, last.reference);
            let rate = between(self.first.nanos, last.nanos) / elapsed;
            let error = (self.first.error + last.error) as f64 / elapsed;
            format!("{:+.1} ppm (within {:.1} ppm)", (rate - 1.0) * 1e6, error * 1e6)
        });
        format!("{ranks} on {host}: offset {offset:+.6} s (within {error:.6} s), drift {drift}")
    }
}

fn between(earlier: u64, later: u64) -> f64 {
    later.wrapping_sub(earlier) as i64 as f64
}

pub(crate) struct Clocks {
    clocks: BTreeMap<ClockId, Clock>,
    /// The reference's reading when the first rank began to record, which is trace time 0.
    origin: u64,
}

impl Clocks {
    pub fn of(parts: &[Part]) -> Self {
        let mut sharing: BTreeMap<ClockId, Vec<&Part>> = BTreeMap::new();
        parts.iter().for_each(|part| sharing.entry(part.member.clock).or_default().push(part));
        let clocks: BTreeMap<_, _> =
            sharing.into_iter().map(|(id, parts)| (id, Clock::of(&parts))).collect();
        let near = clocks.values().next().map_or(0, |clock| clock.first.reference);
        let start = |part: &Part| clocks[&part.member.clock].nanos_at(part.readings[0].ticks, near);
        let earliest = parts.iter().map(start).fold(f64::INFINITY, f64::min);
        Self { clocks, origin: near.wrapping_add_signed(earliest.floor() as i64) }
    }

    /// Whether the order of two ranks' records may be wrong.
    pub fn are_several(&self) -> bool {
        self.clocks.len() > 1
    }

    /// The ticks of a clock at trace time 0, and the seconds of a tick.
    pub fn scale(&self, id: ClockId) -> (u64, f64) {
        let clock = &self.clocks[&id];
        let ticks = clock.nanos_at(clock.first.ticks, self.origin) / clock.nanos_per_tick;
        let zero = clock.first.ticks.wrapping_sub(ticks.round() as i64 as u64);
        (zero, clock.nanos_per_tick * 1e-9)
    }

    pub fn report(&self, findings: &mut Findings) {
        let is_measured = |clock: &&Clock| clock.ranks[0] != WorldRank(0) && clock.first.error > 0;
        let mut others: Vec<&Clock> = self.clocks.values().filter(is_measured).collect();
        if others.is_empty() {
            return;
        }
        others.sort_by(|a, b| b.offset().abs().total_cmp(&a.offset().abs()));
        let count = counted(others.len() as u64, "clock");
        let mut text = format!("aligned {count} with that of rank 0");
        for clock in others.iter().take(DESCRIBED) {
            _ = write!(text, "\n  {}", clock.describe());
        }
        if others.len() > DESCRIBED {
            _ = write!(text, "\n  and {} with smaller offsets", others.len() - DESCRIBED);
        }
        findings.add(ProblemKind::AlignedClocks, SiteId::UNKNOWN, || text);
    }
}
