//! From a snapshot of the journal to the outputs and the report.

pub mod plan;

use std::io;
use std::path::PathBuf;

use crate::Error;
use crate::captured::Trace;
use crate::formats::{Collector, Format, Registered, Staged, view};
use crate::journal::{Manifest, Output, Reader, Snapshot, Store, Timeline, Transition};
use crate::model::{Catalog, ContainerId, Event, SiteId, Time};
use crate::order::{self, Sink};
use crate::report::{Counts, Findings, ProblemKind, Report};
use crate::resolve::{self, Survey};

/// An output that `start` found writable.
#[derive(Clone, Debug)]
pub struct Destination {
    /// With an absolute path, since the program may change its folder.
    pub output: Output,
    /// As the user named it.
    pub name: PathBuf,
}

impl Destination {
    /// Fails, leaving nothing behind, if `output` can't be written beside the `earlier` ones.
    pub fn check(output: &Output, earlier: &[Self]) -> io::Result<(Self, Registered)> {
        let (path, format) =
            (std::path::absolute(&output.path)?, Registered::find(&output.format)?);
        if let Some(other) = earlier.iter().find(|other| other.output.path == path) {
            let format = &other.output.format;
            return Err(io::Error::other(format!("the {format} output has that name too")));
        }
        format.check(&path)?;
        Ok((Self { output: Output { path, ..output.clone() }, name: output.path.clone() }, format))
    }
}

/// Writes a snapshot of a live journal to the destinations.
pub fn write(
    store: &Store,
    (snapshot, findings): (Snapshot, Findings),
    destinations: &[Destination],
) -> Result<Report, Error> {
    let (reader, manifest) =
        Reader::open(store, snapshot).map_err(|source| failure(store, None, source, 0))?;
    to_files(reader, manifest, findings, destinations)
}

/// Writes a journal's trace to the destinations.
pub(crate) fn to_files(
    reader: Reader<'_>,
    manifest: Manifest,
    findings: Findings,
    destinations: &[Destination],
) -> Result<Report, Error> {
    let (store, lost, mut writers) = (reader.store(), manifest.header.lost, Writers::default());
    let report = write_all(reader, manifest, findings, destinations, &mut writers);
    let report = report.map_err(|source| {
        let culprit = writers.current.map(|index| &destinations[index]);
        failure(store, culprit, source, lost.unwrap_or(0))
    })?;
    Ok(Report {
        files: destinations.iter().map(|destination| destination.name.clone()).collect(),
        ..report
    })
}

fn failure(store: &Store, culprit: Option<&Destination>, source: io::Error, lost: u64) -> Error {
    let journal = store.path().map(PathBuf::from);
    let path = culprit.map(|output| output.name.clone()).or(journal.clone()).unwrap_or_default();
    Error::Finish { path, source, journal: journal.filter(|path| path.exists()), lost }
}

/// Sends a journal's trace to `sink`.
pub(crate) fn to_sink(
    reader: Reader<'_>,
    mut manifest: Manifest,
    mut findings: Findings,
    sink: &mut dyn Sink,
) -> io::Result<Report> {
    let counts = pass_events(reader, &mut manifest, false, sink, &mut findings)?;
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

    fn batch(
        &mut self,
        catalog: &Catalog,
        container: ContainerId,
        batch: &[Transition],
    ) -> io::Result<()> {
        for (index, format) in self.formats.iter_mut().enumerate() {
            format.batch(catalog, container, batch).inspect_err(|_| self.current = Some(index))?;
        }
        Ok(())
    }
}

fn write_all(
    reader: Reader<'_>,
    mut manifest: Manifest,
    mut findings: Findings,
    destinations: &[Destination],
    writers: &mut Writers,
) -> io::Result<Report> {
    let (store, mut report) = (reader.store(), Report::default());
    for (index, Destination { output, .. }) in destinations.iter().enumerate() {
        writers.current = Some(index);
        let format = Registered::find(&output.format)?;
        writers.formats.push(format.open(&output.path, &manifest.catalog, &manifest.options)?);
        report.has_ti |= format.replays();
    }
    writers.current = None;
    report.counts = pass_events(reader, &mut manifest, report.has_ti, writers, &mut findings)?;

    // No output replaces an earlier one before all are complete.
    let mut staged = Vec::new();
    for (index, format) in std::mem::take(&mut writers.formats).into_iter().enumerate() {
        writers.current = Some(index);
        staged.push(format.finish(&mut report.counts, &mut findings)?);
    }
    if store.is_own() {
        store.touch();
    }
    // Of two processes with the same outputs, one gets all of them.
    let _turn = staged.iter().flatten().next().and_then(Staged::take_turn);
    for (index, parts) in staged.into_iter().enumerate() {
        writers.current = Some(index);
        Staged::publish(parts)?;
    }
    findings.add_to(&mut report, &manifest.catalog);
    Ok(report)
}

/// Takes the records through `resolve` and `order` to `sink`.
fn pass_events(
    reader: Reader<'_>,
    manifest: &mut Manifest,
    replay: bool,
    sink: &mut dyn Sink,
    findings: &mut Findings,
) -> io::Result<Counts> {
    findings.merge(std::mem::take(&mut manifest.findings));
    let mut survey = Survey::new(&manifest.catalog);
    let timeline =
        Timeline::new(reader, &manifest.catalog, &mut survey.visitor(&manifest.catalog))?;
    findings.merge(survey.take_findings(manifest));
    timeline.report_damage(findings);
    let resolved = resolve::resolve(&timeline, &survey, manifest, replay, findings)?;
    let counts = order::order(&timeline, &survey, resolved, manifest, sink, findings)?;
    if counts.states + counts.links + counts.variables + counts.events == 0 {
        findings.add(ProblemKind::EmptyTrace, SiteId::UNKNOWN, || "the trace shows nothing".into());
    }
    Ok(counts)
}
