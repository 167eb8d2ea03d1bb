//! States, which nest and never go back in time.

use instr_trace::model::{Data, ValueId};

use super::{Track, TrackId, Tracks};
use crate::input::{Item, Limit, Refusal, RepairKind};

impl Tracks<'_, '_> {
    #[inline]
    pub fn push(
        &mut self,
        time: f64,
        id: TrackId,
        value: ValueId,
        extra: Option<Data<'_>>,
    ) -> Result<(), Refusal> {
        let time = self.advance(time, id);
        let track = self.track(id);
        track.depth += 1;
        track.begun.add(time);
        let container = track.container;
        if track.depth as usize > Limit::StateDepth.most() {
            return Err(self.log.past(Limit::StateDepth));
        }
        self.counts.states += 1;
        self.emit(time, &Item::Push { container, value, extra })
    }

    #[inline]
    pub fn pop(&mut self, time: f64, id: TrackId, extra: Option<Data<'_>>) -> Result<(), Refusal> {
        let Track { container, kind: state_type, depth, .. } = *self.track(id);
        if depth == 0 {
            let name = self.describe(id);
            self.log.add(
                RepairKind::PopWithoutPush,
                format_args!("no state is open in {name}; the record is skipped"),
            );
            return Ok(());
        }
        self.track(id).depth -= 1;
        let time = self.advance(time, id);
        self.emit(time, &Item::Pop { container, state_type, extra })
    }

    /// Pops every state, and returns the time at which it did.
    pub fn reset(&mut self, time: f64, id: TrackId) -> Result<f64, Refusal> {
        let time = self.advance(time, id);
        self.cover(time);
        while self.track(id).depth > 0 {
            self.pop(time, id, None)?;
        }
        Ok(time)
    }
}
