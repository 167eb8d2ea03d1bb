//! From a snapshot of the journal to the outputs and the report.

use std::io;
use std::path::PathBuf;

use crate::Error;
use crate::captured::Trace;
use crate::formats::{self, Collector, Format, Registered, view};
use crate::journal::{Manifest, Output, Reader, Snapshot, Store, Timeline};
use crate::model::{Catalog, ContainerId, Edge, Event, SiteId, Time};
use crate::order::{self, Sink};
use crate::record::Session;
use crate::report::{Counts, Findings, ProblemKind, Report, counted};
use crate::resolve::{self, Survey};

/// An output that `start` found writable.
#[derive(Debug)]
pub(super) struct Destination {
    /// With an absolute path, since the program may change its folder.
    pub output: Output,
    /// As the user named it.
    pub name: PathBuf,
}

/// Writes what `session` has recorded to the destinations.
pub(super) fn write(
    session: &Session,
    recorded: (Snapshot, Findings),
    destinations: &[Destination],
) -> Result<Report, Error> {
    let (store, mut writers) = (session.journal.store(), Writers::default());
    let report = write_all(&store, recorded, destinations, &mut writers).map_err(|source| {
        let journal = store.path().map(PathBuf::from);
        let failed = writers.current.map(|index| destinations[index].name.clone());
        let path = failed.or(journal.clone()).unwrap_or_default();
        Error::Finish { path, source, journal: journal.filter(|path| path.exists()) }
    })?;
    Ok(Report {
        files: destinations.iter().map(|destination| destination.name.clone()).collect(),
        ..report
    })
}

/// Collects what `session` has recorded.
pub(super) fn collect(
    session: &Session,
    (snapshot, mut findings): (Snapshot, Findings),
) -> Result<Trace, Error> {
    let mut collector = Collector::default();
    let collect = |(reader, mut manifest)| {
        collector.trace.report.counts =
            pass_events(reader, &mut manifest, false, &mut collector, &mut findings)?;
        findings.add_to(&mut collector.trace.report, &manifest.catalog);
        Ok(collector.trace)
    };
    let store = session.journal.store();
    let trace = Reader::open(&store, snapshot).and_then(collect);
    trace.map_err(|source| Error::Finish {
        path: "a trace in memory".into(),
        source,
        journal: None,
    })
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

    fn edges(
        &mut self,
        catalog: &Catalog,
        container: ContainerId,
        edges: &[Edge],
    ) -> io::Result<()> {
        for (index, format) in self.formats.iter_mut().enumerate() {
            format.edges(catalog, container, edges).inspect_err(|_| self.current = Some(index))?;
        }
        Ok(())
    }
}

fn write_all(
    store: &Store,
    (snapshot, mut findings): (Snapshot, Findings),
    destinations: &[Destination],
    writers: &mut Writers,
) -> io::Result<Report> {
    let (reader, mut manifest) = Reader::open(store, snapshot)?;
    let mut report = Report::default();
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
    for (index, parts) in staged.into_iter().enumerate() {
        writers.current = Some(index);
        parts.into_iter().try_for_each(formats::Staged::publish)?;
    }
    findings.add_to(&mut report, &manifest.catalog);
    Ok(report)
}

/// Takes the records through `resolve` and `order` to `sink`.
fn pass_events(
    reader: Reader<'_>,
    manifest: &mut Manifest,
    replay: bool,
    sink: &mut impl Sink,
    findings: &mut Findings,
) -> io::Result<Counts> {
    let mut survey = Survey::new(&manifest.catalog);
    let timeline =
        Timeline::new(reader, &manifest.catalog, &mut survey.visitor(&manifest.catalog))?;
    findings.merge(survey.take_findings(manifest));
    if timeline.damaged_blocks + timeline.undefined_records > 0 {
        findings.add(ProblemKind::RecordsLost, SiteId::UNKNOWN, || {
            let blocks = counted(timeline.damaged_blocks, "damaged block");
            let records = counted(timeline.undefined_records, "record");
            format!("the journal has {blocks}, and {records} whose definitions are lost")
        });
    }
    let resolved = resolve::resolve(&timeline, &survey, manifest, replay, findings)?;
    let counts = order::order(&timeline, &survey, resolved, manifest, sink, findings)?;
    if counts.states + counts.links + counts.variables + counts.events == 0 {
        findings.add(ProblemKind::EmptyTrace, SiteId::UNKNOWN, || "the trace shows nothing".into());
    }
    Ok(counts)
}
