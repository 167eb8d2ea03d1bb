//! The model: what a program's trace must hold. It plays one container at a time.

use std::collections::BTreeMap;

use instr_core::ProblemKind;
use instr_tests::{ContainerRow, EventRow, VariableRow};

use crate::drive::{EVENTS, LINKS, STATE_TYPES, STATES, VARIABLES};
use crate::links::{Arrows, End, Route};
use crate::program::{Call, Change, Node, Program, Script};
use crate::rows::{Rows, written};
use crate::states::Stack;

/// Orders containers at equal times: from the top down, by name with its last digits taken as a
/// number, and then by age.
pub type Path = Vec<(String, usize, String, usize)>;

#[derive(Default)]
pub struct Expected {
    pub rows: Rows,
    pub mistakes: BTreeMap<ProblemKind, u64>,
    arrows: Arrows,
    ranks: usize,
}

impl Expected {
    pub fn note(&mut self, mistake: ProblemKind, count: u64) {
        if count > 0 {
            *self.mistakes.entry(mistake).or_default() += count;
        }
    }
}

pub fn of(program: &Program) -> Expected {
    let mut expected = Expected { ranks: program.ranks.len(), ..Expected::default() };
    let mut top = Vec::new();
    for (rank, scripts) in program.ranks.iter().enumerate() {
        let (name, scripts) = (format!("rank-{rank}"), scripts.clone());
        let node = Node { name, created: 0.0, scripts, children: Vec::new() };
        top.push(Life::play(&node, &["MPI"], &Path::new(), rank, &mut expected));
    }
    for site in &program.sites {
        top.push(Life::play(site, &["Site", "Worker"], &Path::new(), top.len(), &mut expected));
    }
    let end = top.iter().map(|life| life.last).fold(program.end, f64::max);
    top.into_iter().for_each(|life| life.close("0", end, &mut expected));
    std::mem::take(&mut expected.arrows).pair(&mut expected);
    expected
}

/// A container, from its creation on.
struct Life {
    name: String,
    type_name: &'static str,
    path: Path,
    /// Its place among its siblings, which for a rank is its number.
    age: usize,
    /// The time below which its records are clamped.
    now: f64,
    first: f64,
    last: f64,
    destroyed: bool,
    calls: usize,
    stacks: [Stack; 2],
    /// The values of each variable, with their times.
    values: [Vec<(f64, f64)>; 2],
    children: Vec<Life>,
}

