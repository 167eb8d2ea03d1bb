//! Servers, which each run one job at a time, in the order in which the clients now ask.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io;

use instr_trace::model::{ContainerId, Dependency, Time, WaitKind};
use instr_trace::spill::time_key;
use rustc_hash::FxHashMap;

use super::{Engine, Event, Progress, RunnerId, RunnerKind};
use crate::replay::encoding::Encoded;
use crate::replay::step_lists::StepReader;
use crate::replay::{JobId, Step};

/// In seconds. Clients that ask this close together keep their order, despite rounding errors.
const RESOLUTION: f64 = 1e-9;

/// A job, and the server that ran it in the measured run.
pub(super) type Job = (JobId, ContainerId);

#[derive(Default)]
pub(super) struct Queue {
    /// When each job was asked for and by whom, in the order of service.
    waiting: BTreeMap<(i64, Job), (f64, ContainerId)>,
    /// The servers that have no job, and since when.
    free: Vec<(ContainerId, f64)>,
}

pub(super) struct Jobs<'a> {
    steps: StepReader<'a>,
    /// The steps of the jobs that others have overtaken.
    skipped: FxHashMap<JobId, Vec<u8>>,
    /// What the server ran last in the replay.
    last: Option<Job>,
}

impl Jobs<'_> {
    /// The encoded steps of a job. Those between jobs are the server's idle time.
    fn take_steps(&mut self, job: JobId) -> io::Result<Vec<u8>> {
        let mut reading = None;
        while !self.skipped.contains_key(&job)
            && let Some(step) = self.steps.next()?
        {
            match (step, &mut reading) {
                (Step::BeginJob(id), _) => reading = Some((id, Vec::new())),
                (Step::EndJob, _) => self.skipped.extend(reading.take()),
                (step, Some((_, bytes))) => step.write(bytes),
                (_, None) => {}
            }
        }
        Ok(self.skipped.remove(&job).unwrap_or_default())
    }
}

impl<'a> Engine<'a> {
    pub(super) fn add_server(&mut self, server: ContainerId, steps: StepReader<'a>) {
        self.jobs.insert(server, Jobs { steps, skipped: FxHashMap::default(), last: None });
        self.free_server(server, self.program.start);
    }

    pub(super) fn ask(&mut self, id: RunnerId, server: ContainerId, job: JobId) -> Progress {
        if self.is_too_early(id) {
            return Progress::TooEarly;
        }
        let (now, client) = (self.runner(id).clock, self.runner(id).row);
        // Under any other discipline, the jobs that are waiting keep their measured order.
        let arrival = match self.program.servers[&server].is_first_come_first_served {
            true => time_key((now / RESOLUTION).round()),
            false => 0,
        };
        self.changed_queue(server, now).waiting.insert((arrival, (job, server)), (now, client));
        Progress::Next
    }

    pub(super) fn free_server(&mut self, server: ContainerId, now: f64) {
        self.changed_queue(server, now).free.push((server, now));
    }

    /// A server's queue, which is served once all have had their turn at this instant.
    fn changed_queue(&mut self, server: ContainerId, now: f64) -> &mut Queue {
        let queue = self.program.servers[&server].queue;
        self.events.push(Reverse((time_key(now + RESOLUTION), Event::Serve(queue))));
        self.queues.entry(queue).or_default()
    }

    /// Gives the next job to the server that had it if that is free, or else to the one that has been
    /// free for the longest.
    pub(super) fn serve(&mut self, queue: ContainerId, now: i64) -> io::Result<()> {
        let Queue { waiting, free } = self.queues.entry(queue).or_default();
        let Some(first) = waiting.first_entry() else { return Ok(()) };
        let job @ (number, home) = first.key().1;
        // A job that needs nothing runs ahead, and frees its server for a later time.
        let choices = free.iter().enumerate().filter(|(_, free)| time_key(free.1) <= now);
        let best = choices.min_by_key(|&(_, &(server, since))| (server != home, time_key(since)));
        let Some((index, _)) = best else { return Ok(()) };
        let ((server, mut since), (asked, cause)) = (free.swap_remove(index), first.remove());
        // A trace orders the events of one instant as they were measured.
        let last = self.jobs.get_mut(&server).and_then(|jobs| jobs.last.replace(job));
        if last.is_some_and(|last| last.1 != home || last.0 > number) {
            since = since.next_up();
        }
        let steps = self.jobs.get_mut(&home).map(|jobs| jobs.take_steps(number)).transpose()?;
        let steps = StepReader::of_encoded(steps.unwrap_or_default());
        let id = self.start(server, steps, asked.max(since), RunnerKind::Job(job));
        let [since, until] = [since, asked].map(Time::from_finite);
        self.runner(id).waited = Some(Dependency { kind: WaitKind::Task, cause, since, until });
        if self.program.keeps_timeline {
            self.timeline.servers.insert((home, number), server);
        }
        Ok(())
    }
}
