//! Finds the containers that are servers, and those of them that share a queue.
//!
//! A server works exactly while a declared wait for it is open, on one *job* at a time. A job lasts
//! from when the server is free and has a client until it ends that client's wait.

use std::collections::BTreeMap;
use std::io;

use instr_trace::model::{ContainerId, Role};
use instr_trace::spill::time_key;
use rustc_hash::{FxHashMap, FxHashSet};

use super::load::Load;
use crate::analysis::intake::{Record, StateId, Step};
use crate::analysis::what_if::Source;
use crate::analysis::what_if::points::{Happening, Point, SortedPoints};
use crate::replay::Server;

#[derive(Clone, Copy)]
struct Job {
    wait: StateId,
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
    /// How many states it is in, and when it last left the outermost.
    depth: usize,
    left: f64,
    job_states: FxHashSet<StateId>,
    /// Whether it has taken a job that has no reply, which only the end of the trace may cut off.
    has_unanswered_job: bool,
    /// The states in which its clients wait.
    waits: FxHashSet<StateId>,
    first_client: Option<ContainerId>,
    has_several_clients: bool,
    /// Those that it waits for within its jobs, and those whose idle time it ends.
    needs: FxHashSet<ContainerId>,
    has_idled: bool,
    has_overtaken: bool,
}

impl Candidate {
    fn ask(&mut self, client: ContainerId, job: Job) {
        if self.queue.is_empty() {
            self.queued_since = job.asked;
        }
        self.waits.insert(job.wait);
        self.has_several_clients |= *self.first_client.get_or_insert(client) != client;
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
        let free_since = std::mem::replace(&mut self.free_since, job.reply);
        self.has_idled |= free_since < now;
        self.has_overtaken |= self.last.replace(job).is_some_and(|last| job.asked < last.asked);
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

    fn take(&mut self, Record { time, step, .. }: Record, source: &Source<'_>) {
        let fits = match step {
            Step::Push(state) | Step::Join(state, _) => {
                self.depth += 1;
                match self.depth {
                    1 => self.push(time, state, source.states.defs[state].role),
                    _ => self.is_serving || self.has_unanswered_job,
                }
            }
            Step::Pop(_) if self.depth > 0 => {
                self.depth -= 1;
                self.depth > 0 || self.pop(time, source.actors.end)
            }
            _ => true,
        };
        self.is_ruled_out |= !fits;
    }
}

/// `causes` are the containers that may be servers.
pub(super) fn find(
    source: &Source<'_>,
    points: &SortedPoints,
    causes: &[ContainerId],
    idle_waits: &FxHashSet<StateId>,
) -> io::Result<FxHashMap<ContainerId, Server>> {
    let new = |&row| (row, Candidate { free_since: source.start, ..Default::default() });
    let mut candidates: FxHashMap<_, _> = causes.iter().map(new).collect();
    // For each wait, its jobs, whichever server takes them.
    let mut loads = source.states.defs.map(|_| Load::default());
    let mut coming = points.tape.items();
    let mut next = coming.next()?;
    source.records.for_each(|record| {
        // The waits of an instant come before its records.
        while let Some(Point { time: asked, row, what, .. }) =
            next.filter(|it| it.time <= record.time)
        {
            next = coming.next()?;
            let Happening::Wait(wait) = what else { continue };
            let is_idle = idle_waits.contains(&wait.state);
            let (needy, needed) = if is_idle { (wait.cause, row) } else { (row, wait.cause) };
            if let Some(needy) = candidates.get_mut(&needy).filter(|it| !it.is_ruled_out) {
                needy.needs.insert(needed);
            }
            let cause = candidates.get_mut(&wait.cause).filter(|it| !it.is_ruled_out && !is_idle);
            if let Some(cause) = cause {
                cause.ask(row, Job { wait: wait.state, asked, reply: wait.until });
                loads[wait.state].add(asked, 1, 0);
            }
        }
        let Some(candidate) = candidates.get_mut(&record.row) else { return Ok(()) };
        let is_busy = |it: &Candidate| i64::from(it.is_serving || it.has_unanswered_job);
        let before = (candidate.queue.len() as i64, is_busy(candidate));
        candidate.take(record, source);
        let (queued, served) =
            (candidate.queue.len() as i64 - before.0, is_busy(candidate) - before.1);
        if let Some(job) = candidate.last {
            loads[job.wait].add(record.time, queued, served);
        }
        Ok(())
    })?;
    keep_servers(&mut candidates);
    Ok(share_queues(&candidates, |wait| loads[wait].least_served))
}

/// One that has never been idle may be a producer, and one with a single client may be its client. One
/// that needs a container which keeps its order must keep its own.
fn keep_servers(all: &mut FxHashMap<ContainerId, Candidate>) {
    all.retain(|_, it| !it.is_ruled_out && it.queue.is_empty() && !it.is_serving && it.has_idled);
    loop {
        let rows = FxHashSet::from_iter(all.keys().copied());
        all.retain(|_, it| {
            let has_clients =
                it.has_several_clients || it.first_client.is_some_and(|it| rows.contains(&it));
            has_clients && it.needs.is_subset(&rows)
        });
        if all.len() == rows.len() {
            return;
        }
    }
}

/// The servers of one wait share a queue if none was idle while a job was queued.
fn share_queues(
    all: &FxHashMap<ContainerId, Candidate>,
    least_served: impl Fn(StateId) -> Option<i64>,
) -> FxHashMap<ContainerId, Server> {
    let only_wait = |it: &Candidate| it.last.map(|job| job.wait).filter(|_| it.waits.len() == 1);
    let mut groups = FxHashMap::<_, (ContainerId, i64, bool)>::default();
    for (&row, candidate) in all {
        let (first, count, has_overtaken) =
            groups.entry(only_wait(candidate)).or_insert((row, 0, false));
        (*first, *count) = (row.min(*first), *count + 1);
        *has_overtaken |= candidate.has_overtaken;
    }
    let server = |(&row, it): (&ContainerId, &Candidate)| {
        let (queue, _, has_overtaken) = match groups[&only_wait(it)] {
            group if only_wait(it).and_then(&least_served) == Some(group.1) => group,
            _ => (row, 1, it.has_overtaken),
        };
        let (last_reply, has_unanswered_job) = (it.free_since, it.has_unanswered_job);
        let is_first_come_first_served = !has_overtaken;
        (row, Server { queue, is_first_come_first_served, last_reply, has_unanswered_job })
    };
    all.iter().map(server).collect()
}
