//! Learns from a trace where its time goes. It knows states by their roles, and calls by their
//! dependencies.
//!
//! ```text
//! events -> intake -+-> states in time order -+-> profile ----------------+-> tables -> findings
//!                   |                         +-> statistics -------------+
//!                   |                         +-> activity -> delays -----+
//!                   +-> waits -> critical_path ---^                       |
//!                   +-> links and waits -> what_if -> replays -------------+
//! ```
//!
//! Where there are polls, `tasks` comes between the states and the passes over them. `summary` has the
//! types of the result. `statistics` and the groundwork of `what_if` run beside `activity`.

mod activity;
mod by_state;
mod critical_path;
mod delays;
mod findings;
mod gaps;
mod intake;
mod longest;
mod notes;
mod profile;
mod statistics;
mod status;
mod stuck;
mod summary;
mod tables;
mod tasks;
mod threads;
mod what_if;

use std::io;

use instr_trace::model::TypeId;
use instr_trace::spill::{Tape, time_key};

use crate::input::Reading;
use crate::pipeline;
use crate::replay::Program;
use activity::Activity;
use critical_path::PathFollower;
pub use intake::Analysis;
use intake::{Actors, Record, States, Step};
use profile::Profile;
pub use status::{Group, OpenStates, Status, list_briefly};
pub use stuck::HANG_SECONDS;
pub use summary::*;
use tables::Tables;
use what_if::{Groundwork, Points, Request, Source};

/// What the replays of a program must be able to do.
pub struct Wanted<'a> {
    /// The names of the states that a scenario's factors apply to.
    pub faster: &'a [&'a str],
    /// Whether locks and servers go to whoever comes first, and not in the order of the run.
    pub reorders: bool,
    pub keeps_timeline: bool,
}

/// What an analysis is for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Summary,
    Program,
}

impl Analysis {
    /// Makes the summary, once the trace has been read.
    pub fn finish(self, reading: &Reading) -> io::Result<Summary> {
        Ok(self.summarise(reading, Purpose::Summary, what_if::answer)?.0)
    }

    /// One for [`program`](Self::program), whose replays can have messages of that size or more wait
    /// for their receives.
    pub fn for_replay(least_blocking_bytes: u64) -> Self {
        Self { points: Points::new(least_blocking_bytes), ..Self::default() }
    }

    /// Makes the program for a replay, and a summary of what the run has and lacks. That has no
    /// critical path, root causes, statistics, predictions or findings.
    pub fn program(self, reading: &Reading, wanted: &Wanted<'_>) -> io::Result<(Summary, Program)> {
        let (summary, program) =
            self.summarise(reading, Purpose::Program, |summary, source, groundwork| {
                let defs = || source.states.defs.iter();
                let named = |name: &&str| {
                    defs().filter(|it| &*it.1.state.name == *name).map(|it| it.0).collect()
                };
                let request = Request {
                    faster: &Vec::from_iter(wanted.faster.iter().map(named)),
                    contention: &summary.contention,
                    reorders: wanted.reorders,
                    keeps_timeline: wanted.keeps_timeline,
                };
                what_if::program(source, groundwork, &request)
            })?;
        Ok((summary, program.expect("it is made for this purpose")))
    }