impl Life {
    fn play(
        node: &Node,
        types: &[&'static str],
        parent: &Path,
        age: usize,
        out: &mut Expected,
    ) -> Self {
        let stem = node.name.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let mut path = parent.clone();
        path.push((stem.into(), node.name.len(), node.name.clone(), age));
        let name = written(&node.name);
        let mut life = Self {
            stacks: STATE_TYPES.map(|type_name| Stack::new(&name, type_name)),
            name,
            type_name: types[0],
            path,
            age,
            now: 0.0,
            first: node.created,
            last: node.created,
            destroyed: false,
            calls: 0,
            values: Default::default(),
            children: Vec::new(),
        };
        node.scripts.iter().for_each(|script| life.run(script, out));
        for (age, child) in node.children.iter().enumerate() {
            let child = Self::play(child, &types[1..], &life.path, age, out);
            (life.first, life.last) = (life.first.min(child.first), life.last.max(child.last));
            life.children.push(child);
        }
        life
    }

    /// The time of a record. The creation is no record: it moves back to let an earlier one in.
    fn stamp(&mut self, wanted: f64, out: &mut Expected) -> f64 {
        let is_time = wanted.is_finite() && wanted >= 0.0;
        let time = if is_time && wanted > self.now { wanted } else { self.now };
        out.note(ProblemKind::BackwardTime, u64::from(!is_time || wanted < time));
        self.now = time;
        (self.first, self.last) = (self.first.min(time), self.last.max(time));
        time
    }

    fn run(&mut self, script: &Script, out: &mut Expected) {
        for (wanted, call) in script {
            let time = self.stamp(*wanted, out);
            self.call(time, call, out);
        }
    }

    fn call(&mut self, time: f64, call: &Call, out: &mut Expected) {
        match *call {
            Call::Push { kind, value } | Call::Set { kind, value } => {
                if matches!(call, Call::Set { .. }) {
                    self.stacks[kind].clear(time);
                }
                self.stacks[kind].begin(time, None, STATES[kind][value], Vec::new());
            }
            Call::Pop { kind } => {
                let found = self.stacks[kind].end(time, None, Vec::new());
                out.note(ProblemKind::EmptyStack, u64::from(!found));
            }
            Call::Reset { kind } => self.stacks[kind].clear(time),
            Call::Annotated { kind, ref text, ref body, end } => {
                let mut notes = [Vec::new(), Vec::new()];
                notes[kind] = vec![written(text), text.len().to_string()];
                let [at_entry, at_exit] = notes;
                self.calls += 1;
                let call = Some(self.calls);
                self.stacks[kind].begin(time, call, STATES[kind][0], at_entry);
                self.run(body, out);
                let end = self.stamp(end, out);
                self.stacks[kind].end(end, call, at_exit);
            }
            Call::Event { value } => out.rows.events.push(EventRow {
                container: self.name.clone(),
                type_name: "Fault".into(),
                time,
                value: written(EVENTS[value]),
                extra: Vec::new(),
            }),
            Call::Variable { amount, .. } if !amount.is_finite() => {
                out.note(ProblemKind::NonFiniteValue, 1);
            }
            Call::Variable { kind, change, amount } => {
                let values = &mut self.values[kind];
                let before = values.last().map_or(0.0, |&(_, value)| value);
                // `pj_dump` keeps the last value of each instant.
                values.pop_if(|(last, _)| *last == time);
                values.push(match change {
                    Change::Set => (time, amount),
                    Change::Add => (time, before + amount),
                    Change::Sub => (time, before - amount),
                });
            }
            Call::Link { kind, starts, key } => {
                out.arrows.add(
                    Route::Link { name: LINKS[kind], key },
                    starts,
                    self.end(time, None),
                );
            }
            Call::Send { to, tag, bytes, end } => {
                let route = Route::Message { from: self.age, to, tag };
                self.message(route, to, Some(bytes), (time, end), out);
            }
            Call::Recv { from, tag, end } => {
                self.message(
                    Route::Message { from, to: self.age, tag },
                    from,
                    None,
                    (time, end),
                    out,
                );
            }
            Call::Destroy => self.destroyed = true,
        }
    }

    /// A send, which has a size, or a receive.
    fn message(
        &mut self,
        route: Route,
        peer: usize,
        bytes: Option<u64>,
        (start, end): (f64, f64),
        out: &mut Expected,
    ) {
        let end = self.stamp(end, out);
        let (name, time) = if bytes.is_some() { ("MPI_Send", start) } else { ("MPI_Recv", end) };
        if peer < out.ranks {
            out.arrows.add(route, bytes.is_some(), self.end(time, Some(out.rows.states.len())));
        } else {
            out.note(ProblemKind::PeerOutOfRange, 1);
        }
        let mut stack = Stack::new(&self.name, "MPI_STATE");
        stack.begin(start, None, name, bytes.iter().map(u64::to_string).collect());
        stack.clear(end);
        out.rows.states.extend(stack.ended);
    }

    fn end(&self, time: f64, call: Option<usize>) -> End {
        End { time, path: self.path.clone(), container: self.name.clone(), call }
    }

    /// Ends the container and all in it. One that was never destroyed ends with its parent.
    fn close(self, parent: &str, parent_end: f64, out: &mut Expected) {
        let (name, end) = (self.name, if self.destroyed { self.last } else { parent_end });
        for mut stack in self.stacks {
            stack.clear(end);
            out.note(ProblemKind::OverlappingStates, stack.cuts);
            out.rows.states.extend(stack.ended);
        }
        for (variable, values) in VARIABLES.iter().zip(self.values) {
            let ends = values.iter().skip(1).map(|&(time, _)| time).chain([end]);
            out.rows.variables.extend(values.iter().zip(ends).map(|(&(start, value), end)| {
                VariableRow {
                    container: name.clone(),
                    type_name: written(variable),
                    start,
                    end,
                    value,
                }
            }));
        }
        self.children.into_iter().for_each(|child| child.close(&name, end, out));
        let (parent, type_name) = (parent.into(), self.type_name.into());
        out.rows.containers.push(ContainerRow { parent, type_name, start: self.first, end, name });
    }
}
