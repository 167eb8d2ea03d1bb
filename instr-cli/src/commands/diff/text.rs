//! A comparison as text. Rows that haven't changed are left out.

use std::io::{self, Write};

use indicatif::HumanCount;

use super::Run;
use crate::analysis::receiver_name;
use crate::commands::shared::labels::Labels;
use crate::commands::shared::report::{Report, cells};
use crate::comparison::{Both, Comparison};
use crate::terminal::{HEADING, Plain};
use crate::units::{Amount, Bytes, Percent, Seconds};

/// The cells before, after, change, and change in percent.
fn times(seconds: Both<f64>) -> Vec<String> {
    let (sign, size) = (if seconds.change() < 0.0 { '-' } else { '+' }, seconds.change().abs());
    let (change, percent) = match seconds.differs() {
        false => Default::default(),
        true if seconds.before == 0.0 => (format!("+{}", Seconds(size)), "new".to_owned()),
        true => {
            (format!("{sign}{}", Seconds(size)), format!("{sign}{}", Percent(size, seconds.before)))
        }
    };
    cells![Seconds(seconds.before), Seconds(seconds.after), change, percent]
}

/// `3 -> 5`, or one figure if both read the same.
fn step<T, D: ToString>(both: Both<T>, show: impl Fn(T) -> D) -> String {
    let [before, after] = [both.before, both.after].map(|figure| show(figure).to_string());
    if before == after { before } else { format!("{before} -> {after}") }
}

pub(super) fn write(
    report: &mut Report<impl Write>,
    runs: &Both<Run>,
    comparison: &Comparison,
) -> io::Result<()> {
    let (before, after) = (Plain(&runs.before.input.file), Plain(&runs.after.input.file));
    writeln!(report.out, "{HEADING}{before}{HEADING:#} -> {HEADING}{after}{HEADING:#}\n")?;
    let named = [("first", &runs.before), ("second", &runs.after)];
    let incomplete = named.iter().filter(|(_, run)| !run.complete);
    let warnings = incomplete.map(|(which, _)| {
        format!("The {which} run is incomplete, so the two may not be comparable.")
    });
    let warnings: Vec<_> = warnings.collect();
    report.bullets(warnings.iter().chain(comparison.findings.iter().map(|it| &it.sentence)))?;
    let labels = Labels::of(comparison.states.iter().map(|row| &row.state));

    let rows = comparison.states.iter().filter(|row| row.differs()).map(|row| {
        let name = cells![labels.get(Some(&row.state))];
        [name, times(row.self_seconds), cells![step(row.calls, HumanCount)]].concat()
    });
    report.table((&["Self time", "before", "after", "change", "", "calls"], 1), rows)?;

    let rows = comparison.containers.iter().filter(|row| row.differs()).map(|row| {
        let waits = (row.wait_seconds != Both::default()).then(|| step(row.wait_seconds, Seconds));
        [cells![row.container], times(row.work()), cells![waits.unwrap_or_default()]].concat()
    });
    report.table((&["Work", "before", "after", "change", "", "waiting"], 1), rows)?;

    let rows = comparison.waits.iter().filter(|row| row.seconds.differs());
    let rows =
        rows.map(|row| [cells![row.kind, row.container, row.cause], times(row.seconds)].concat());
    report.table((&["Wait state", "in", "caused by", "before", "after", "change", ""], 3), rows)?;

    let rows = comparison.critical_path.states.iter().filter(|row| row.seconds.differs());
    let rows =
        rows.map(|row| [cells![labels.get(row.state.as_ref())], times(row.seconds)].concat());
    report.table((&["Critical path", "before", "after", "change", ""], 1), rows)?;

    let rows = comparison.traffic.iter().filter(|row| row.differs()).map(|row| {
        let bytes = row.known_bytes().map(|bytes| step(bytes, Bytes)).unwrap_or_default();
        cells![
            row.from,
            receiver_name(row.kind, row.to.as_ref()),
            step(row.messages, HumanCount),
            bytes
        ]
    });
    report.table((&["Sender", "receiver", "messages", "size"], 2), rows)?;

    let rows = comparison.variables.iter().filter(|row| row.differs()).map(|row| {
        cells![row.variable, row.container, step(row.mean, Amount), step(row.max, Amount)]
    });
    report.table((&["Variable", "in", "mean", "max"], 2), rows)?;

    let rows = comparison.events.iter().filter(|row| row.count.differs());
    let rows = rows.map(|row| cells![row.event, row.event_type, step(row.count, HumanCount)]);
    report.table((&["Event", "type", "count"], 2), rows)?;

    let mut notes = Vec::new();
    for (which, run) in [("First", &runs.before), ("Second", &runs.after)] {
        notes.extend(run.input.repairs_note());
        let omissions = run.omissions.iter().map(|omission| &omission.sentence);
        let sentences = omissions.chain(run.notes.iter().map(|note| &note.sentence));
        notes.extend(sentences.map(|sentence| format!("{which} run: {sentence}")));
    }
    report.notes(&notes)
}
