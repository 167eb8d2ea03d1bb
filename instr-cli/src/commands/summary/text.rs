//! A summary as text.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use indicatif::HumanCount;
use instr_trace::model::WaitKind;

use crate::analysis::{ContainerTimes, CriticalPath, Summary, Variable, receiver_name};
use crate::commands::shared::labels::Labels;
use crate::commands::shared::reading::Input;
use crate::commands::shared::report::{Report, cells};
use crate::terminal::{HEADING, Plain};
use crate::units::{Amount, Bytes, Percent, Seconds};

/// The share of the run from which an imbalance gets a row.
const LEAST_IMBALANCE: f64 = 0.001;
/// The call tree has this many times the rows of another table.
const TREE_ROWS: usize = 3;

pub(super) fn write(
    report: &mut Report<impl Write>,
    input: &Input,
    summary: &Summary,
    depth: usize,
) -> io::Result<()> {
    let (file, seconds) = (Plain(&input.file), Seconds(summary.seconds));
    writeln!(report.out, "{HEADING}{file}{HEADING:#}: {seconds}; {}\n", input.own_counts)?;
    report.bullets(summary.findings.iter().map(|finding| &finding.sentence))?;
    let labels = Labels::of(summary.states.iter().map(|row| &row.state));
    stuck(report, summary)?;
    call_tree(report, summary, &labels, depth)?;
    states(report, summary, &labels)?;
    sites(report, summary)?;
    super::tasks::write(report, summary, &labels)?;
    imbalance(report, summary, &labels)?;
    containers(report, summary)?;
    super::threads::usage(report, summary)?;
    super::threads::contention(report, summary, &labels)?;
    waits(report, summary)?;
    delays(report, summary, &labels)?;
    if let Some(path) = &summary.critical_path {
        critical_path(report, path, &labels)?;
    }
    super::what_if::write(report, summary, &labels)?;
    traffic(report, summary)?;
    super::statistics::write(report, summary, &labels)?;
    resources(report, summary)?;
    variables(report, summary)?;
    let events =
        summary.events.iter().map(|row| cells![row.event, row.event_type, HumanCount(row.count)]);
    report.table((&["Event", "type", "count"], 2), events)?;
    let omissions = summary.omissions.iter().map(|omission| omission.sentence.clone());
    let notes = omissions.chain(summary.notes.iter().map(|note| note.sentence.clone()));
    let notes: Vec<_> = input.repairs_note().into_iter().chain(notes).collect();
    report.notes(&notes)
}

/// Blank for no time, so that a column without any is left out.
fn if_any(seconds: f64) -> String {
    if seconds > 0.0 { Seconds(seconds).to_string() } else { String::new() }
}

fn stuck(report: &mut Report<impl Write>, summary: &Summary) -> io::Result<()> {
    let rows = summary.stuck.iter().map(|row| {
        let mut peers: Vec<_> = row.waits_for.iter().take(3).map(ToString::to_string).collect();
        peers.extend((row.waits_for.len() > 3).then(|| "...".into()));
        peers.extend(row.awaits_any_source().then(|| "any rank".into()));
        let tag = row.tag.map(|tag| tag.to_string()).unwrap_or_default();
        let communicator =
            row.communicator.map(|it| if it == 0 { "world".into() } else { it.to_string() });
        cells![
            row.container,
            row.state,
            peers.join(", "),
            tag,
            communicator.unwrap_or_default(),
            Seconds(row.seconds)
        ]
    });
    report.table((&["Stuck", "in", "waits for", "tag", "communicator", "time"], 3), rows)
}

