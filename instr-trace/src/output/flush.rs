//! Writes the outputs again and again while recording goes on, at a cost that follows what is new.
//!
//! A Paje file is in time order. Its lines before some time are *settled*: later records are not
//! expected to change them. The rest is provisional, such as the ends of the open states. Each step
//! from the journal to the file keeps its state at that time, and the next flush carries on from
//! there. Each step also checks what it has assumed. If that fails, the flush starts from scratch.

use std::io;

use super::{Destination, namesakes, report_if_empty};
use crate::formats::staged::{JournalTag, Versions};
use crate::formats::{Target, paje};
use crate::journal::{Bookmark, Snapshot, Store, Timeline};
use crate::model::Time;
use crate::options::FormatName;
use crate::report::{Findings, Report};
use crate::resolve::Survey;
use crate::{Error, order, resolve};

/// What a tracer keeps from one flush to the next. Dropping it removes its temporary files.
#[derive(Default)]
pub struct Flusher {
    progress: Option<Progress>,
    /// For how many seconds a record is expected to come after later ones.
    lateness: f64,
    /// Whether the trace has something that only its end can settle.
    is_unsupported: bool,
}

#[derive(Default)]
struct Progress {
    bookmark: Bookmark,
    survey: Option<Survey>,
    /// The time that the threads had reached, and that before which no more records are expected.
    reached: Time,
    complete: Time,
    resolve: Option<resolve::Resumable>,
    order: order::Resumable,
    paje: paje::Resumable,
}

impl Flusher {
    /// Like [`write`](super::write), for snapshots of one journal in the order of their taking.
    pub fn write(
        &mut self,
        store: &Store,
        (snapshot, findings): (Snapshot, Findings),
        destinations: &[Destination],
    ) -> Result<Report, Error> {
        let earlier = self.progress.take();
        if let [Destination { output, target }] = destinations
            && output.format == FormatName::Paje.as_str()
            && Versions::supports(target)
            && !snapshot.needs_windows
        {
            let mut target = target.clone();
            target.journal = store.metadata().map(|it| JournalTag::of(&it)).unwrap_or_default();
            for mut progress in earlier.into_iter().chain([Progress::default()]) {
                let input = (store, snapshot, findings.clone());
                // An error that lasts comes up again below, with its culprit.
                if !self.is_unsupported
                    && let Ok(Some(report)) = self.resume(&mut progress, input, &target)
                {
                    self.progress = Some(progress);
                    return Ok(report);
                }
            }
        }
        super::write(store, (snapshot, findings), destinations)
    }

    /// `None` if what `progress` has settled is wrong. It is then of no more use.
    fn resume(
        &mut self,
        progress: &mut Progress,
        (store, snapshot, mut findings): (&Store, Snapshot, Findings),
        target: &Target,
    ) -> io::Result<Option<Report>> {
        let Progress { bookmark, reached, complete, .. } = progress;
        let Some((mut reader, mut manifest)) = bookmark.open(store, snapshot)? else {
            return Ok(None);
        };
        let catalog = &manifest.catalog;
        let earlier = progress.survey.take();
        let survey =
            earlier.map_or_else(|| Some(Survey::new(catalog)), |it| it.extended_to(catalog));
        let Some(survey) = survey.map(|it| progress.survey.insert(it)) else { return Ok(None) };
        if let Some(new) = bookmark.read_new(&reader, catalog, &mut survey.visitor(catalog))? {
            if new.earliest < *complete {
                self.lateness = 2.0 * reached.since(new.earliest);
                return Ok(None);
            }
            *reached = new.reached.max(*reached);
            *complete = Time::from_finite(new.reached.seconds() - self.lateness).max(*complete);
        }
        self.is_unsupported = !order::Resumable::supports(survey, &manifest);
        if self.is_unsupported {
            return Ok(None);
        }
        bookmark.skip_before(progress.order.settled, &mut reader);
        let mut timeline = Timeline::new(reader, catalog, &mut ())?;
        findings.merge(std::mem::take(&mut manifest.findings));
        findings.merge(survey.findings(&manifest));
        timeline.report_damage(&mut findings);
        survey.field_kinds.apply(&mut manifest.catalog);
        if let Some(shown) = &survey.shown_values {
            namesakes::shorten_names(&mut manifest.catalog, shown);
        }

        let passes =
            progress.resolve.get_or_insert_with(|| resolve::Resumable::new(survey, &manifest));
        let records = (&mut timeline, *complete);
        let Some(resolved) = passes.resolve(records, survey, &manifest, &mut findings)? else {
            return Ok(None);
        };
        let Some(mut file) = progress.paje.open(target, &manifest.catalog, &manifest.options)?
        else {
            return Ok(None);
        };
        let (records, known) = ((&mut timeline, passes.settled), (&*survey, resolved));
        let ordered =
            progress.order.order(records, known, &mut manifest, &mut file, &mut findings)?;
        let Some((mut counts, resolved)) = ordered else { return Ok(None) };
        passes.take_back(resolved)?;
        report_if_empty(counts, survey, &mut findings);
        let files = file.publish(&mut counts, &mut findings)?;
        let mut report = Report { files, counts, ..Report::default() };
        findings.add_to(&mut report, &manifest.catalog);
        Ok(Some(report))
    }
}
