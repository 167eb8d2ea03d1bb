//! The tables that come from replays of the run.

use std::io::{self, Write};

use crate::analysis::Summary;
use crate::commands::shared::labels::Labels;
use crate::commands::shared::report::{Report, cells};
use crate::units::{Percent, Seconds};

pub(super) fn write(
    report: &mut Report<impl Write>,
    summary: &Summary,
    labels: &Labels,
) -> io::Result<()> {
    let rows = summary.speedups.iter().map(|row| {
        let saved = row.saved_seconds;
        cells![labels.get(Some(&row.state)), Seconds(saved), Percent(saved, summary.seconds)]
    });
    report.table((&["If twice as fast", "saves", "of the run"], 1), rows)?;
    let rows = summary.efficiency.iter().map(|it| {
        let shares =
            [it.parallel, it.load_balance, it.communication, it.serialisation, it.transfer];
        shares.map(|share| Percent(share, 1.0).to_string()).to_vec()
    });
    let titles =
        ["Parallel efficiency", "load balance", "communication", "serialisation", "transfer"];
    report.table((&titles, 1), rows)?;
    let rows = summary.latency_tolerance.iter().flat_map(|it| {
        [
            cells![Seconds(it.one_percent_seconds), "1%"],
            cells![Seconds(it.five_percent_seconds), "5%"],
        ]
    });
    report.whole_table((&["Latency added to each link", "slows the run by"], 1), rows.collect())
}
