//! Servers, which run one job at a time, in the order in which their clients now ask.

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

pub(super) struct Queue<'a> {
    steps: StepReader<'a>,
    /// The steps of the jobs that others have overtaken.
    skipped: FxHashMap<JobId, Vec<u8>>,
    /// When each job was asked for and by whom, in the order of service.
    waiting: BTreeMap<(i64, JobId), (f64, ContainerId)>,
    is_busy: bool,
    free_since: f64,
    last: Option<JobId>,
}

impl<'a> Queue<'a> {
    pub fn new(steps: StepReader<'a>, start: f64) -> Self {
        let (skipped, waiting) = Default::default();
        Self { steps, skipped, waiting, is_busy: false, free_since: start, last: None }
    }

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

impl Engine<'_> {
    pub(super) fn ask(&mut self, id: RunnerId, server: ContainerId, job: JobId) -> Progress {
        if self.is_too_early(id) {
            return Progress::TooEarly;
        }
        let (now, client) = (self.runner(id).clock, self.runner(id).row);
        let Some(queue) = self.queues.get_mut(&server) else { return Progress::Next };
        // Under any other discipline, the jobs that are waiting keep their measured order.
        let arrival = match self.program.servers[&server].is_first_come_first_served {
            true => time_key((now / RESOLUTION).round()),
            false => 0,
        };
        queue.waiting.insert((arrival, job), (now, client));
        if !std::mem::replace(&mut queue.is_busy, true) {
            self.plan_service(server, now);
        }
        Progress::Next
    }

    pub(super) fn free_server(&mut self, server: ContainerId, now: f64) {
        self.queues.entry(server).and_modify(|queue| queue.free_since = now);
        self.plan_service(server, now);
    }

    fn plan_service(&mut self, server: ContainerId, now: f64) {
        self.events.push(Reverse((time_key(now + RESOLUTION), Event::Serve(server))));
    }

    pub(super) fn serve_next(&mut self, server: ContainerId) -> io::Result<()> {
        let Some(queue) = self.queues.get_mut(&server) else { return Ok(()) };
        let next = queue.waiting.pop_first();
        queue.is_busy = next.is_some();
        let Some(((_, job), (asked, cause))) = next else { return Ok(()) };
        // A trace orders the events of one instant as they were measured.
        let was_overtaken = queue.last.replace(job) > Some(job);
        let free = if was_overtaken { queue.free_since.next_up() } else { queue.free_since };
        let [since, until] = [free, asked].map(Time::from_finite);
        let steps = StepReader::of_encoded(queue.take_steps(job)?);
        let id = self.start(server, steps, asked.max(free), RunnerKind::Job(job));
        self.runner(id).waited = Some(Dependency { kind: WaitKind::Task, cause, since, until });
        Ok(())
    }
}
