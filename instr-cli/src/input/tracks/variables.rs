//! Variables. Threads that share one often write its updates slightly out of order, so the last
//! few are held back and sorted.

use std::collections::VecDeque;

use instr_trace::model::{Change, Event};

use super::{Track, TrackId, Tracks};
use crate::input::{ReadError, RepairKind};

const HELD: usize = 16;

#[derive(Default)]
pub(super) struct Variable {
    /// After the updates that have been passed on.
    pub value: Option<f64>,
    held: VecDeque<Update>,
}

#[derive(Clone, Copy)]
struct Update {
    time: f64,
    change: Change,
    amount: f64,
    line: u64,
}

impl Tracks<'_, '_> {
    pub fn update(
        &mut self,
        time: f64,
        id: TrackId,
        change: Change,
        amount: f64,
    ) -> Result<(), ReadError> {
        let line = self.log.line;
        let time = if time < self.track(id).latest { self.advance(time, id) } else { time };
        self.cover(time);
        let held = &mut self.track(id).variable.get_or_insert_default().held;
        let update = Update { time, change, amount, line };
        match held.back() {
            Some(&Update { time: later, .. }) if later > time => {
                held.insert(held.partition_point(|earlier| earlier.time <= time), update);
                self.went_back(line, id, [later, time], "the updates are sorted");
            }
            _ => held.push_back(update),
        }
        self.release(id, HELD - 1)
    }

    pub(super) fn release_all(&mut self, id: TrackId) -> Result<(), ReadError> {
        self.release(id, 0)
    }

    /// Passes the earliest updates on, until only `keep` are held.
    fn release(&mut self, id: TrackId, keep: usize) -> Result<(), ReadError> {
        while let Track { variable: Some(state), container, kind, latest, .. } = self.track(id)
            && state.held.len() > keep
            && let Some(Update { time, change, amount, line }) = state.held.pop_front()
        {
            let before = state.value;
            let value = match change {
                Change::Set => amount,
                Change::Add => before.unwrap_or(0.0) + amount,
                Change::Sub => before.unwrap_or(0.0) - amount,
            };
            state.value = Some(value);
            let event =
                Event::Variable { container: *container, variable: *kind, change, amount, value };
            let starts_stretch = std::mem::replace(latest, time) != time;
            self.counts.variables += u64::from(starts_stretch);
            if before.is_none() && change != Change::Set {
                let name = self.describe(id);
                self.log.add_at(
                    line,
                    RepairKind::ChangeWithoutSet,
                    format_args!("{name} has no value yet; it starts from 0"),
                );
            }
            self.emit(time, &event)?;
        }
        Ok(())
    }
}
