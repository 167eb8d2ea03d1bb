//! What the slowest calls spent their time in: the self time of each state on their row meanwhile.

use std::collections::BTreeMap;

use instr_trace::model::{Catalog, ContainerId, IdVec, TypeId};

use super::calls::Call;
use super::stack::Stack;
use crate::analysis::intake::{Actors, StateId, States};
use crate::analysis::summary::{ExtraValue, SlowCall, TimeIn};

struct Breakdown<'a> {
    state: StateId,
    call: &'a Call,
    /// How far its time has been counted.
    counted: f64,
    seconds: BTreeMap<StateId, f64>,
}

#[derive(Default)]
struct Row<'a> {
    /// The calls that have yet to start, the earliest last.
    coming: Vec<Breakdown<'a>>,
    running: Vec<Breakdown<'a>>,
}

pub struct Breakdowns<'a> {
    states: &'a States,
    actors: &'a Actors<'a>,
    apart: &'a [TypeId],
    rows: IdVec<ContainerId, Row<'a>>,
    done: Vec<Breakdown<'a>>,
}

impl<'a> Breakdowns<'a> {
    pub fn new(
        calls: impl Iterator<Item = (StateId, &'a Call)>,
        states: &'a States,
        actors: &'a Actors<'a>,
        apart: &'a [TypeId],
    ) -> Self {
        let mut calls: Vec<_> = calls.collect();
        calls.sort_by(|a, b| b.1.start.total_cmp(&a.1.start));
        let mut rows = actors.spans.map(|_| Row::default());
        for (state, call) in calls {
            let seconds = BTreeMap::new();
            rows[call.row].coming.push(Breakdown { state, call, counted: call.start, seconds });
        }
        Self { states, actors, apart, rows, done: Vec::new() }
    }

    /// Counts a row's time up to a change of its `stack`.
    #[inline]
    pub fn advance(&mut self, row: ContainerId, time: f64, stack: &Stack) {
        let Row { coming, running } = &mut self.rows[row];
        while let Some(started) = coming.pop_if(|next| next.call.start < time) {
            running.push(started);
        }
        if !running.is_empty() {
            self.count(row, time, stack);
        }
    }

    #[inline(never)]
    fn count(&mut self, row: ContainerId, time: f64, stack: &Stack) {
        let (running, innermost) = (&mut self.rows[row].running, stack.innermost(self.apart));
        for it in running.iter_mut().filter(|it| it.counted < time) {
            let own = self.states.defs[it.state].kind;
            let state =
                if self.apart.contains(&own) { stack.find(|kind| kind == own) } else { innermost };
            *it.seconds.entry(state.unwrap_or(it.state)).or_default() += time - it.counted;
            it.counted = time;
        }
        self.done.extend(running.extract_if(.., |it| it.call.end <= time));
    }

    /// The slowest first.
    pub fn finish(mut self) -> Vec<SlowCall> {
        let state = |id: StateId| self.states.defs[id].state.clone();
        // Calls that are equal in all else are listed by row, in whatever order they were read.
        self.done.sort_by_key(|breakdown| breakdown.call.row);
        let rows = self.done.iter().map(|Breakdown { state: id, call, seconds, .. }| {
            let parts = seconds.iter().map(|(&id, &seconds)| TimeIn { state: state(id), seconds });
            let mut time_in: Vec<_> = parts.collect();
            time_in.sort_by(|a, b| b.seconds.total_cmp(&a.seconds).then(a.state.cmp(&b.state)));
            SlowCall {
                state: state(*id),
                place: self.actors.place(call.row, (call.start, call.end)),
                seconds: call.end - call.start,
                data: fields(call, self.actors.catalog),
                time_in,
            }
        });
        let mut rows: Vec<_> = rows.collect();
        rows.sort_by(|a, b| {
            let by_start = a.place.start.total_cmp(&b.place.start);
            b.seconds.total_cmp(&a.seconds).then(by_start).then_with(|| a.state.cmp(&b.state))
        });
        rows
    }
}

/// The fields that have a value. One of the pop replaces one of the push that has its name.
fn fields(call: &Call, catalog: &Catalog) -> Vec<(String, ExtraValue)> {
    let mut fields: Vec<(String, ExtraValue)> = Vec::new();
    for data in call.data.iter().flatten() {
        data.with(|data| {
            let Some(data) = data else { return };
            for (field, &value) in catalog.layouts[data.layout].fields.iter().zip(data.values) {
                if let Some(value) = ExtraValue::of(value) {
                    fields.retain(|(name, _)| *name != field.name);
                    fields.push((field.name.clone(), value));
                }
            }
        });
    }
    fields
}
