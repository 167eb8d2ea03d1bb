//! Lets a flush carry on with the passes where the last one stopped.
//!
//! Each pass is taken for good as far as later records can't change its result. A copy of it then
//! goes on to the end of the records, and its changes to the tables are rolled back afterwards.

use std::io;

use super::blocked::Threads;
use super::groups::Groups;
use super::match_table::MatchTable;
use super::post::Posting;
use super::step::{Mark, Step, StepId, StepKind, Steps};
use super::wakes::ResumableWakes;
use super::{Resolved, Survey, pair};
use crate::journal::{Manifest, Timeline};
use crate::model::Time;
use crate::report::Findings;

/// The passes as they are after the records before `until`.
pub(crate) struct Resumable {
    until: Time,
    /// What the passes have assumed: the size of the world, if there are steps.
    world_size: Option<u32>,
    posting: Posting,
    /// `None` while they are lent.
    steps: Option<Steps>,
    savepoint: u64,
    /// `None` if nothing waits.
    waits: Option<(ResumableWakes, Threads)>,
    findings: Findings,
    /// What [`Resolved`] says about the records before this time is final.
    pub settled: Time,
}

fn world_size(survey: &Survey, manifest: &Manifest) -> Option<u32> {
    survey.has_steps.then(|| manifest.catalog.world_size())
}

impl Resumable {
    pub fn new(survey: &Survey, manifest: &Manifest) -> Self {
        Self {
            until: Time::ZERO,
            world_size: world_size(survey, manifest),
            posting: Posting::new(manifest),
            steps: None,
            savepoint: 0,
            waits: survey.has_waits.then(|| (ResumableWakes::new(), Threads::default())),
            findings: Findings::default(),
            settled: Time::ZERO,
        }
    }

    /// Like [`resolve`](super::resolve), given that no more records come before `until`. The result
    /// must be given back. `None` if the new records change what was settled.
    pub fn resolve(
        &mut self,
        (timeline, until): (&mut Timeline<'_>, Time),
        survey: &Survey,
        manifest: &Manifest,
        findings: &mut Findings,
    ) -> io::Result<Option<Resolved>> {
        if self.world_size != world_size(survey, manifest)
            || self.waits.is_some() != survey.has_waits
        {
            return Ok(None);
        }
        let (catalog, groups) = (&manifest.catalog, Groups::new(&manifest.catalog));
        let new = || Steps::new(timeline.spill_location(), catalog);
        let mut steps = self.steps.take().unwrap_or_else(new);
        let (span, rest) = (std::mem::replace(&mut self.until, until)..until, until..Time::MAX);
        let (mut posted, mut unmatched) = Default::default();
        self.settled = until;
        if survey.has_steps {
            let input = (timeline.limit_to(span.clone()), survey, manifest);
            posted = self.posting.advance(input, &groups, &mut steps, &mut self.findings)?;
            steps.window.end = self.posting.first_open().unwrap_or(steps.end());
            steps.window.end = first_in_window(&mut steps, depends_on_later_steps)?;
            let mut found = Findings::default();
            pair::pair(&mut steps, &mut posted, catalog, &groups, &mut found)?;
            found.drop_temporary();
            self.findings.merge(found);
            steps.window = first_in_window(&mut steps, lacks_partner)?..StepId::LAST;
            if let Some(unsettled) = steps.ids().next() {
                self.settled = steps.get(unsettled)?.began;
            }
        }
        self.savepoint = steps.save();
        findings.merge(self.findings.clone());
        if survey.has_steps {
            let input = (timeline.limit_to(rest.clone()), survey, manifest);
            posted = self.posting.clone().finish(input, &groups, &mut steps, findings)?;
            unmatched = pair::pair(&mut steps, &mut posted, catalog, &groups, findings)?;
        }
        let (mut wakes, mut blocked_threads) = Default::default();
        if let Some((pairing, threads)) = &mut self.waits {
            wakes = pairing.pair(timeline, self.settled, catalog, &mut steps)?;
            if wakes.is_none() {
                return Ok(None);
            }
            self.settled = pairing.settled;
            threads.advance(timeline.limit_to(span), catalog)?;
            let mut threads = threads.clone();
            threads.advance(timeline.limit_to(rest), catalog)?;
            blocked_threads = threads.stuck(survey, catalog);
        }
        let table = MatchTable::new(steps, groups);
        let mut resolved = Resolved::new(table, (posted, unmatched), manifest, survey, false);
        (resolved.wakes, resolved.blocked_threads) = (wakes, blocked_threads);
        Ok(Some(resolved))
    }

    /// Takes back the tables, and undoes what was provisional.
    pub fn take_back(&mut self, mut resolved: Resolved) -> io::Result<()> {
        if let Some(((pairing, _), wakes)) = self.waits.as_mut().zip(resolved.wakes.take()) {
            pairing.take_back(wakes)?;
        }
        self.steps.insert(resolved.into_table().steps).roll_back(self.savepoint)
    }
}

/// The first step that `is_it` holds for, or else the end of the window.
fn first_in_window(steps: &mut Steps, is_it: fn(&Step) -> bool) -> io::Result<StepId> {
    for id in steps.ids() {
        if is_it(&steps.get(id)?) {
            return Ok(id);
        }
    }
    Ok(steps.window.end)
}

/// Whether a step can only be paired, or given its end, with the whole rest of the trace.
fn depends_on_later_steps(step: &Step) -> bool {
    let is_guessed = step.is_wildcard() && !step.is(Mark::Identified);
    step.is(Mark::Found)
        || step.is(Mark::Probed)
        || step.kind == StepKind::Receive
            && (is_guessed || step.is(Mark::Freed) || step.is(Mark::Contested))
}

fn lacks_partner(step: &Step) -> bool {
    match step.kind {
        StepKind::Void | StepKind::Local => false,
        StepKind::Collective if step.is(Mark::Inner) => false,
        _ => !step.is_paired(),
    }
}
