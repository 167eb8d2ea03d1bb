//! From a snapshot of the journal to the outputs and the report.

mod destination;
mod flush;
pub(crate) mod namesakes;
pub mod plan;
pub mod snapshots;

use std::io;
use std::path::{Path, PathBuf};

pub use destination::Destination;
pub use flush::Flusher;

use crate::Error;
use crate::captured::Trace;
use crate::formats::staged::{self, JournalTag};
use crate::formats::{Collector, Format, Registered, view};
use crate::journal::{Manifest, Reader, Snapshot, Store, Timeline, Transition};
use crate::model::{Catalog, Event, SiteId, Time};
use crate::order::{self, Sink};
use crate::report::{Counts, Findings, ProblemKind, Report};
use crate::resolve::{self, Survey};

/// Writes a snapshot of a live journal to the destinations.
pub fn write(
    store: &Store,
    (snapshot, findings): (Snapshot, Findings),
    destinations: &[Destination],
) -> Result<Report, Error> {
    let (reader, manifest) =
        Reader::open(store, snapshot).map_err(|source| failure(store.path(), None, source, 0))?;
    to_files(store, (reader, manifest, findings), destinations)
}

/// Writes a trace to the destinations. It comes from `journal`, which for a run is the lowest rank's.
pub(crate) fn to_files(
    journal: &Store,
    (reader, manifest, findings): (Reader<'_>, Manifest, Findings),
    destinations: &[Destination],
) -> Result<Report, Error> {
    let (lost, mut writers) = (manifest.header.lost.unwrap_or(0), Writers::default());
    let kept =
        journal.path().and_then(|it| if manifest.is_combined { it.parent() } else { Some(it) });
    let tag = journal.metadata().map(|file| JournalTag::of(&file)).unwrap_or_default();
    write_all(reader, manifest, findings, destinations, tag, &mut writers).map_err(|source| {
        failure(kept, writers.current.map(|index| &destinations[index]), source, lost)
    })
}

fn failure(
    journal: Option<&Path>,
    culprit: Option<&Destination>,
    source: io::Error,
    lost: u64,
) -> Error {
    let path = culprit.map(Destination::name).or(journal).map(PathBuf::from).unwrap_or_default();
    Error::Finish { path, source, journal: journal.filter(|it| it.exists()).map(Into::into), lost }
}

/// Sends a journal's trace to `sink`.
pub(crate) fn to_sink(
    reader: Reader<'_>,
    mut manifest: Manifest,
    mut findings: Findings,
    sink: &mut dyn Sink,
) -> io::Result<Report> {
    let surveyed = survey(reader, &mut manifest, &mut findings)?;
    let counts = pass_events(surveyed, &mut manifest, false, sink, &mut findings)?;
    let mut report = Report { counts, ..Report::default() };
    findings.add_to(&mut report, &manifest.catalog);
    Ok(report)
}

/// Collects a snapshot of a live journal in memory.
pub fn collect(store: &Store, (snapshot, findings): (Snapshot, Findings)) -> Result<Trace, Error> {
    let mut collector = Collector::default();
    let report = Reader::open(store, snapshot)
        .and_then(|(reader, manifest)| to_sink(reader, manifest, findings, &mut collector));
    let path = "a trace in memory".into();
    let report = report.map_err(|source| Error::Finish { path, source, journal: None, lost: 0 })?;
    Ok(Trace { report, ..collector.trace })
}

impl Sink for Collector {
    fn event(&mut self, catalog: &Catalog, time: Time, event: &Event<'_>) -> io::Result<()> {
        view::Event::of(event, catalog).inspect(|event| self.collect(time.seconds(), event));
        Ok(())
    }
}

/// The open outputs.
#[derive(Default)]
struct Writers {
    formats: Vec<Box<dyn Format>>,
    /// The output that is being written to, and so the one at fault after an error.
    current: Option<usize>,
}

impl Sink for Writers {
    #[inline]
    fn event(&mut self, catalog: &Catalog, time: Time, event: &Event<'_>) -> io::Result<()> {
        for (index, format) in self.formats.iter_mut().enumerate() {
            format.event(catalog, time, event).inspect_err(|_| self.current = Some(index))?;
        }
        Ok(())
    }

    fn batch(&mut self, catalog: &Catalog, batch: &[Transition]) -> io::Result<()> {
        for (index, format) in self.formats.iter_mut().enumerate() {
            format.batch(catalog, batch).inspect_err(|_| self.current = Some(index))?;
        }
        Ok(())
    }
}

fn write_all(
    reader: Reader<'_>,
    mut manifest: Manifest,
    mut findings: Findings,
    destinations: &[Destination],
    tag: JournalTag,
    writers: &mut Writers,
) -> io::Result<Report> {
    let mut report = Report::default();
    let surveyed = survey(reader, &mut manifest, &mut findings)?;
    for (index, Destination { output, target }) in destinations.iter().enumerate() {
        writers.current = Some(index);
        let format = Registered::find(&output.format)?;
        let mut target = target.clone();
        target.journal = tag;
        // Simulators such as madsim forbid threads. A copy of the process that writes for a signal
        // handler can't start one, and it has inherited a lock.
        target.may_use_thread = !manifest.simulated && !crate::sync::holds_lock();
        writers.formats.push(format.open(&target, &manifest.catalog, &manifest.options)?);
        report.has_ti |= format.replays();
    }
    writers.current = None;
    report.counts = pass_events(surveyed, &mut manifest, report.has_ti, writers, &mut findings)?;

    let mut staged = Vec::new();
    for (index, format) in std::mem::take(&mut writers.formats).into_iter().enumerate() {
        writers.current = Some(index);
        staged.push(format.finish(&mut report.counts, &mut findings)?);
    }
    report.files = staged::publish(staged, &mut findings).map_err(|(index, error)| {
        writers.current = Some(index);
        error
    })?;
    findings.add_to(&mut report, &manifest.catalog);
    Ok(report)
}

/// Reads the records once, which settles the names that the outputs use.
fn survey<'a>(
    reader: Reader<'a>,
    manifest: &mut Manifest,
    findings: &mut Findings,
) -> io::Result<(Timeline<'a>, Survey)> {
    let (timeline, mut survey) = survey_records(reader, manifest, findings)?;
    if let Some(shown) = survey.shown_values.take() {
        namesakes::shorten_names(&mut manifest.catalog, &shown);
    }
    Ok((timeline, survey))
}

