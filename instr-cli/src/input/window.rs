//! Cuts a trace down to a stretch of time, as it is read.

use std::io;

use instr_trace::model::{
    CallEnd, Catalog, Change, ContainerId, Dependency, Event, IdVec, OperationFields, Time, TypeId,
    ValueId,
};
use instr_trace::order::Sink;

use super::owned::OwnedData;
use super::{MAX_TIME, ReadError, Reading};

/// The first and the last time that count, in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    pub from: f64,
    pub to: f64,
}

impl Default for Window {
    fn default() -> Self {
        Self { from: -MAX_TIME, to: MAX_TIME }
    }
}

impl Window {
    pub(super) fn in_front_of(self, sink: &mut dyn Sink) -> impl Sink {
        let [from, to] = [self.from, self.to].map(Time::from_finite);
        Clipped { from, to, sink, outside: IdVec::default(), early_values: IdVec::default() }
    }

    /// Fails if the window misses the trace, which must be a mistake.
    pub fn check(self, &Reading { start, end, .. }: &Reading) -> Result<(), ReadError> {
        if self.from <= end && self.to >= start {
            Ok(())
        } else {
            Err(ReadError::WindowMisses { start, end })
        }
    }

    pub(super) fn clip_reading(self, mut reading: Reading) -> Result<Reading, ReadError> {
        self.check(&reading)?;
        reading.is_clipped = self.to < reading.end;
        reading.stuck.retain(|call| call.since.seconds() <= self.to);
        (reading.start, reading.end) = (reading.start.max(self.from), reading.end.min(self.to));
        Ok(reading)
    }
}

/// An open state that began outside the window, and hasn't been passed on.
struct HeldState {
    value: ValueId,
    operation: Option<OperationFields>,
    data: OwnedData,
    is_late: bool,
}

struct Clipped<'a> {
    from: Time,
    to: Time,
    sink: &'a mut dyn Sink,
    outside: IdVec<ContainerId, Vec<HeldState>>,
    /// The values that variables had before the window. They count if their container lives to see it.
    early_values: IdVec<ContainerId, Vec<(TypeId, f64)>>,
}

impl Clipped<'_> {
    /// Begins the container's states that were open at the start of the window.
    fn release(&mut self, container: ContainerId, catalog: &Catalog) -> io::Result<()> {
        let held = self.outside.grow_to(container);
        let early = held.iter().take_while(|state| !state.is_late).count();
        held.drain(..early).try_for_each(|HeldState { value, operation, data, .. }| {
            data.with(|data| {
                let push = Event::Push { container, value, set: false, operation, data };
                self.sink.event(catalog, self.from, &push)
            })?;
            self.sink.cut(container, catalog.values[value].owner);
            Ok(())
        })
    }

    /// Sets one of the container's variables, or all, to their values at the start of the window.
    fn release_values(
        &mut self,
        container: ContainerId,
        only: Option<TypeId>,
        catalog: &Catalog,
    ) -> io::Result<()> {
        let is_due = |(variable, _): &mut (TypeId, f64)| only.is_none_or(|only| only == *variable);
        self.early_values.grow_to(container).extract_if(.., is_due).try_for_each(
            |(variable, value)| {
                let (change, amount) = (Change::Set, value);
                let event = Event::Variable { container, variable, change, amount, value };
                self.sink.event(catalog, self.from, &event)
            },
        )
    }

    /// Forgets the innermost state of a type if it is held, and tells whether it was.
    fn drop_held(&mut self, container: ContainerId, kind: TypeId, catalog: &Catalog) -> bool {
        let held = self.outside.grow_to(container);
        let index = held.iter().rposition(|state| catalog.values[state.value].owner == kind);
        index.map(|index| held.remove(index)).is_some()
    }

    fn clip(&self, call: &CallEnd) -> CallEnd {
        let clip = |time: Time| time.clamp(self.from, self.to);
        let dependency = call.dependency.map(|it| Dependency {
            since: clip(it.since),
            until: clip(it.until),
            ..it
        });
        CallEnd { entered: clip(call.entered), dependency, ..*call }
    }
}

fn has_waited(call: &CallEnd) -> bool {
    call.dependency.is_some_and(|wait| wait.until > wait.since)
}

impl Sink for Clipped<'_> {
    fn event(&mut self, catalog: &Catalog, time: Time, event: &Event<'_>) -> io::Result<()> {
        let (now, window) = (time.clamp(self.from, self.to), self.from..=self.to);
        match *event {
            Event::Push { container, value, operation, data, .. } => {
                if time >= self.from {
                    self.release(container, catalog)?;
                }
                if !window.contains(&time) {
                    let (data, is_late) = (OwnedData::new(data), time > self.to);
                    self.outside.grow_to(container).push(HeldState {
                        value,
                        operation,
                        data,
                        is_late,
                    });
                    return Ok(());
                }
            }
            Event::Pop { container, state_type, site, data, call } => {
                if time > self.from {
                    self.release(container, catalog)?;
                }
                let call = call.map(|call| self.clip(call));
                let event = match (self.drop_held(container, state_type, catalog), &call) {
                    (false, call) => {
                        if time > self.to {
                            self.sink.cut(container, state_type);
                        }
                        Event::Pop { container, state_type, site, data, call: call.as_ref() }
                    }
                    // The wait may have begun before the call, within the window.
                    (true, Some(call)) if has_waited(call) => {
                        Event::Wait { container, call, is_inferred: false }
                    }
                    (true, _) => return Ok(()),
                };
                return self.sink.event(catalog, now, &event);
            }
            Event::Wait { container, call, is_inferred } => {
                let is_inside = window.contains(&call.entered);
                let call = &self.clip(call);
                if !is_inside && !has_waited(call) {
                    return Ok(());
                }
                return self.sink.event(
                    catalog,
                    now,
                    &Event::Wait { container, call, is_inferred },
                );
            }
            Event::LinkStart(arrow, _) | Event::LinkEnd(arrow, _)
                if !arrow.times.iter().all(|time| window.contains(time)) =>
            {
                return Ok(());
            }
            Event::Instant { .. } if !window.contains(&time) => return Ok(()),
            Event::Variable { .. } if time > self.to => return Ok(()),
            // The root is never destroyed.
            Event::Variable { container, variable, value, .. }
                if time < self.from && container != ContainerId::ROOT =>
            {
                let values = self.early_values.grow_to(container);
                values.retain(|&(other, _)| other != variable);
                values.push((variable, value));
                return Ok(());
            }
            Event::Variable { container, variable, .. } => {
                self.release_values(container, Some(variable), catalog)?
            }
            Event::Destroy(container) if time >= self.from => {
                self.release_values(container, None, catalog)?
            }
            _ => {}
        }
        self.sink.event(catalog, now, event)
    }
}
