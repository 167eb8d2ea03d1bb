//! The model of links and messages: on each route, the n-th start goes with the n-th end.

use std::collections::BTreeMap;

use instr_core::ProblemKind;
use instr_tests::{LinkRow, StateRow};

use crate::expect::{Expected, Path};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Route {
    Link { name: &'static str, key: u64 },
    Message { from: usize, to: usize, tag: i32 },
}

/// One end of an arrow.
pub struct End {
    pub time: f64,
    pub path: Path,
    pub container: String,
    /// For a message, the place of its call's state among the rows.
    pub call: Option<usize>,
}

/// By route, the starts and the ends, those of each container in their order.
#[derive(Default)]
pub struct Arrows(BTreeMap<Route, [Vec<End>; 2]>);

impl Arrows {
    pub fn add(&mut self, route: Route, starts: bool, end: End) {
        self.0.entry(route).or_default()[usize::from(!starts)].push(end);
    }

    pub fn pair(self, expected: &mut Expected) {
        for (route, mut sides) in self.0 {
            for side in &mut sides {
                side.sort_by(|a, b| a.time.total_cmp(&b.time).then(a.path.cmp(&b.path)));
            }
            let [starts, ends] = sides;
            for (start, end) in starts.iter().zip(&ends) {
                let row = join(route, start, end, &mut expected.rows.states);
                expected.rows.links.push(row);
            }
            let half = match route {
                Route::Link { .. } => ProblemKind::HalfLink,
                _ if starts.len() > ends.len() => ProblemKind::UnreceivedSend,
                _ => ProblemKind::UnsentReceive,
            };
            expected.note(half, starts.len().abs_diff(ends.len()) as u64);
        }
    }
}

fn join(route: Route, start: &End, end: &End, states: &mut [StateRow]) -> LinkRow {
    let (type_name, value) = match route {
        Route::Link { name, .. } => (name, name),
        Route::Message { .. } => ("MPI_LINK", "PTP"),
    };
    let mut extra = Vec::new();
    if let (Some(send), Some(receive)) = (start.call, end.call) {
        // A receive learns its size from its send, and the arrow tells when it was posted.
        extra = states[send].extra.clone();
        states[receive].extra = extra.clone();
        extra.push(format!("{:.9}", states[receive].start));
    }
    LinkRow {
        owner: "0".into(),
        type_name: type_name.into(),
        start: start.time,
        end: end.time,
        value: value.into(),
        from: start.container.clone(),
        to: end.container.clone(),
        key: String::new(),
        extra,
    }
}
