//! Finds the containers that are servers with a queue, which a replay can serve in a new order.
//!
//! A server works exactly while a declared wait for it is open, on one *job* at a time. A job lasts
//! from when the server is free and has a client until it ends that client's wait.

use std::collections::BTreeMap;
use std::io;

use instr_trace::model::{ContainerId, Role, WaitKind};
use instr_trace::spill::{Tape, time_key};
use rustc_hash::{FxHashMap, FxHashSet};

use super::points::{Happening, Point, SortedPoints};
use crate::analysis::intake::{Actors, Record, StateId, States, Step};
use crate::replay::Server;

#[derive(Clone, Copy)]
struct Job {
    client: ContainerId,
    asked: f64,
    reply: f64,
}

/// A container that ends declared waits.
#[derive(Default)]
struct Candidate {
    is_ruled_out: bool,
    /// The jobs that it hasn't taken, by the time of their replies.
    queue: BTreeMap<i64, Job>,
    /// Since when that queue hasn't been empty.
    queued_since: f64,
    /// The job that it took last.
    last: Option<Job>,
    is_serving: bool,
    free_since: f64,
    /// How many states it is in.
    depth: usize,
    /// When it last left a state and was in none.
    left: f64,
    job_states: FxHashSet<StateId>,
    /// Whether it has taken a job that has no reply, which only the end of the trace may cut off.
    has_unanswered_job: bool,
    has_several_clients: bool,
    has_idled: bool,
    has_overtaken: bool,
}

impl Candidate {
    fn ask(&mut self, job: Job) {
        if self.queue.is_empty() {
            self.queued_since = job.asked;
        }
        self.is_ruled_out |= self.queue.insert(time_key(job.reply), job).is_some();
    }

    /// Takes a state that is in no other. Returns whether a server could have it.
    fn push(&mut self, now: f64, state: StateId, role: Role) -> bool {
        match role {
            _ if self.has_unanswered_job => return false,
            Role::Wait(_) | Role::Idle => return !self.is_serving,
            Role::Ordinary if self.is_serving => {}
            Role::Ordinary => return self.take_job(now, state),
            _ => return false,
        }
        self.job_states.insert(state);
        self.left == now
    }

    fn take_job(&mut self, now: f64, state: StateId) -> bool {
        let Some((_, job)) = self.queue.pop_first() else {
            self.has_unanswered_job = true;
            return self.job_states.contains(&state);
        };
        let last = self.last.replace(job);
        let free_since = std::mem::replace(&mut self.free_since, job.reply);
        self.has_several_clients |= last.is_some_and(|last| last.client != job.client);
        self.has_idled |= free_since < now;
        self.has_overtaken |= last.is_some_and(|last| job.asked < last.asked);
        self.is_serving = true;
        self.job_states.insert(state);
        job.reply > now && (free_since == now || self.queued_since == now)
    }

    /// Like `push`, for the end of such a state.
    fn pop(&mut self, now: f64, end: f64) -> bool {
        self.left = now;
        let Some(job) = self.last.filter(|_| self.is_serving) else {
            return !self.has_unanswered_job || now == end;
        };
        self.is_serving = now < job.reply;
        now <= job.reply
    }

    /// One that has never been idle may be a producer, and one with a single client may be its client.
    fn server(&self) -> Option<Server> {
        let is_done = !self.is_ruled_out && self.queue.is_empty() && !self.is_serving;
        (is_done && self.has_idled && self.has_several_clients).then_some(Server {
            is_first_come_first_served: !self.has_overtaken,
            last_reply: self.last?.reply,
        })
    }
}

pub(super) fn find(
    records: &Tape<Record>,
    points: &SortedPoints,
    (states, actors): (&States, &Actors<'_>),
    start: f64,
) -> io::Result<FxHashMap<ContainerId, Server>> {
    let may_serve = |row: &ContainerId| actors.of(*row) == *row && actors.rank(*row).is_none();
    let candidates = points.awaited_containers.iter().copied().filter(may_serve);
    let mut candidates: FxHashMap<_, _> = candidates
        .map(|row| (row, Candidate { free_since: start, ..Default::default() }))
        .collect();
    if candidates.is_empty() {
        return Ok(FxHashMap::default());
    }
    let mut coming = points.tape.items();
    let mut next = coming.next()?;
    records.for_each(|Record { time, row, step }| {
        while let Some(Point { time: asked, row: client, what, .. }) =
            next.filter(|point| point.time <= time)
        {
            next = coming.next()?;
            if let Happening::Wait(wait) = what
                && let Some(candidate) = candidates.get_mut(&wait.cause)
                && !candidate.is_ruled_out
            {
                candidate.is_ruled_out = wait.kind != WaitKind::Task || wait.entered != asked;
                candidate.ask(Job { client, asked, reply: wait.until });
            }
        }
        let Some(candidate) = candidates.get_mut(&row) else { return Ok(()) };
        let fits = match step {
            Step::Push(state) | Step::Join(state, _) => {
                candidate.depth += 1;
                match candidate.depth {
                    1 => candidate.push(time, state, states.defs[state].role),
                    _ => candidate.is_serving || candidate.has_unanswered_job,
                }
            }
            Step::Pop(_) if candidate.depth > 0 => {
                candidate.depth -= 1;
                candidate.depth > 0 || candidate.pop(time, actors.end)
            }
            _ => true,
        };
        candidate.is_ruled_out |= !fits;
        Ok(())
    })?;
    Ok(candidates.into_iter().filter_map(|(row, it)| Some((row, it.server()?))).collect())
}
