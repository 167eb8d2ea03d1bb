//! The summary of several replications, as text and as JSON.

use std::fmt::Display;
use std::io::{self, Write};

use serde::Serialize;

use crate::analysis::receiver_name;
use crate::commands::shared::json;
use crate::commands::shared::labels::Labels;
use crate::commands::shared::report::{Report, cells};
use crate::commands::shared::runs::{self, Run};
use crate::comparison::{Estimate, PercentileEstimates, Replications};
use crate::terminal::{HEADING, Plain};
use crate::units::{Amount, Bytes, Percent, Seconds};

/// The keys of the JSON that are not estimates.
#[derive(Serialize)]
struct Head<'a> {
    runs: &'a [Run],
    complete: bool,
}

pub(super) fn print_json(runs: &[Run], all: &Replications) -> io::Result<()> {
    json::print(Head { runs, complete: runs.iter().all(|run| run.complete) }, all)
}

/// `1.20 s ± 30.0 ms`. The margin is left out if all runs agree, and is `?` if one has the figure.
fn cell<D: Display>(estimate: impl Into<Option<Estimate>>, show: impl Fn(f64) -> D) -> String {
    let Some(Estimate { mean, high, .. }) = estimate.into() else { return String::new() };
    match high.map(|high| high - mean) {
        None => format!("{} ± ?", show(mean)),
        Some(margin) if margin <= 1e-9 * mean.abs() => show(mean).to_string(),
        Some(margin) => format!("{} ± {}", show(mean), show(margin)),
    }
}

/// Blank for no time, so that a column without any is left out.
fn if_any(seconds: Estimate) -> String {
    cell(Some(seconds).filter(|it| it.mean > 0.0), Seconds)
}

fn share(estimate: impl Into<Option<Estimate>>) -> String {
    cell(estimate, |share| Percent(share, 1.0))
}

fn percentiles(it: PercentileEstimates) -> Vec<String> {
    [it.p50_seconds, it.p90_seconds, it.p99_seconds].map(|it| cell(it, Seconds)).into()
}

pub(super) fn write(
    report: &mut Report<impl Write>,
    runs: &[Run],
    all: &Replications,
) -> io::Result<()> {
    let (title, seconds) = (Plain(runs::title(runs)), cell(all.seconds, Seconds));
    writeln!(report.out, "{HEADING}{title}{HEADING:#}: {seconds}\n")?;
    report.bullets(&lead(runs, all))?;
    let labels = Labels::of(all.states.iter().map(|row| &row.state));
    times(report, all, &labels)?;
    contents(report, all, &labels)?;
    report.notes(&runs::notes(runs, "Every run"))
}

fn lead(runs: &[Run], all: &Replications) -> Vec<String> {
    let incomplete = runs::incomplete(runs)
        .map(|files| format!("Some runs are incomplete, which distorts the means: {files}."));
    let confidence = Percent(all.confidence, 1.0);
    let method = format!(
        "Figures are means over the runs, and ± gives the {confidence} confidence interval."
    );
    let by_length = |a: &&Run, b: &&Run| a.seconds.total_cmp(&b.seconds);
    let extremes = runs.iter().min_by(by_length).zip(runs.iter().max_by(by_length));
    let range = extremes.filter(|(a, b)| a.seconds < b.seconds).map(|(shortest, longest)| {
        let [shortest, longest] =
            [shortest, longest].map(|run| format!("{} ({})", Seconds(run.seconds), run.input.file));
        format!(
            "The runs take from {shortest} to {longest}. Give one of them alone for its findings."
        )
    });
    incomplete.into_iter().chain([method]).chain(range).collect()
}

fn times(report: &mut Report<impl Write>, all: &Replications, labels: &Labels) -> io::Result<()> {
    let rows = all.states.iter().map(|row| {
        let [total, own] = [row.total_seconds, row.self_seconds].map(|it| cell(it, Seconds));
        let name = labels.get(Some(&row.state));
        cells![name, cell(row.calls, Amount), total, own, if_any(row.wait_seconds)]
    });
    report.table((&["State", "calls", "total", "self", "waiting"], 1), rows)?;

    let rows =
        all.containers.iter().filter(|row| row.communication_seconds.mean > 0.0).map(|row| {
            let times = [row.seconds, row.communication_seconds, row.wait_seconds];
            [cells![row.container], times.map(if_any).into()].concat()
        });
    report.table((&["Container", "time", "communication", "waiting"], 1), rows)?;

    let rows = all.waits.iter();
    let rows =
        rows.map(|row| cells![row.label, row.container, row.cause, cell(row.seconds, Seconds)]);
    report.table((&["Wait state", "in", "caused by", "time"], 3), rows)?;

    let rows = all.critical_path.states.iter();
    let rows = rows.map(|row| cells![labels.get(row.state.as_ref()), cell(row.seconds, Seconds)]);
    report.table((&["Critical path", "time"], 1), rows)
}

fn contents(
    report: &mut Report<impl Write>,
    all: &Replications,
    labels: &Labels,
) -> io::Result<()> {
    let rows = all.traffic.iter().map(|row| {
        let bytes = cell(row.bytes, |bytes| Bytes(bytes.round() as u64));
        cells![
            row.from,
            receiver_name(row.kind, row.to.as_ref()),
            cell(row.messages, Amount),
            bytes
        ]
    });
    report.table((&["Sender", "receiver", "messages", "size"], 2), rows)?;

    let repeated = all.states.iter().filter(|row| row.calls.mean > 1.0);
    let rows = repeated.filter(|row| row.percentiles.p99_seconds.is_some_and(|it| it.mean > 0.0));
    let rows = rows
        .map(|row| [cells![labels.get(Some(&row.state))], percentiles(row.percentiles)].concat());
    report.table((&["Duration", "p50", "p90", "p99"], 1), rows)?;

    let rows = all.links.iter().map(|row| {
        [cells![row.link_type, cell(row.mean_seconds, Seconds)], percentiles(row.percentiles)]
            .concat()
    });
    report.table((&["Link latency", "mean", "p50", "p90", "p99"], 1), rows)?;

    let rows = all.utilisation.iter().map(|row| {
        let jobs = row.mean_concurrency.zip(row.utilisation);
        let jobs = jobs.filter(|(jobs, busy)| jobs.mean > busy.mean + 1e-9).map(|(jobs, _)| jobs);
        cells![
            row.container,
            share(row.utilisation),
            cell(jobs, Amount),
            share(row.nested_utilisation)
        ]
    });
    report.table((&["Utilisation", "share", "mean jobs", "nested"], 1), rows)?;

    let rows =
        all.resources.iter().map(|row| cells![row.container, row.variable, share(row.mean_use)]);
    report.table((&["Resource", "variable", "mean use"], 2), rows)?;

    // Those that are constant, such as a platform's capacities, come last.
    let mut variables: Vec<_> = all.variables.iter().collect();
    variables.sort_by_key(|row| row.mean == row.max);
    let rows = variables.into_iter().map(|row| {
        cells![row.variable, row.container, cell(row.mean, Amount), cell(row.max, Amount)]
    });
    report.table((&["Variable", "in", "mean", "max"], 2), rows)?;

    let rows =
        all.events.iter().map(|row| cells![row.event, row.event_type, cell(row.count, Amount)]);
    report.table((&["Event", "type", "count"], 2), rows)
}
