//! Puts the records of one rank on the time line of its run, without the journals of the others.

use std::io;

use super::shift::{Process, Shifts};
use super::transcript::Transcript;
use super::{Combined, Combiner, Part};
use crate::journal::{Journal, Manifest, Reader, Record, Snapshot, Store, Timeline};
use crate::model::{Catalog, Time, WorldRank};
use crate::report::Findings;
use crate::resolve::{OrderingPoint, Orderings};

impl Combined {
    /// `scale` is that of the rank's clock. The catalog gets a container for every rank.
    pub fn of_rank(
        part: &Part,
        scale: (u64, f64),
        beside: &Store,
        contents: (Reader<'_>, Manifest, Findings),
    ) -> io::Result<Self> {
        let mut combiner = Combiner::new(std::slice::from_ref(part), beside)?;
        combiner.add_scaled(part, scale, contents)?;
        (0..part.member.size).for_each(|rank| _ = combiner.union.add_rank(WorldRank(rank)));
        Ok(combiner.close()?.0)
    }
}

/// Copies the rank's records, moved forward so that none comes before its cause as that stands now.
pub(crate) fn shift_rank(
    timeline: &Timeline<'_>,
    catalog: &Catalog,
    mut causes: Orderings,
    beside: &Store,
) -> io::Result<((Journal, Snapshot), Shifts)> {
    let (mut copy, mut process) = (Transcript::beside(beside)?, Process::default());
    let mut shifts = Shifts::default();
    timeline.for_each(|record| {
        let earliest = causes.points_of(record, catalog)?.into_iter().map(|point| match point {
            OrderingPoint::End { started, .. } => started,
            _ => Time::ZERO,
        });
        let time = process.advance(record.time, earliest.max().unwrap_or_default(), &mut shifts);
        copy.add(&Record { time, ..*record });
        io::Result::Ok(())
    })?;
    Ok((copy.close()?, shifts))
}
