//! Sends steps to the ranks that pair them.

use std::io;

use rustc_hash::FxHashMap;

use super::{Exchange, Round, time};
use crate::model::{Behavior, CommunicatorId, IdVec, SiteId, WorldRank};
use crate::resolve::step::{Detail, Mark, Step, StepId, StepKind};
use crate::spill::{Spilled, Tape, Words, pair, put, put_bytes, unpair};
use crate::transport::{Transport, needs_all_journals};

/// A step of another rank: its id here, and its id there.
pub(super) struct Imported(pub StepId, pub StepId);

impl Spilled for Imported {
    fn write(&self, block: &mut Vec<u8>) {
        put(block, [self.0.index(), self.1.index()]);
    }

    fn read(words: &mut Words<'_>) -> Self {
        Self(StepId::FIRST.plus(words.word()), StepId::FIRST.plus(words.word()))
    }
}

impl Exchange<'_> {
    /// Returns the steps that have come from the others.
    pub(super) fn export(&mut self, ranks: &mut dyn Transport) -> io::Result<Tape<Imported>> {
        let (mut own, mut imported) =
            (self.table.steps.ids(), Tape::new(self.table.steps.location()));
        let mut collectives_on: IdVec<CommunicatorId, usize> = IdVec::default();
        let sites = self.catalog.sites.iter();
        let sites =
            sites.filter_map(|(id, site)| Some((site.operation?.name.as_bytes(), id))).collect();
        self.in_rounds(
            ranks,
            || Ok(own.next()),
            |exchange, id, round| exchange.export_step(id, &mut collectives_on, round),
            |exchange, from, bytes| {
                let mut words = Words::of(bytes);
                while !words.is_empty() {
                    imported.push(&exchange.import_step(from, &mut words, &sites)?)?;
                }
                Ok(())
            },
        )?;
        Ok(imported)
    }

    fn export_step(
        &mut self,
        id: StepId,
        collectives_on: &mut IdVec<CommunicatorId, usize>,
        round: &mut Round,
    ) -> io::Result<()> {
        let (steps, groups) = (&mut self.table.steps, &self.table.groups);
        let mut step = steps.get(id)?;
        let operation = self.catalog.sites[step.site].operation;
        match (operation.map(|operation| operation.behavior), step.kind) {
            (_, StepKind::Void) => return Ok(()),
            (Some(Behavior::Collective(_)), _) => self.communicators.show(&step),
            (Some(Behavior::Transfer(_)), _) if step.bytes.is_some() => {
                self.communicators.show(&step)
            }
            // Its arrow would end with a call of the sender.
            (_, StepKind::Receive) if step.is(Mark::Freed) => {
                return Err(needs_all_journals("the request of a receive was freed"));
            }
            _ => {}
        }
        let (key, bytes) = (
            self.communicators.key(step.communicator),
            step.bytes.map_or(0, |it| it.saturating_add(1)),
        );
        let head = |kind: StepKind| pair(step.marks() << 8 | kind as u32, step.peer.0);
        let common =
            |kind| [id.index(), head(kind), key, bytes, step.began.bits(), step.ended.bits()];
        match step.kind {
            StepKind::Send => {
                let ready = step.awaited.map(|it| steps.get(it)).transpose()?;
                let ready = ready.map_or(0, |ready| ready.began.bits() + 1);
                round.add(step.peer, |message| {
                    put(message, common(StepKind::Send));
                    put(message, [step.tag as u64, ready]);
                });
            }
            StepKind::Collective if !step.is(Mark::Inner) => {
                let members = groups.get(step.communicator).map_or(&[][..], |it| it.members());
                let earlier = collectives_on.grow_to(step.communicator);
                let Some(&owner) = members.get(*earlier % members.len().max(1)) else {
                    return Ok(());
                };
                *earlier += 1;
                let count = if let Detail::Sizes(_) = step.detail { members.len() } else { 0 };
                let sizes = steps.list(step.detail, count)?;
                round.add(owner, |message| {
                    put(message, common(StepKind::Collective));
                    put_bytes(message, operation.map_or("", |it| it.name).as_bytes());
                    put(message, [count as u64]);
                    sizes.into_iter().for_each(|size| put(message, [size]));
                });
            }
            _ => return Ok(()),
        }
        step.mark(Mark::Exported, true);
        steps.set(id, step)
    }

    /// `sites` has one for each operation, by its name.
    fn import_step(
        &mut self,
        from: WorldRank,
        words: &mut Words<'_>,
        sites: &FxHashMap<&[u8], SiteId>,
    ) -> io::Result<Imported> {
        let [origin, head, key, bytes, began, ended] = std::array::from_fn(|_| words.word());
        let (head, peer) = unpair(head);
        let unknown = || needs_all_journals("the ranks disagree on a communicator or an operation");
        let mut step = Step::with_marks(head >> 8);
        (step.rank, step.container, step.peer) = (from, self.containers[from], WorldRank(peer));
        step.communicator = self.communicators.find(key).ok_or_else(unknown)?;
        (step.bytes, step.began, step.ended) = (bytes.checked_sub(1), time(began), time(ended));
        if head as u8 == StepKind::Send as u8 {
            (step.kind, step.tag) = (StepKind::Send, words.word() as i64);
            let ready = words.word().checked_sub(1);
            step.awaited = ready.map(|ready| self.add_stub(from, time(ready))).transpose()?;
        } else {
            step.kind = StepKind::Collective;
            step.site = *sites.get(words.bytes()).ok_or_else(unknown)?;
            let sizes = Vec::from_iter((0..words.word()).map(|_| words.word()));
            if !sizes.is_empty() {
                step.detail = self.table.steps.push_list(&sizes)?;
            }
        }
        Ok(Imported(self.table.steps.push(step)?, StepId::FIRST.plus(origin)))
    }
}