    /// `replay` is the last step before the findings. A summary only needs it if there is a critical path.
    fn summarise<T>(
        mut self,
        reading: &Reading,
        purpose: Purpose,
        replay: impl FnOnce(&mut Summary, &Source<'_>, Groundwork) -> io::Result<T>,
    ) -> io::Result<(Summary, Option<T>)> {
        let is_whole = purpose == Purpose::Summary;
        let &Reading { ref catalog, start, end, .. } = reading;
        self.add_open_waits(reading)?;
        self.states.take_roles(catalog);
        let actors = &Actors::new(reading, &self.lives);
        let mut records = self.timeline.in_time_order(|record| time_key(record.time))?;
        if !self.sites.is_empty() {
            records = gaps::insert(&records, &mut self.states, &mut self.calls, actors)?;
        }
        let states = &self.states;

        let tasks = self.tasks.finish()?;
        let add_up = |apart: &[TypeId], profile: &mut Profile<'_>| match &tasks {
            Some(tasks) => {
                tasks::follow((&records, tasks), (states, actors, apart), profile).map(Some)
            }
            None => add_up(&records, states, profile).map(|()| None),
        };
        let mut profile = Profile::new(actors, &[]);
        let mut followed = add_up(&[], &mut profile)?;
        let apart = profile.types_to_set_apart();
        if !apart.is_empty() {
            profile = Profile::new(actors, &apart);
            followed = add_up(&apart, &mut profile)?;
        }
        let hosted = followed.as_ref().map_or(&records, |followed| &followed.hosted);
        let (sums, outside) = profile.finish();

        let (communication, waits) = self.communication.finish(actors, states, &sums)?;
        let makes_calls = communication.makes_calls.iter().any(|(_, &makes_calls)| makes_calls);
        let through_tasks =
            followed.as_ref().filter(|it| is_whole && it.has_own_path() && !makes_calls);
        let through_tasks =
            through_tasks.map(|it| it.critical_path(&waits.by_end, actors)).transpose()?;
        let path =
            communication.last_to_end(actors).filter(|_| is_whole && through_tasks.is_none());
        let is_replayed = !is_whole || path.is_some() || through_tasks.is_some();
        let beside_activity = || {
            let statistics = is_whole.then(|| {
                statistics::slowest_and_utilisation(
                    (&records, followed.as_ref().map(|followed| &followed.hosted)),
                    &self.calls,
                    &self.lives,
                    (states, actors, &apart),
                )
            });
            let groundwork =
                is_replayed.then(|| Groundwork::of(hosted, self.points, (states, actors)));
            Ok((statistics.transpose()?.unwrap_or_default(), groundwork.transpose()?))
        };
        let (((slowest, utilisation), groundwork), mut activity) =
            pipeline::join(beside_activity, || {
                let path = path.map(|last| PathFollower::new(waits.by_end, last, actors));
                Activity::of(
                    hosted,
                    waits.by_start,
                    (path.transpose()?, is_whole),
                    (states, actors, &apart),
                )
            })?;
        activity.path = through_tasks.unwrap_or(activity.path);

        let tables = Tables::new((states, actors), (sums, outside), &communication, &activity);
        let (variables, resources) = self.variables.finish(actors, &self.lives, end);
        let mut summary = Summary {
            start,
            end,
            seconds: end - start,
            complete: !reading.omissions.iter().any(|it| it.kind.makes_incomplete()),
            findings: Vec::new(),
            omissions: reading.omissions.iter().map(Omission::from).collect(),
            notes: notes::of(
                reading,
                (communication.has_messages(), communication.backward_messages),
                &apart,
                tables.has_whole_call_tree(),
            ),
            stuck: stuck::rows(&reading.stuck, (start, end), |id| actors.named(actors.of(id))),
            states: tables.states(&self.calls),
            sites: self.sites.rows(states, catalog),
            call_tree: tables.call_tree(),
            containers: tables.containers(),
            tasks: Vec::new(),
            long_polls: Vec::new(),
            imbalance: if is_whole { tables.imbalance() } else { Vec::new() },
            traffic: tables.traffic(),
            waits: tables.waits(),
            contention: tables.contention(),
            delays: tables.delays(),
            critical_path: tables.critical_path(),
            efficiency: None,
            speedups: Vec::new(),
            latency_tolerance: None,
            slowest,
            links: self.links.rows(),
            utilisation,
            resources,
            variables,
            events: tables.events(&self.events),
        };
        if let Some(followed) = &followed {
            followed.add_to(&mut summary, states, actors);
            followed.mark_idle_executors(&mut summary, &activity.usage);
        }
        let task_waits = followed.as_ref().map(|it| it.waits(states, actors)).unwrap_or_default();
        let source = Source {
            states,
            actors,
            records: hosted,
            usage: &activity.usage,
            overheads: &reading.overheads,
            start,
        };
        let replayed = groundwork.map(|it| replay(&mut summary, &source, it)).transpose()?;
        if is_whole {
            findings::withdraw_savings(&mut summary);
            summary.findings = findings::of(&summary, &task_waits, catalog.containers.len() - 1);
        }
        task_waits.add_to(&mut summary);
        Ok((summary, replayed))
    }
}

#[inline(never)]
fn add_up(records: &Tape<Record>, states: &States, profile: &mut Profile<'_>) -> io::Result<()> {
    records.for_each(|Record { time, row, step }| {
        match step {
            Step::Push(state) if states.is_wait_type(states.defs[state].kind) => {}
            Step::Pop(kind) if states.is_wait_type(kind) => {}
            Step::Push(state) | Step::Join(state, _) => {
                profile.push(time, row, state, states.defs[state].kind);
            }
            Step::Pop(kind) => profile.pop(time, row, kind),
            Step::Repeat(kind, calls) => profile.repeat(row, kind, calls),
            Step::Place { .. } | Step::Poll { .. } | Step::PollEnd => {}
        }
        Ok(())
    })
}
