//! Tells each rank what pairing has found for the steps that it exported.

use std::io;
use std::rc::Rc;

use super::export::Imported;
use super::{Exchange, Round, time};
use crate::model::{CollectiveCall, Time, WorldRank};
use crate::resolve::CollectiveEntries;
use crate::resolve::match_table::members_of;
use crate::resolve::step::{Mark, Step, StepId, StepKind};
use crate::spill::{Tape, Words, put};
use crate::transport::Transport;

impl Exchange<'_> {
    pub(super) fn return_results(
        &mut self,
        imported: Tape<Imported>,
        ranks: &mut dyn Transport,
    ) -> io::Result<()> {
        // The results of a collective's members are sent together, when its first is met.
        let mut origins = crate::spill::Table::<1>::new(self.table.steps.location(), 0);
        let first = imported.items().next()?.map_or(0, |first| first.0.index());
        imported.for_each(|Imported(id, origin)| {
            (origins.len()..=id.index() - first)
                .try_for_each(|_| origins.push([origin.index()]).map(drop))
        })?;
        let mut imported = imported.forward();
        self.in_rounds(
            ranks,
            || imported.next(),
            |exchange, Imported(id, origin), round| {
                let step = exchange.table.steps.get(id)?;
                match step.kind {
                    StepKind::Send => exchange.tell_sender(&step, origin, round),
                    _ if step.partner != Some(id) => Ok(()),
                    _ => exchange.tell_members(
                        &step,
                        |id| Ok(origins.get(id.index() - first)?[0]),
                        round,
                    ),
                }
            },
            |exchange, from, bytes| {
                let mut words = Words::of(bytes);
                while !words.is_empty() {
                    exchange.take_result(from, &mut words)?;
                }
                Ok(())
            },
        )
    }

    /// Only a send that may have waited for its receive needs to know of it.
    fn tell_sender(&mut self, send: &Step, origin: StepId, round: &mut Round) -> io::Result<()> {
        let Some(receive) = send.partner else { return Ok(()) };
        let receive = self.table.steps.get(receive)?;
        self.is_backward |= receive.is(Mark::Completed) && receive.ended < send.began;
        let had_ended = send.is(Mark::Completed) && send.ended < receive.began;
        if receive.began > send.began && !had_ended && !send.is(Mark::Buffered) {
            round.add(send.rank, |message| put(message, [origin.index(), receive.began.bits()]));
        }
        Ok(())
    }

    /// Each member learns whom it waited for, its size, and the earliest time at which it can have left.
    fn tell_members(
        &mut self,
        first: &Step,
        mut origin_of: impl FnMut(StepId) -> io::Result<u64>,
        round: &mut Round,
    ) -> io::Result<()> {
        let call = self.table.collective(first, self.catalog)?;
        let arrivals = call.as_ref().map(|call| self.arrivals(first, call)).transpose()?;
        for (id, member) in self.table.steps.chain(first.partner, |step| step.next)? {
            let awaited = member.awaited.map(|it| self.table.steps.get(it)).transpose()?;
            let [cause, until] =
                awaited.map_or([0; 2], |it| [u64::from(it.rank.0) + 1, it.began.bits()]);
            let (mut bytes, mut earliest) = (member.bytes, Time::ZERO);
            if let Some((call, arrivals)) = call.as_ref().zip(arrivals.as_ref())
                && let Some(local) = call.members.local_rank(member.rank)
            {
                if call.kind.is_sized_by_root() && local != call.root {
                    bytes = Some(call.bytes[local]);
                }
                earliest = arrivals.earliest_exit(call, local).unwrap_or_default();
            }
            self.is_backward |= member.is(Mark::Completed) && member.ended < earliest;
            let bytes = bytes.map_or(0, |bytes| bytes.saturating_add(1));
            let result = [origin_of(id)?, cause, until, bytes, earliest.bits()];
            round.add(member.rank, |message| put(message, result));
        }
        Ok(())
    }

    fn arrivals(
        &mut self,
        first: &Step,
        call: &Rc<CollectiveCall>,
    ) -> io::Result<CollectiveEntries> {
        let mut arrivals = CollectiveEntries::new(call.members.len());
        let members = members_of(first, &call.members, &mut self.table.steps)?;
        members.iter().enumerate().for_each(|(local, member)| arrivals.enter(local, member.began));
        Ok(arrivals)
    }

    fn take_result(&mut self, from: WorldRank, words: &mut Words<'_>) -> io::Result<()> {
        let id = StepId::FIRST.plus(words.word());
        let mut step = self.table.steps.get(id)?;
        if step.kind == StepKind::Send {
            step.partner = Some(self.add_stub(from, time(words.word()))?);
        } else {
            let [cause, until, bytes, earliest] = std::array::from_fn(|_| words.word());
            let cause = cause.checked_sub(1).map(|rank| WorldRank(rank as u32));
            step.awaited = cause.map(|rank| self.add_stub(rank, time(until))).transpose()?;
            step.bytes = bytes.checked_sub(1);
            if time(earliest) > step.ended {
                step.partner = Some(self.add_stub(from, time(earliest))?);
            }
        }
        self.table.steps.set(id, step)
    }
}
