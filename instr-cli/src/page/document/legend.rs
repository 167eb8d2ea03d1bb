//! Numbers the values that the marks have. Those of one name and type are one, in all runs.

use std::collections::BTreeMap;

use instr_trace::model::{Color, IdVec, Role, TypeId, TypeKind, ValueId, WaitRole, built_in};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Run;

/// A value's place in the legend.
#[derive(Clone, Copy, Default, Serialize)]
pub struct ValueNumber(u32);

/// A value of a state, link or event type, or a variable.
#[derive(Serialize)]
pub struct Value<'a> {
    kind: &'static str,
    name: &'a str,
    #[serde(rename = "type")]
    type_name: &'a str,
    role: &'static str,
    color: Option<[u8; 3]>,
    /// One for each run.
    totals: Vec<Total>,
}

#[derive(Clone, Default, Serialize)]
struct Total {
    count: u64,
    /// As in the summary, recursive calls count once.
    seconds: f64,
    histogram: BTreeMap<i16, u64>,
}

pub struct Legend<'a> {
    pub values: Vec<Value<'a>>,
    numbers: FxHashMap<(TypeKind, &'a str, &'a str), ValueNumber>,
    runs: usize,
}

impl<'a> Legend<'a> {
    pub fn new(runs: usize) -> Self {
        Self { values: Vec::new(), numbers: FxHashMap::default(), runs }
    }

    /// Adds the values that the run at `index` uses, and returns their numbers.
    pub fn add_values(&mut self, index: usize, run: &Run<'a>) -> IdVec<ValueId, ValueNumber> {
        let catalog = &run.reading.catalog;
        let mut numbers = catalog.values.map(|_| ValueNumber::default());
        let used = run.drawing.totals.iter().filter(|(_, it)| it.count > 0 || it.is_waited_in);
        for (id, totals) in used {
            let value = &catalog.values[id];
            let owner = &catalog.types[value.owner];
            let role = role_name(catalog.role(id), &owner.name);
            numbers[id] = self.number((owner.kind, &owner.name, &value.name), role, value.color);
            let total = self.total(numbers[id], index);
            total.count += totals.count;
            total.seconds += totals.seconds;
            for (&bin, &calls) in &totals.histogram {
                *total.histogram.entry(bin).or_default() += calls;
            }
        }
        for row in &run.summary.states {
            let key = (TypeKind::State, &*row.state.state_type, &*row.state.name);
            if let Some(&number) = self.numbers.get(&key) {
                self.total(number, index).seconds = row.total_seconds;
            }
        }
        numbers
    }

    /// Like [`add_values`](Self::add_values), for variables.
    pub fn add_variables(&mut self, index: usize, run: &Run<'a>) -> IdVec<TypeId, ValueNumber> {
        let types = &run.reading.catalog.types;
        let mut numbers = types.map(|_| ValueNumber::default());
        for (id, &changes) in run.drawing.changes.iter().filter(|(_, changes)| **changes > 0) {
            let name = &types[id].name;
            numbers[id] = self.number((TypeKind::Variable, name, name), "plain", types[id].color);
            self.total(numbers[id], index).count += changes;
        }
        numbers
    }

    fn total(&mut self, number: ValueNumber, run: usize) -> &mut Total {
        &mut self.values[number.0 as usize].totals[run]
    }

    fn number(
        &mut self,
        key @ (kind, type_name, name): (TypeKind, &'a str, &'a str),
        role: &'static str,
        color: Color,
    ) -> ValueNumber {
        *self.numbers.entry(key).or_insert_with(|| {
            let kind = match kind {
                TypeKind::State => "states",
                TypeKind::Link => "links",
                TypeKind::Event => "events",
                _ => "variables",
            };
            let (color, totals) = (chosen_color(name, color), vec![Total::default(); self.runs]);
            self.values.push(Value { kind, name, type_name, role, color, totals });
            ValueNumber(self.values.len() as u32 - 1)
        })
    }
}

/// `Role` in `script/data/trace.js` lists the same.
fn role_name(role: Role, type_name: &str) -> &'static str {
    match role {
        Role::Wait(WaitRole::Blocked) => "blocked",
        Role::Wait(WaitRole::Ready) => "ready",
        Role::Wait(WaitRole::Suspended) => "suspended",
        Role::Wait(_) => "waiting",
        Role::Poll => "poll",
        Role::Structure if type_name == built_in::WAIT_LINK => "wakeup",
        Role::Structure => "structure",
        _ if role.communicates() => "communication",
        _ => "plain",
    }
}

/// `None` for what writers put where nobody chose a colour: SimGrid's white and grey, and our own
/// hash of the name. Those are hard to tell apart.
fn chosen_color(name: &str, color: Color) -> Option<[u8; 3]> {
    // Files round their colours.
    let is_near = |Color(other)| color.0.iter().zip(other).all(|(a, b)| (a - b).abs() < 0.006);
    let defaults = [Color([1.0; 3]), Color([0.5; 3]), Color::for_name(name)];
    (!defaults.into_iter().any(is_near)).then(|| color.0.map(|part| (part * 255.0).round() as u8))
}
