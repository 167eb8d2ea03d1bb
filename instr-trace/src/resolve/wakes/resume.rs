//! Pairs waits and wake-ups across flushes.

use std::io;

use super::pairing::OpenWaits;
use super::{Locks, RowId, Rows, Wakes};
use crate::journal::Timeline;
use crate::model::{Catalog, Time};
use crate::resolve::step::Steps;
use crate::spill::Table;

/// The pairing as it is after the records before `until`.
pub(in crate::resolve) struct ResumableWakes {
    open: OpenWaits,
    /// `None` while they are lent.
    rows: Option<Rows>,
    until: Time,
    /// The verdicts of the last flush.
    locks: Locks,
    /// The wake-ups before this time were taken to have all their arrows.
    pub settled: Time,
}

impl ResumableWakes {
    pub fn new() -> Self {
        let (until, settled) = (Time::ZERO, Time::ZERO);
        Self { open: OpenWaits::new(), rows: None, until, locks: Locks::default(), settled }
    }

    /// Pairs the records before `until` for good, and the rest until the result is given back.
    /// `None` if the new records change what was settled.
    pub fn pair(
        &mut self,
        timeline: &mut Timeline<'_>,
        until: Time,
        catalog: &Catalog,
        steps: &mut Steps,
    ) -> io::Result<Option<Wakes>> {
        let new = || Rows(Table::new(timeline.spill_location(), 0));
        let mut rows = self.rows.take().unwrap_or_else(new);
        let span = std::mem::replace(&mut self.until, until)..until;
        let lasting = self.open.advance(timeline.limit_to(span), catalog, (steps, &mut rows))?;
        rows.0.save();
        let (mut rest, timeline) = (self.open.clone(), timeline.limit_to(until..Time::MAX));
        let provisional = rest.advance(timeline, catalog, (steps, &mut rows))?;
        if lasting.min(provisional) < self.settled || !rest.locks.agrees_with(&self.locks) {
            return Ok(None);
        }
        let settled = until.min(provisional).min(self.open.earliest_pending_wake());
        self.settled = self.settled.max(settled);
        Ok(Some(Wakes { rows, locks: rest.locks, last: RowId::default() }))
    }

    pub fn take_back(&mut self, Wakes { rows, locks, .. }: Wakes) -> io::Result<()> {
        self.locks = locks;
        self.rows.insert(rows).0.roll_back()
    }
}
