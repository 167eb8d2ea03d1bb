//! Lets a flush carry on with the events from where the last one has settled them.

use std::io;

use super::jobs::Jobs;
use super::notes::Notes;
use super::waits::SavedWaits;
use super::{Stream, start};
use crate::journal::{Manifest, Timeline};
use crate::model::{ContainerId, Time};
use crate::order::Sink;
use crate::order::computing::Computing;
use crate::order::idle::IdleGaps;
use crate::order::lifetimes::Milestone;
use crate::order::overlaps::{self, Overlaps};
use crate::order::reserved::Additions;
use crate::order::states::States;
use crate::order::tasks::Tasks;
use crate::order::thread_rows::ThreadRows;
use crate::order::variables::Variables;
use crate::report::{Counts, Findings};
use crate::resolve::{Position, Resolved, Survey, TaskSet};

/// The stream as it is after the records before `settled`.
#[derive(Default)]
pub(crate) struct Resumable {
    pub settled: Time,
    /// The search for overlaps, and the time before which it has had all records.
    overlaps: (overlaps::Progress, Time),
    additions: Additions,
    findings: Findings,
    saved: Option<Saved>,
}

/// What the settled events have assumed of the whole trace.
#[derive(PartialEq)]
struct Assumptions {
    milestones: Vec<Milestone>,
    /// The containers whose waits keep clear of their other threads.
    shared: Vec<ContainerId>,
    overlaps: Option<Overlaps>,
    resumed_spans: Option<TaskSet>,
}

struct Saved {
    assumptions: Assumptions,
    position: Position,
    idle: IdleGaps,
    notes: Notes,
    waits: SavedWaits,
    jobs: Jobs,
    states: States,
    tasks: Option<Tasks>,
    thread_rows: ThreadRows,
    variables: Variables,
    counts: Counts,
    now: Time,
}

impl Resumable {
    /// Whether the events of this trace can be written before its end is known.
    pub fn supports(survey: &Survey, manifest: &Manifest) -> bool {
        !survey.has_migrations && !Computing::new(manifest).fills_gaps
    }

    /// Like [`order`](super::order), for the events that were not settled before. Those before
    /// `until` are settled now. `None`, before any event, if the earlier ones have proved wrong.
    pub fn order(
        &mut self,
        (timeline, until): (&mut Timeline<'_>, Time),
        (survey, resolved): (&Survey, Resolved),
        manifest: &mut Manifest,
        sink: &mut dyn Sink,
        findings: &mut Findings,
    ) -> io::Result<Option<(Counts, Resolved)>> {
        let mut overlaps = None;
        if survey.has_scopes {
            let (search, since) = &mut self.overlaps;
            let span = std::mem::replace(since, until)..until;
            search.advance(timeline.limit_to(span), &manifest.catalog)?;
            let mut search = search.clone();
            search.advance(timeline.limit_to(until..Time::MAX), &manifest.catalog)?;
            overlaps = Some(search.found);
        }
        let input = (survey, resolved, overlaps.clone().unwrap_or_default());
        let mut stream = start(timeline, input, manifest, sink, findings)?;
        let since = std::mem::replace(&mut self.settled, until);
        let [before, assumptions] = [since, until].map(|it| stream.assumptions(it, &overlaps));
        if self.additions.restore(stream.out.catalog).is_none() {
            return Ok(None);
        }
        if let Some(saved) = self.saved.take()
            && (saved.assumptions != before || !stream.restore(saved, since)?)
        {
            return Ok(None);
        }
        stream.states.extend_to(stream.out.catalog);

        std::mem::swap(stream.out.findings, &mut self.findings);
        timeline.limit_to(since..until).visit(&mut stream)?;
        stream.pass_milestones(|next| next.time < until)?;
        std::mem::swap(stream.out.findings, &mut self.findings);
        stream.out.findings.merge(self.findings.clone());
        stream.out.sink.settle()?;
        self.additions.save(stream.out.catalog);
        self.saved = Some(stream.save(assumptions));

        timeline.limit_to(until..Time::MAX).visit(&mut stream)?;
        let counts = stream.finish()?;
        stream.resolved.wakes = stream.waits.wakes;
        Ok(Some((counts, stream.resolved)))
    }
}

impl Stream<'_> {
    /// The assumptions of the events before `time`. The stream must be at its start.
    fn assumptions(&self, time: Time, overlaps: &Option<Overlaps>) -> Assumptions {
        let survey = self.survey;
        let shared = survey.uses.iter().filter(|(_, it)| it.is_shared && it.first < time);
        Assumptions {
            milestones: self.milestones.clone().take_while(|it| it.time < time).collect(),
            shared: shared.filter(|_| survey.has_waits).map(|(id, _)| id).collect(),
            overlaps: overlaps.clone(),
            resumed_spans: survey.has_polls.then(|| survey.resumed_spans.clone()),
        }
    }

    fn save(&self, assumptions: Assumptions) -> Saved {
        Saved {
            assumptions,
            position: self.resolved.position(),
            idle: self.idle.clone(),
            notes: self.notes.clone(),
            waits: self.waits.save(),
            jobs: self.jobs.clone(),
            states: self.states.clone(),
            tasks: self.tasks.clone(),
            thread_rows: self.thread_rows.clone(),
            variables: self.variables.clone(),
            counts: self.out.counts,
            now: self.out.now,
        }
    }

    /// Returns false if the events before `time` have proved wrong.
    fn restore(&mut self, saved: Saved, time: Time) -> io::Result<bool> {
        while self.milestones.next_if(|next| next.time < time).is_some() {}
        self.resolved.skip_to(saved.position);
        (self.notes, self.jobs, self.states) = (saved.notes, saved.jobs, saved.states);
        (self.tasks, self.thread_rows) = (saved.tasks, saved.thread_rows);
        (self.variables, self.out.counts, self.out.now) =
            (saved.variables, saved.counts, saved.now);
        let is_old = |id| self.survey.uses[id].first < time;
        Ok(self.idle.resume(&saved.idle, is_old).is_some() && self.waits.resume(saved.waits)?)
    }
}
