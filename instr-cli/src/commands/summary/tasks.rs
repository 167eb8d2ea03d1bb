//! The tables of asynchronous tasks.

use std::io::{self, Write};

use indicatif::HumanCount;

use crate::analysis::{Place, Summary};
use crate::commands::shared::labels::Labels;
use crate::commands::shared::report::{Report, cells};
use crate::units::Seconds;

fn length(place: &Place) -> Seconds {
    Seconds(place.end - place.start)
}

pub(super) fn write(
    report: &mut Report<impl Write>,
    summary: &Summary,
    labels: &Labels,
) -> io::Result<()> {
    let rows = summary.tasks.iter().map(|row| {
        cells![
            labels.get(Some(&row.state)),
            HumanCount(row.tasks),
            HumanCount(row.polls),
            Seconds(row.poll_seconds),
            length(&row.longest_poll),
            Seconds(row.suspended_seconds),
            row.ready_seconds.map(|it| Seconds(it).to_string()).unwrap_or_default(),
            row.longest_ready.as_ref().map(|it| length(it).to_string()).unwrap_or_default(),
        ]
    });
    let titles =
        ["Task", "count", "polls", "in polls", "longest", "suspended", "wake to poll", "longest"];
    report.table((&titles, 1), rows)?;
    let rows = summary.long_polls.iter().map(|row| {
        let name = labels.get(Some(&row.state));
        cells![name, row.task, HumanCount(row.polls), Seconds(row.seconds), length(&row.longest)]
    });
    report.table((&["Long polls in", "task", "polls", "time", "longest"], 2), rows)
}
