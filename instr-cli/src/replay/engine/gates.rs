//! Points at which some flows arrive, and for which others wait.

use std::collections::hash_map::Entry;

use instr_trace::model::{ContainerId, WaitKind};
use smallvec::SmallVec;

use super::stretch::{Met, Origin};
use super::{Engine, Progress, RunnerId};
use crate::replay::{Edge, GateId};

/// The two latest arrivals, so that each reader can leave out its own.
#[derive(Default)]
struct Latest([Option<(f64, ContainerId)>; 2]);

impl Latest {
    fn add(&mut self, time: f64, row: ContainerId) {
        let is_later = |other: Option<(f64, _)>| other.is_none_or(|other| time > other.0);
        if is_later(self.0[0]) {
            self.0 = [Some((time, row)), self.0[0]];
        } else if is_later(self.0[1]) {
            self.0[1] = Some((time, row));
        }
    }

    fn without(&self, row: Option<ContainerId>) -> Option<(f64, ContainerId)> {
        self.0.into_iter().flatten().find(|arrival| Some(arrival.1) != row)
    }
}

#[derive(Default)]
pub(super) struct Gate {
    predicted: Latest,
    measured: Latest,
    arrivals: u32,
    readers: u32,
    /// How many arrivals and readers it will have had.
    totals: Option<(u32, u32)>,
    /// The runners that are blocked on it, and the fewest arrivals that one of them needs.
    waiters: SmallVec<[RunnerId; 1]>,
    needed: u32,
}

impl Engine<'_> {
    /// Changes a gate, and forgets it once all have used it.
    fn with_gate<T>(&mut self, id: GateId, change: impl FnOnce(&mut Gate) -> T) -> T {
        let mut entry = match self.gates.entry(id) {
            Entry::Occupied(entry) => entry,
            Entry::Vacant(entry) => entry.insert_entry(Gate::default()),
        };
        let (result, gate) = (change(entry.get_mut()), entry.get());
        if gate.totals == Some((gate.arrivals, gate.readers)) {
            entry.remove();
        }
        result
    }

    pub(super) fn arrive(&mut self, id: RunnerId, gate: GateId, times: (f64, f64), single: bool) {
        let (measured, offset) = times;
        let (predicted, row) = (self.time_of(id, offset), self.runner(id).row);
        let woken = self.with_gate(gate, |gate| {
            gate.predicted.add(predicted, row);
            gate.measured.add(measured, row);
            gate.arrivals += 1;
            gate.totals = gate.totals.or(single.then_some((1, 1)));
            let is_open = gate.arrivals >= gate.needed;
            if is_open { std::mem::take(&mut gate.waiters) } else { SmallVec::new() }
        });
        woken.into_iter().for_each(|waiter| self.wake(waiter));
    }

    pub(super) fn close(&mut self, gate: GateId, arrivals: u32, readers: u32) {
        self.with_gate(gate, |gate| gate.totals = Some((arrivals, readers)));
    }

    pub(super) fn await_gate(&mut self, id: RunnerId, edge: Edge) -> Progress {
        let own = Some(self.runner(id).row).filter(|_| edge.arrivals > 1);
        let read = self.with_gate(edge.gate, |gate| {
            if gate.arrivals < edge.arrivals {
                let is_first = gate.waiters.is_empty();
                gate.needed = if is_first { edge.arrivals } else { gate.needed.min(edge.arrivals) };
                gate.waiters.push(id);
                return None;
            }
            gate.readers += 1;
            Some(gate.predicted.without(own).zip(gate.measured.without(own)))
        });
        let Some(last) = read else { return Progress::Blocked };
        if let Some(((predicted, cause), (measured, _))) = last {
            let met = Met {
                origin: Origin::Gate { hops: edge.hops },
                kind: WaitKind::ALL[usize::from(edge.kind)],
                cause,
                predicted: predicted + edge.delay.0 * self.scenario.scale(edge.delay.1),
                measured: measured + edge.delay.0,
                class: edge.class,
                handshake: None,
                modelled: None,
            };
            self.runner(id).met.push(met);
        }
        Progress::Next
    }
}