/// Keeps the paths with the most total time. No child has more than its parent.
fn call_tree(
    report: &mut Report<impl Write>,
    summary: &Summary,
    labels: &Labels,
    depth: usize,
) -> io::Result<()> {
    let paths = &summary.call_tree;
    if paths.iter().all(|path| path.depth == 0) {
        return Ok(());
    }
    // Rounding must not put a child before its parent.
    let mut above: Vec<f64> = Vec::new();
    let mut shown: Vec<(usize, f64)> = Vec::new();
    for (index, path) in paths.iter().enumerate().filter(|(_, path)| path.depth < depth) {
        above.truncate(path.depth);
        let total =
            above.last().map_or(path.total_seconds, |&parent| path.total_seconds.min(parent));
        above.push(total);
        shown.push((index, total));
    }
    shown.sort_by(|a, b| b.1.total_cmp(&a.1));
    shown.truncate(report.most_rows.saturating_mul(TREE_ROWS));
    shown.sort_by_key(|&(index, _)| index);
    let rows = shown.iter().map(|&(index, _)| {
        let path = &paths[index];
        let name = "  ".repeat(path.depth) + &labels.get(Some(&path.state));
        cells![
            name,
            HumanCount(path.calls),
            Seconds(path.total_seconds),
            Seconds(path.self_seconds)
        ]
    });
    report.whole_table((&["Call tree", "calls", "total", "self"], 1), rows.collect())?;
    report.left_out(paths.len() - shown.len(), "--top and --depth")
}

fn states(report: &mut Report<impl Write>, summary: &Summary, labels: &Labels) -> io::Result<()> {
    let rows = summary.states.iter().map(|row| {
        cells![
            labels.get(Some(&row.state)),
            HumanCount(row.calls),
            Seconds(row.total_seconds),
            Seconds(row.self_seconds),
            Percent(row.share, 1.0),
            row.running_seconds.map(|it| Seconds(it).to_string()).unwrap_or_default(),
            if_any(row.wait_seconds),
            if_any(row.suspended_seconds),
            Seconds(row.longest.end - row.longest.start),
        ]
    });
    report.table(
        (
            &[
                "State",
                "calls",
                "total",
                "self",
                "share",
                "running",
                "waiting",
                "suspended",
                "longest",
            ],
            1,
        ),
        rows,
    )
}

fn sites(report: &mut Report<impl Write>, summary: &Summary) -> io::Result<()> {
    let rows = summary.sites.iter().map(|row| {
        let file = row.file.as_deref().and_then(|file| Path::new(file).file_name());
        let place = file.zip(row.line).map(|(file, line)| format!("{}:{line}", file.display()));
        let (calls, total) = (HumanCount(row.calls), Seconds(row.total_seconds));
        cells![
            row.state.name,
            row.function,
            place.unwrap_or_default(),
            calls,
            total,
            if_any(row.wait_seconds)
        ]
    });
    report.table((&["Call", "in", "at", "calls", "total", "waiting"], 3), rows)
}

/// Calls that communicate have the table of waits.
fn imbalance(
    report: &mut Report<impl Write>,
    summary: &Summary,
    labels: &Labels,
) -> io::Result<()> {
    let least = LEAST_IMBALANCE * summary.seconds;
    let rows = summary.imbalance.iter().filter(|row| row.is_work && row.excess() > least);
    let rows = rows.map(|row| {
        let [min, mean, max] = [row.min_seconds, row.mean_seconds, row.max_seconds].map(Seconds);
        let ratio = format!("{:.2}", row.max_seconds / row.mean_seconds);
        let among = format!("{} {}", HumanCount(row.members as u64), row.among);
        cells![labels.get(row.state.as_ref()), among, row.container, min, mean, max, ratio]
    });
    report.table((&["Imbalance", "among", "most in", "min", "mean", "max", "max/mean"], 3), rows)
}

/// If they don't all fit, those that are waited for most.
fn containers(report: &mut Report<impl Write>, summary: &Summary) -> io::Result<()> {
    let Some(path) = &summary.critical_path else { return Ok(()) };
    let on_path: BTreeMap<_, _> =
        path.containers.iter().map(|row| (row.container.id, row.seconds)).collect();
    let takes_part = |row: &&ContainerTimes| row.rank.is_some() || row.communication_seconds > 0.0;
    let mut rows: Vec<_> = summary.containers.iter().filter(takes_part).collect();
    if rows.len() > report.most_rows {
        rows.sort_by(|a, b| b.caused_wait_seconds.total_cmp(&a.caused_wait_seconds));
    }
    let first = if rows.iter().all(|row| row.rank.is_some()) { "Rank" } else { "Container" };
    let rows = rows.into_iter().map(|row| {
        let on_path = on_path.get(&row.container.id).copied().unwrap_or(0.0);
        cells![
            row.container,
            Seconds(row.work_seconds()),
            Seconds(row.communication_seconds),
            Seconds(row.wait_seconds),
            Seconds(row.caused_wait_seconds),
            Percent(on_path, path.seconds),
        ]
    });
    let titles = [first, "work", "communication", "waiting", "waited for", "critical path"];
    report.table((&titles, 1), rows)
}

