//! The tables of percentiles, slowest calls, link latencies and utilisation.

use std::io::{self, Write};

use indicatif::HumanCount;
use instr_trace::model::built_in;
use rustc_hash::FxHashMap;

use crate::analysis::{Percentiles, SlowCall, Summary, Utilisation};
use crate::commands::shared::labels::Labels;
use crate::commands::shared::report::{Report, cells};
use crate::units::{Amount, Percent, Seconds};

/// A call gets a row if it takes this many times the median of its state.
const SLOW: f64 = 1.01;
/// How many states the row of a slow call names.
const PARTS_SHOWN: usize = 3;

pub(super) fn write(
    report: &mut Report<impl Write>,
    summary: &Summary,
    labels: &Labels,
) -> io::Result<()> {
    let repeated = summary.states.iter().filter(|row| row.calls > 1);
    let rows = repeated.filter(|row| row.percentiles.p99_seconds > Some(0.0)).map(|row| {
        let name = cells![labels.get(Some(&row.state)), HumanCount(row.calls)];
        [name, percentiles(row.percentiles)].concat()
    });
    report.table((&["Duration", "calls", "p50", "p90", "p99"], 1), rows)?;
    slowest(report, summary, labels)?;

    let rows = summary.links.iter().map(|row| {
        let first = cells![row.link_type, HumanCount(row.count), Seconds(row.mean_seconds)];
        [first, percentiles(row.percentiles), cells![Seconds(row.max_seconds)]].concat()
    });
    report.table((&["Link latency", "links", "mean", "p50", "p90", "p99", "max"], 1), rows)?;
    utilisation(report, summary)
}

fn percentiles(it: Percentiles) -> Vec<String> {
    let cell = |seconds: Option<f64>| seconds.map(|it| Seconds(it).to_string()).unwrap_or_default();
    [it.p50_seconds, it.p90_seconds, it.p99_seconds].map(cell).into()
}

/// Those that stand out from their state's other calls. If they don't all fit, states take turns.
fn slowest(report: &mut Report<impl Write>, summary: &Summary, labels: &Labels) -> io::Result<()> {
    let medians = summary.states.iter().map(|row| (&row.state, (row.percentiles.p50_seconds, 0)));
    let mut states: FxHashMap<_, _> = medians.collect();
    let calls = summary.slowest.iter().filter_map(|call| {
        let (median, turn) = states.get_mut(&call.state)?;
        *turn += 1;
        (call.seconds > SLOW * (*median)?).then_some((*turn, call))
    });
    let mut calls: Vec<_> = calls.collect();
    calls.sort_by_key(|&(turn, _)| turn);
    let shown = calls.len().min(report.most_rows);
    calls[..shown].sort_by(|a, b| b.1.seconds.total_cmp(&a.1.seconds));
    let rows = calls.into_iter().map(|(_, call)| {
        let data: Vec<_> = call.data.iter().map(|(name, it)| format!("{name}={it}")).collect();
        cells![
            labels.get(Some(&call.state)),
            call.place.container,
            data.join(" "),
            time_in(call, labels),
            Seconds(call.place.start - summary.start),
            Seconds(call.seconds),
        ]
    });
    report.table((&["Slowest call", "on", "data", "spent in", "after", "time"], 4), rows)
}

/// `query 70%, (lock) 20%, itself 10%`, or nothing for a call with no other state inside.
fn time_in(call: &SlowCall, labels: &Labels) -> String {
    if call.time_in.iter().all(|part| part.state == call.state) {
        return String::new();
    }
    let parts = call.time_in.iter().take(PARTS_SHOWN).map(|part| {
        let name = match &part.state {
            state if *state == call.state => "itself".into(),
            state if &*state.state_type == built_in::WAIT => format!("({})", state.name),
            state => labels.get(Some(state)),
        };
        format!("{name} {}", Percent(part.seconds, call.seconds))
    });
    parts.collect::<Vec<_>>().join(", ")
}

/// If they don't all fit, the busiest.
fn utilisation(report: &mut Report<impl Write>, summary: &Summary) -> io::Result<()> {
    let mut rows: Vec<_> = summary.utilisation.iter().collect();
    if rows.len() > report.most_rows {
        let load = |row: &Utilisation| row.utilisation.or(row.nested_utilisation).unwrap_or(0.0);
        rows.sort_by(|a, b| load(b).total_cmp(&load(a)));
    }
    let overlap = rows.iter().any(|row| row.max_concurrency > 1);
    let share = |it: Option<f64>| it.map(|it| Percent(it, 1.0).to_string()).unwrap_or_default();
    let rows = rows.into_iter().map(|row| {
        let shown = |cell: String, is_shown: bool| if is_shown { cell } else { String::new() };
        let has_states = row.utilisation.is_some();
        cells![
            row.container,
            shown(Seconds(row.busy_seconds).to_string(), has_states),
            Seconds(row.seconds),
            share(row.utilisation),
            shown(Amount(row.mean_concurrency).to_string(), has_states && overlap),
            shown(row.max_concurrency.to_string(), has_states && overlap),
            share(row.nested_utilisation),
        ]
    });
    let titles = ["Utilisation", "busy", "of", "share", "mean jobs", "max jobs", "nested"];
    report.table((&titles, 1), rows)
}
