//! The tables of threads.

use std::io::{self, Write};

use indicatif::HumanCount;

use crate::analysis::Summary;
use crate::commands::shared::labels::Labels;
use crate::commands::shared::report::{Report, cells};
use crate::units::{Percent, Seconds};

/// The share of the run from which waits get a row.
const LEAST_CONTENTION: f64 = 0.001;

/// How each thread has spent its time.
pub(super) fn usage(report: &mut Report<impl Write>, summary: &Summary) -> io::Result<()> {
    let path = summary.critical_path.as_ref();
    let rows = summary.containers.iter().filter_map(|row| {
        let running = row.running_seconds?;
        let on_path = path.and_then(|path| {
            let own = path.containers.iter().find(|it| it.container == row.container)?;
            Some(Percent(own.seconds, path.seconds).to_string())
        });
        Some(cells![
            row.container,
            Seconds(running),
            Percent(running, row.seconds),
            Seconds(row.blocked_seconds?),
            Seconds(row.idle_seconds),
            Seconds(row.ready_seconds?),
            on_path.unwrap_or_default(),
        ])
    });
    let titles = ["Thread", "running", "use", "blocked", "of it idle", "no core", "critical path"];
    report.table((&titles, 1), rows.collect::<Vec<_>>().into_iter())
}

pub(super) fn contention(
    report: &mut Report<impl Write>,
    summary: &Summary,
    labels: &Labels,
) -> io::Result<()> {
    let least = LEAST_CONTENTION * summary.seconds;
    let rows = summary.contention.iter().filter(|row| row.seconds > least).map(|row| {
        cells![
            row.kind.name(),
            labels.get(row.state.as_ref()),
            labels.get(row.held_by.as_ref()),
            row.cause,
            HumanCount(row.containers.len() as u64),
            Seconds(row.seconds),
            HumanCount(row.waits),
        ]
    });
    let titles = ["Contention", "in", "held up by", "mostly on", "threads", "time", "waits"];
    report.table((&titles, 4), rows)
}