fn waits(report: &mut Report<impl Write>, summary: &Summary) -> io::Result<()> {
    // Threads have the table of contention.
    let rows = summary.waits.iter().filter(|row| row.kind.0 != WaitKind::Thread).map(|row| {
        let (time, longest) = (Seconds(row.seconds), Seconds(row.longest.end - row.longest.start));
        cells![row.label(), row.container, row.cause, time, HumanCount(row.calls), longest]
    });
    report.table((&["Wait state", "in", "caused by", "time", "calls", "longest"], 3), rows)
}

fn delays(report: &mut Report<impl Write>, summary: &Summary, labels: &Labels) -> io::Result<()> {
    let all: f64 = summary.delays.iter().map(|row| row.seconds).sum();
    let rows = summary.delays.iter().map(|row| {
        let (name, share) = (labels.get(row.state.as_ref()), Percent(row.seconds, all));
        cells![name, row.container, Seconds(row.seconds), share, Seconds(row.direct_seconds)]
    });
    report.table((&["Root cause", "on", "waiting caused", "share", "directly"], 2), rows)
}

fn critical_path(
    report: &mut Report<impl Write>,
    path: &CriticalPath,
    labels: &Labels,
) -> io::Result<()> {
    let rows = path.states.iter().map(|row| {
        let (name, share) = (labels.get(row.state.as_ref()), Percent(row.seconds, path.seconds));
        cells![name, Seconds(row.seconds), share, if_any(row.imbalance_seconds)]
    });
    report.table((&["Critical path", "time", "share", "imbalance"], 1), rows)
}

fn traffic(report: &mut Report<impl Write>, summary: &Summary) -> io::Result<()> {
    let rows = summary.traffic.iter().map(|row| {
        let bytes = row.bytes.map(|bytes| Bytes(bytes).to_string()).unwrap_or_default();
        cells![row.from, receiver_name(row.kind, row.to.as_ref()), HumanCount(row.messages), bytes]
    });
    report.table((&["Sender", "receiver", "messages", "size"], 2), rows)
}

fn resources(report: &mut Report<impl Write>, summary: &Summary) -> io::Result<()> {
    let rows = summary.resources.iter().map(|row| {
        let max = row.max_use.map(|max| Percent(max, 1.0).to_string()).unwrap_or_default();
        let mean = Percent(row.mean_use, 1.0);
        cells![row.container, row.variable, Amount(row.capacity), mean, max]
    });
    report.table((&["Resource", "variable", "capacity", "mean use", "max use"], 2), rows)
}

/// One row for each name, and those that change first.
fn variables(report: &mut Report<impl Write>, summary: &Summary) -> io::Result<()> {
    let mut by_name: BTreeMap<&str, Vec<&Variable>> = BTreeMap::new();
    summary.variables.iter().for_each(|row| by_name.entry(&row.variable).or_default().push(row));
    let mut groups: Vec<_> = by_name.into_values().collect();
    groups.sort_by_key(|rows| rows.iter().all(|row| row.min == row.max));
    let rows = groups.iter().filter_map(|rows| {
        let highest = rows.iter().min_by(|a, b| b.max.total_cmp(&a.max))?;
        let min = rows.iter().map(|row| row.min).fold(f64::INFINITY, f64::min);
        let mean = rows.iter().map(|row| row.mean / rows.len() as f64).sum::<f64>();
        let figures = [min, mean.clamp(min, highest.max), highest.max];
        let ([min, mean, max], count) = (figures.map(Amount), HumanCount(rows.len() as u64));
        Some(cells![highest.variable, highest.container, count, min, mean, max])
    });
    report.table((&["Variable", "highest in", "containers", "min", "mean", "max"], 2), rows)
}
