//! `instr status`

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::thread;
use std::time::{Duration, Instant};

use clap::ValueHint;
use instr_trace::journal::History;
use instr_trace::model::Need;
use serde::Serialize;

use super::shared::journals::{JOURNAL_HELP, runs_at};
use super::shared::json;
use super::shared::report::{Report, cells};
use crate::analysis::{Container, Group, HANG_SECONDS, OpenStates, Status, list_briefly};
use crate::terminal::{self, HEADING, Plain};
use crate::units::{Count, Seconds};

const EXAMPLES: &str = "\
Examples:
  instr status
  instr status run.trace.4711-0.journal --watch
  instr status run.trace.5f3a09c2e1.journals --json

This only reads the journal, and doesn't disturb the program.";

/// The shortest time between two looks of `--watch`.
const WATCH_INTERVAL: Duration = Duration::from_secs(1);
const DEFAULT_ROWS: usize = 30;
/// The most states of a stack that a line shows.
const SHOWN_STATES: usize = 3;
const CLEAR_SCREEN: &str = "\x1b[H\x1b[2J";

/// Show where each thread and rank of a running or killed program is, and what it waits for
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[arg(help = JOURNAL_HELP, default_value = ".", value_hint = ValueHint::AnyPath)]
    journal: PathBuf,
    /// Refresh every second, until the run ends
    #[arg(long)]
    watch: bool,
    /// Print JSON with all rows, as one object for each run and each refresh
    #[arg(long)]
    json: bool,
    /// Show at most this many rows; 0 shows all
    #[arg(long, value_name = "ROWS", default_value_t = DEFAULT_ROWS)]
    top: usize,
}

#[derive(Serialize)]
struct Head {
    journal: String,
}

pub fn run(Arguments { journal, watch, json, top }: Arguments) -> anyhow::Result<ExitCode> {
    let look = || terminal::while_busy("Reading", || statuses(&journal, HANG_SECONDS));
    let (mut began, mut runs) = (Instant::now(), look()?);
    loop {
        if watch && !json && io::stdout().is_terminal() {
            io::stdout().write_all(CLEAR_SCREEN.as_bytes())?;
        }
        let is_running = runs.iter().any(|(_, status)| status.is_running);
        for (index, (head, status)) in runs.into_iter().enumerate() {
            if json {
                json::print(head, status)?;
                continue;
            }
            let mut report = Report::new(if top == 0 { usize::MAX } else { top });
            report.out.write_all(if index > 0 { b"\n" } else { b"" })?;
            write(&mut report, &head.journal, &status)?;
            report.out.write_all(if watch { b"\n" } else { b"" })?;
            report.out.flush()?;
        }
        if !(watch && is_running) {
            return Ok(ExitCode::SUCCESS);
        }
        // A large journal must not keep a core busy.
        thread::sleep(WATCH_INTERVAL.max(began.elapsed() * 2));
        began = Instant::now();
        // The first failure may be that of a run that is just removing its journals.
        runs = match look().or_else(|_| look()) {
            Ok(runs) => runs,
            Err(_) if runs_at(&journal, History::Latest).is_err() => {
                terminal::note("the run has ended, and its journal is gone");
                return Ok(ExitCode::SUCCESS);
            }
            Err(error) => return Err(error),
        };
    }
}

fn statuses(journal: &Path, stuck_after: f64) -> anyhow::Result<Vec<(Head, Status)>> {
    let status = |run: instr_trace::recovery::Run| {
        let mut states = OpenStates::default();
        run.read(&mut states)?;
        let journal =
            run.location().strip_prefix(".").unwrap_or(run.location()).display().to_string();
        Ok((Head { journal }, states.into_status(stuck_after)))
    };
    runs_at(journal, History::Latest)?.into_iter().map(status).collect()
}

/// Prints on standard error the status of the runs in `folder`, which have been `quiet` for a while.
pub(super) fn tell_of_standstill(folder: &Path, quiet: Duration) -> anyhow::Result<()> {
    let mut report = Report::in_memory(DEFAULT_ROWS);
    for (head, status) in statuses(folder, HANG_SECONDS.min(quiet.as_secs_f64() / 2.0))? {
        write(&mut report, &head.journal, &status)?;
    }
    terminal::note(format_args!(
        "the run has recorded nothing for {}",
        Seconds(quiet.as_secs_f64())
    ));
    // Once at a time, so that it stays in one piece among the run's own output.
    Ok(anstream::stderr().write_all(&report.out)?)
}

fn write(report: &mut Report<impl Write>, journal: &str, status: &Status) -> io::Result<()> {
    let (journal, seconds) = (Plain(journal), Seconds(status.seconds));
    let how = match (status.is_running, status.is_finished) {
        (true, _) => "running for",
        (_, true) => "finished after",
        _ => "ended without finishing, last seen at",
    };
    writeln!(report.out, "{HEADING}{journal}{HEADING:#}: {how} {seconds}")?;
    let findings = status.findings.iter().map(|it| &it.sentence);
    let sentences = Vec::from_iter(findings.chain(status.omissions.iter().map(|it| &it.sentence)));
    report.out.write_all(if sentences.is_empty() { b"" } else { b"\n" })?;
    report.bullets(sentences)?;
    let rows = status.groups.iter().map(|group| {
        let source = group.place.source.as_ref().map(ToString::to_string).unwrap_or_default();
        cells![who(&group.containers), place(group), source, awaited(group), time(group)]
    });
    report.table((&["Who", "in", "at", "waits for", "for"], 4), rows)
}

fn who(containers: &[Container]) -> String {
    let names = list_briefly(containers.iter().map(|it| &*it.name));
    if containers.len() > 2 { format!("{names} ({})", containers.len()) } else { names }
}

fn place(Group { place, .. }: &Group) -> String {
    let hidden = place.states.len().saturating_sub(SHOWN_STATES);
    let mut parts = Vec::from_iter((hidden > 0).then(|| "...".to_owned()));
    parts.extend_from_slice(&place.states[hidden..]);
    parts.extend(place.after.as_ref().map(|call| match place.is_polling {
        true => format!("a loop of {call}"),
        // The trace of a rank ends before the library's own `MPI_Finalize` does.
        false if call == "MPI_Finalize" => format!("{call}, or after it"),
        false => format!("its own code, after {call}"),
    }));
    if parts.is_empty() { "no state".into() } else { parts.join(" > ") }
}

fn awaited(group: &Group) -> String {
    let peers = list_briefly(group.waits_for.iter().map(|it| &*it.name));
    let peers = match (peers.is_empty(), group.awaits_any_source) {
        (true, true) => "any rank".into(),
        (false, true) => peers + ", any rank",
        (_, false) => peers,
    };
    match (&group.needs[..], &group.tags[..]) {
        ([Need::Unlock], tags) => {
            let locks = if let [number] = tags {
                format!("lock {number}")
            } else {
                Count(tags.len() as u64, "lock").to_string()
            };
            if peers.is_empty() { locks } else { format!("{locks}, probably held by {peers}") }
        }
        ([Need::Exit], _) if peers.is_empty() => "a thread to end".into(),
        ([Need::Exit], _) => format!("{peers} to end"),
        ([Need::Wake], _) => format!("probably {peers}"),
        (_, [tag]) => format!("{peers}, tag {tag}"),
        _ => peers,
    }
}

fn time(group: &Group) -> String {
    let [least, most] = [group.min_seconds, group.max_seconds].map(|it| Seconds(it).to_string());
    if least == most { most } else { format!("{least} to {most}") }
}