pub(crate) fn survey_records<'a>(
    reader: Reader<'a>,
    manifest: &mut Manifest,
    findings: &mut Findings,
) -> io::Result<(Timeline<'a>, Survey)> {
    findings.merge(std::mem::take(&mut manifest.findings));
    let mut survey = Survey::new(&manifest.catalog);
    let timeline =
        Timeline::new(reader, &manifest.catalog, &mut survey.visitor(&manifest.catalog))?;
    findings.merge(survey.findings(manifest));
    timeline.report_damage(findings);
    survey.field_kinds.apply(&mut manifest.catalog);
    Ok((timeline, survey))
}

/// Takes the records through `resolve` and `order` to `sink`.
fn pass_events(
    (timeline, survey): (Timeline<'_>, Survey),
    manifest: &mut Manifest,
    replay: bool,
    sink: &mut dyn Sink,
    findings: &mut Findings,
) -> io::Result<Counts> {
    let resolved = resolve::resolve(&timeline, &survey, manifest, replay, findings)?;
    let counts = order::order(&timeline, &survey, resolved, manifest, sink, findings)?;
    report_if_empty(counts, &survey, findings);
    Ok(counts)
}

fn report_if_empty(counts: Counts, survey: &Survey, findings: &mut Findings) {
    if counts.states + counts.links + counts.variables + counts.events == 0 && !survey.has_waits {
        findings.add(ProblemKind::EmptyTrace, SiteId::UNKNOWN, || "the trace shows nothing".into());
    }
}
