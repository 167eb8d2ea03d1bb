//! What the summary says of one run, with its places as rows.

use serde::Serialize;

use super::Run;
use super::layout::{Layout, Row, RowInterval};
use super::sheet::Sheet;
use super::sheets;
use crate::analysis::{self, CallPath, FindingKind, SiteTimes, StateTimes, Summary, TrafficKind};

/// `Run` in `script/data/trace.js` describes the same.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Answers {
    name: String,
    root: Row,
    findings: Vec<Finding>,
    traffic: Vec<Traffic>,
    critical_path: Vec<RowInterval>,
    stuck: Vec<Stuck>,
    /// The variables that record the use of a capacity, as a row and a name.
    uses: Vec<(Row, String)>,
    states: Vec<Placed<StateTimes>>,
    call_tree: Vec<CallPath>,
    sites: Vec<SiteTimes>,
    /// The slowest calls of each state, which merging may have taken off the timeline.
    slowest: Vec<Placed<StateName>>,
    sheets: Vec<Sheet>,
    efficiency: Option<analysis::Efficiency>,
    speedups: Vec<analysis::Speedup>,
    latency_tolerance: Option<analysis::LatencyTolerance>,
}

#[derive(Serialize)]
struct Placed<T> {
    #[serde(flatten)]
    row: T,
    place: RowInterval,
}

#[derive(Serialize)]
struct StateName(#[serde(serialize_with = "analysis::state_keys")] analysis::State);

#[derive(Serialize)]
struct Finding {
    /// `None` for a note.
    kind: Option<FindingKind>,
    text: String,
    place: Option<RowInterval>,
    /// The state that the critical path spends most time in.
    state: Option<StateName>,
}

#[derive(Serialize)]
struct Traffic {
    from: Row,
    to: Row,
    messages: u64,
    bytes: Option<u64>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Stuck {
    state: String,
    place: RowInterval,
    waits_for: Vec<Row>,
}

impl Answers {
    pub fn new(run: &Run<'_>, layout: &Layout<'_>) -> Self {
        let summary = &run.summary;
        let row_of = |container: &analysis::Container| layout.rows[container.id];
        let messages = summary.traffic.iter().filter(|cell| cell.kind == TrafficKind::Message);
        let traffic = messages.filter_map(|cell| {
            let (from, to) = (row_of(&cell.from), row_of(cell.to.as_ref()?));
            Some(Traffic { from, to, messages: cell.messages, bytes: cell.bytes })
        });
        let stuck = summary.stuck.iter().map(|call| Stuck {
            state: call.state.clone(),
            place: layout.interval(call.container.id, call.since, summary.end),
            waits_for: call.waits_for.iter().map(row_of).collect(),
        });
        let stretches = summary.critical_path.iter().flat_map(|path| &path.stretches);
        let uses = summary.variables.iter().filter(|row| row.is_use);
        let states = summary.states.iter();
        let slowest = summary.slowest.iter().map(|call| Placed {
            row: StateName(call.state.clone()),
            place: layout.place(&call.place),
        });
        Self {
            name: run.name.clone(),
            root: layout.root(),
            findings: findings(summary, layout),
            traffic: traffic.collect(),
            critical_path: stretches.map(|place| layout.place(place)).collect(),
            stuck: stuck.collect(),
            uses: uses.map(|row| (row_of(&row.container), row.variable.clone())).collect(),
            states: states
                .map(|it| Placed { row: it.clone(), place: layout.place(&it.longest) })
                .collect(),
            call_tree: summary.call_tree.clone(),
            sites: summary.sites.clone(),
            slowest: slowest.collect(),
            sheets: sheets::of(summary, layout),
            efficiency: summary.efficiency,
            speedups: summary.speedups.clone(),
            latency_tolerance: summary.latency_tolerance.clone(),
        }
    }
}

/// The findings, and then the notes.
fn findings(summary: &Summary, layout: &Layout<'_>) -> Vec<Finding> {
    let path = summary.critical_path.as_ref();
    let findings = summary.findings.iter().map(|finding| {
        let on_path = path.filter(|_| finding.kind == FindingKind::CriticalPath);
        Finding {
            kind: Some(finding.kind),
            text: finding.sentence.clone(),
            place: finding.place.as_ref().map(|place| layout.place(place)),
            state: on_path.and_then(|path| path.states.first()?.state.clone()).map(StateName),
        }
    });
    let partial_path = path.filter(|it| it.stretch_count > it.stretches.len() as u64).map(|it| {
        let (kept, all) = (it.stretches.len(), it.stretch_count);
        format!("Of the critical path's {all} stretches, the {kept} longest are drawn.")
    });
    let notes = summary.notes.iter().map(|note| note.sentence.clone()).chain(partial_path);
    let notes = notes.map(|text| Finding { kind: None, text, place: None, state: None });
    findings.chain(notes).collect()
}
