//! A comparison as text. Rows that haven't changed by more than noise are left out.

use std::io::{self, Write};

use indicatif::HumanCount;

use crate::analysis::receiver_name;
use crate::commands::shared::labels::Labels;
use crate::commands::shared::report::{Report, cells};
use crate::commands::shared::runs::{self, Run};
use crate::comparison::{Both, CONFIDENCE, Comparison, Figure};
use crate::terminal::{HEADING, Plain};
use crate::units::{Amount, Bytes, Percent, Seconds};

/// The cells before, after, change with its margin, and change in percent.
fn times(seconds: Figure) -> Vec<String> {
    let (sign, size) = (if seconds.change() < 0.0 { '-' } else { '+' }, seconds.change().abs());
    let margin = seconds.test.map(|test| format!(" ± {}", Seconds(test.margin())));
    let change = format!("{sign}{}{}", Seconds(size), margin.unwrap_or_default());
    let (change, percent) = match seconds.differs() {
        false => Default::default(),
        true if seconds.before == 0.0 => (change, "new".to_owned()),
        true => (change, format!("{sign}{}", Percent(size, seconds.before))),
    };
    cells![Seconds(seconds.before), Seconds(seconds.after), change, percent]
}

/// `3 -> 5`, or one figure if both read the same, or `3 ~ 5` if they differ by noise.
fn step<T: Copy, D: ToString>(figure: Figure<T>, show: impl Fn(T) -> D) -> String {
    let [before, after] = [figure.before, figure.after].map(|it| show(it).to_string());
    let arrow = if figure.test.is_none_or(|test| test.significant) { "->" } else { "~" };
    if before == after { before } else { format!("{before} {arrow} {after}") }
}

/// Like [`step`], but blank unless both sides have the figure.
fn known_step<T: Copy, D: ToString>(figure: Figure<Option<T>>, show: impl Fn(T) -> D) -> String {
    let known = figure.before.zip(figure.after);
    let known = known.map(|(before, after)| Figure { before, after, test: figure.test });
    known.map(|figure| step(figure, show)).unwrap_or_default()
}

pub(super) fn write(
    report: &mut Report<impl Write>,
    runs: Both<&[Run]>,
    comparison: &Comparison,
) -> io::Result<()> {
    let Both { before, after } = runs.map(|side| Plain(runs::title(side)));
    writeln!(report.out, "{HEADING}{before}{HEADING:#} -> {HEADING}{after}{HEADING:#}\n")?;
    let named = [("first", runs.before), ("second", runs.after)];
    let warnings = named.iter().filter_map(|&(which, side)| {
        let files = runs::incomplete(side)?;
        Some(match side.len() {
            1 => format!("The {which} run is incomplete, so the two may not be comparable."),
            _ => format!("The {which} side has incomplete runs, which distort its means: {files}."),
        })
    });
    let warnings: Vec<_> = warnings.collect();
    report.bullets(warnings.iter().chain(comparison.findings.iter().map(|it| &it.sentence)))?;
    tables(report, comparison)?;

    let mut notes = Vec::new();
    for (which, side) in [("First", runs.before), ("Second", runs.after)] {
        let unit = if side.len() == 1 { "run" } else { "side" };
        notes.extend(runs::notes(side, &format!("{which} {unit}")));
    }
    notes.extend(method(comparison));
    report.notes(&notes)
}

/// How far the changes can be trusted.
fn method(comparison: &Comparison) -> Option<String> {
    if comparison.has_one_run_a_side() {
        let sentence = "With one run a side, noise can't be told from change. \
                        Give several, with --against between the sides.";
        return (comparison.differs() || comparison.seconds.differs()).then(|| sentence.into());
    }
    let mut sentence = format!(
        "Figures are means, and ± gives the {} confidence interval. Changes that noise can explain \
         are left out, or marked with ~.",
        Percent(CONFIDENCE, 1.0)
    );
    if comparison.runs.before == 1 || comparison.runs.after == 1 {
        sentence += " The side with one run is taken to be as noisy as the other.";
    }
    Some(sentence)
}

fn tables(report: &mut Report<impl Write>, comparison: &Comparison) -> io::Result<()> {
    let labels = Labels::of(comparison.states.iter().map(|row| &row.state));

    let rows = comparison.states.iter().filter(|row| row.differs()).map(|row| {
        let name = cells![labels.get(Some(&row.state))];
        [name, times(row.self_seconds), cells![step(row.calls, HumanCount)]].concat()
    });
    report.table((&["Self time", "before", "after", "change", "", "calls"], 1), rows)?;

    let rows = comparison.containers.iter().filter(|row| row.differs()).map(|row| {
        let waits = (!row.wait_seconds.is_zero()).then(|| step(row.wait_seconds, Seconds));
        [cells![row.container], times(row.work_seconds), cells![waits.unwrap_or_default()]].concat()
    });
    report.table((&["Work", "before", "after", "change", "", "waiting"], 1), rows)?;

    let rows = comparison.waits.iter().filter(|row| row.seconds.differs());
    let rows =
        rows.map(|row| [cells![row.label, row.container, row.cause], times(row.seconds)].concat());
    report.table((&["Wait state", "in", "caused by", "before", "after", "change", ""], 3), rows)?;

    let rows = comparison.critical_path.states.iter().filter(|row| row.seconds.differs());
    let rows =
        rows.map(|row| [cells![labels.get(row.state.as_ref())], times(row.seconds)].concat());
    report.table((&["Critical path", "before", "after", "change", ""], 1), rows)?;

    let rows = comparison.traffic.iter().filter(|row| row.differs()).map(|row| {
        let receiver = receiver_name(row.kind, row.to.as_ref());
        cells![row.from, receiver, step(row.messages, HumanCount), known_step(row.bytes, Bytes)]
    });
    report.table((&["Sender", "receiver", "messages", "size"], 2), rows)?;

    let repeated = comparison.states.iter().filter(|row| row.calls.before.max(row.calls.after) > 1);
    let rows = repeated.filter(|row| row.percentiles.differs()).map(|row| {
        let percentiles = row.percentiles.all().map(|it| known_step(it, Seconds));
        [cells![labels.get(Some(&row.state))], percentiles.into()].concat()
    });
    report.table((&["Duration", "p50", "p90", "p99"], 1), rows)?;

    let rows = comparison.links.iter().filter(|row| row.differs()).map(|row| {
        let percentiles = row.percentiles.all().map(|it| known_step(it, Seconds));
        [cells![row.link_type, known_step(row.mean_seconds, Seconds)], percentiles.into()].concat()
    });
    report.table((&["Link latency", "mean", "p50", "p90", "p99"], 1), rows)?;

    let rows = comparison.utilisation.iter().filter(|row| row.utilisation.differs());
    let rows =
        rows.map(|row| cells![row.container, known_step(row.utilisation, |it| Percent(it, 1.0))]);
    report.table((&["Utilisation", "share"], 1), rows)?;

    let rows = comparison.variables.iter().filter(|row| row.differs()).map(|row| {
        cells![row.variable, row.container, step(row.mean, Amount), step(row.max, Amount)]
    });
    report.table((&["Variable", "in", "mean", "max"], 2), rows)?;

    let rows = comparison.events.iter().filter(|row| row.count.differs());
    let rows = rows.map(|row| cells![row.event, row.event_type, step(row.count, HumanCount)]);
    report.table((&["Event", "type", "count"], 2), rows)
}
