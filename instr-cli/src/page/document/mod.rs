//! All that the page knows of its runs. `script/data/trace.js` describes the same.

mod answers;
mod layout;
mod legend;
mod packing;
mod sheet;
mod sheets;
mod table;

use instr_trace::model::{ContainerId, WaitKind};
use serde::Serialize;

use super::marks::{BINS_PER_DECADE, Drawing};
use crate::analysis::{Summary, WaitName};
use crate::input::{Paths, Reading};
use crate::units::Seconds;
use answers::Answers;
pub use layout::{Layout, Row};
use legend::{Legend, Value};
pub use packing::Marks;

/// Runs whose starts differ by less than this share of their length keep their own times.
const SAME_START: f64 = 0.01;

/// How a page gets to its browser.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Delivery {
    File,
    /// The page can fetch the marks that it has only as aggregates.
    Server,
}

/// A trace that has been read and analysed.
pub struct Run<'a> {
    pub(super) name: String,
    pub(super) reading: &'a Reading,
    pub(super) summary: Summary,
    pub(super) drawing: Drawing,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Document<'a> {
    pub(super) delivery: Delivery,
    start: f64,
    end: f64,
    notices: Vec<String>,
    containers: Vec<Container<'a>>,
    values: Vec<Value<'a>>,
    bins_per_decade: f64,
    /// The name of each kind of wait, and what its cause has yet to do.
    wait_kinds: [(String, &'static str); WaitKind::ALL.len()],
    runs: Vec<Answers>,
    marks: Marks,
    /// What the page lacks, in the sentences that it shows itself.
    #[serde(skip)]
    pub losses: Vec<String>,
    #[serde(skip)]
    layouts: Vec<Layout<'a>>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Container<'a> {
    name: String,
    #[serde(rename = "type")]
    type_name: &'a str,
    parent: Row,
    /// The container that it counts for in the summary.
    actor: Row,
    start: f64,
    end: f64,
    is_measured: bool,
}

impl<'a> Document<'a> {
    /// Several runs each get a row, under a root of the page's own.
    ///
    /// # Panics
    /// If there is no run.
    pub fn new(runs: Vec<Run<'a>>, delivery: Delivery) -> Self {
        let (first, is_alone) = (runs[0].reading, runs.len() == 1);
        let mut legend = Legend::new(runs.len());
        let mut containers = Vec::from_iter((!is_alone).then(Container::default));
        let (mut notices, mut answers, mut layouts) = (Vec::new(), Vec::new(), Vec::new());
        for (index, run) in runs.iter().enumerate() {
            let Reading { catalog, end, .. } = run.reading;
            let end_of = |id| run.drawing.lifetimes.get(id).and_then(|life| life.end);
            let layout = Layout {
                reading: run.reading,
                rows: catalog.path_order().map(|&place| Row(containers.len() as u32 + place)),
                values: legend.add_values(index, run),
                variables: legend.add_variables(index, run),
                shift: shift(first, run.reading),
                ends: catalog.containers.ids().map(|id| end_of(id).unwrap_or(*end)).collect(),
            };
            containers.extend(containers_of(run, &layout, is_alone));
            let whose = if is_alone { String::new() } else { format!("{}: ", run.name) };
            notices.extend(notices_of(run, &layout).map(|notice| format!("{whose}{notice}")));
            answers.push(Answers::new(run, &layout));
            layouts.push(layout);
        }
        let start =
            layouts.iter().map(|it| it.reading.start + it.shift).fold(first.start, f64::min);
        let end = layouts.iter().map(|it| it.reading.end + it.shift).fold(first.end, f64::max);
        let drawings = runs.into_iter().map(|run| run.drawing).zip(&layouts).collect();
        let (marks, losses) = Marks::pack(drawings, [start, end]);
        let losses = losses.sentences(delivery);
        notices.extend(losses.iter().cloned());
        Self {
            delivery,
            start,
            end,
            notices,
            containers,
            values: legend.values,
            bins_per_decade: BINS_PER_DECADE,
            wait_kinds: WaitKind::ALL.map(WaitName).map(|kind| (kind.to_string(), kind.awaited())),
            runs: answers,
            marks,
            losses,
            layouts,
        }
    }

    /// What it takes to pack more marks for this document: its layouts, and the time of all runs.
    pub(super) fn into_layouts(self) -> (Vec<Layout<'a>>, [f64; 2]) {
        (self.layouts, [self.start, self.end])
    }
}

/// What to add to the times of `run`, so that it can be compared with `first`.
fn shift(first: &Reading, run: &Reading) -> f64 {
    let length = (first.end - first.start).max(run.end - run.start);
    let shift = first.start - run.start;
    if shift.abs() > SAME_START * length { shift } else { 0.0 }
}

/// In the order of the rows.
fn containers_of<'a>(run: &Run<'a>, layout: &Layout<'_>, is_alone: bool) -> Vec<Container<'a>> {
    let Reading { catalog, actors, measured, start, .. } = run.reading;
    let paths = Paths::of(catalog);
    let mut is_measured = catalog.containers.map(|_| false);
    measured.iter().for_each(|&id| is_measured[id] = true);
    let mut definitions: Vec<_> = catalog.containers.iter().collect();
    definitions.sort_unstable_by_key(|(id, _)| layout.rows[*id]);
    let containers = definitions.into_iter().map(|(id, container)| {
        let is_run = id == ContainerId::ROOT && !is_alone;
        let created = run.drawing.lifetimes.get(id).and_then(|life| life.start);
        Container {
            name: if is_run { &run.name } else { paths.label(id) }.to_owned(),
            type_name: if is_run { "Run" } else { &catalog.types[container.kind].name },
            parent: if is_run { Row(0) } else { layout.rows[container.parent] },
            actor: layout.rows[actors[id]],
            start: created.unwrap_or(*start) + layout.shift,
            end: layout.ends[id] + layout.shift,
            is_measured: is_measured[id],
        }
    });
    containers.collect()
}

fn notices_of(run: &Run<'_>, layout: &Layout<'_>) -> impl Iterator<Item = String> {
    let Reading { repairs, start, .. } = run.reading;
    let repairs = repairs.iter().next().map(|first| {
        let total = repairs.total();
        format!("Repairs to the trace: {total}, which `instr check` lists. The first: {first}")
    });
    let shifted = (layout.shift != 0.0).then(|| {
        format!(
            "It starts at {}, and is drawn as if it started with the other run.",
            Seconds(*start)
        )
    });
    let omissions = run.summary.omissions.iter().map(|omission| omission.sentence.clone());
    omissions.chain(repairs).chain(shifted)
}
