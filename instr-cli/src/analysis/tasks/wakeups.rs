//! Finds what a task has waited for: whatever its waker did meanwhile. Where the waker was itself
//! waiting for another, the blame passes on to that one.

use std::collections::BTreeMap;
use std::io;

use instr_trace::model::ContainerId;
use rustc_hash::FxHashSet;

use super::follower::Follower;
use super::history::{Cause, History};
use super::intake::Wakeup;
use super::polls::LongestOn;
use super::{Party, TaskRecords};
use crate::analysis::intake::Actors;

/// An executor wakes the task that awaits another just after that one has finished, outside its
/// states. The first wake-up within this time is taken to be that.
const JOIN_SECONDS: f64 = 0.0005;

/// A reactor's thread spends less than this part of a task's wait in states.
const MOST_IN_STATES: f64 = 0.1;

/// The task that a thread has just finished.
pub(super) struct Finished {
    pub party: Party,
    pub during: (f64, f64),
    pub history: History,
}

#[derive(Default)]
pub(super) struct WaitSum {
    pub seconds: f64,
    pub calls: u64,
    pub longest: LongestOn,
    pub is_inferred: bool,
}

/// The waiting that one cause is to blame for.
#[derive(Default)]
pub(super) struct Blame {
    /// By waiter.
    pub seconds: BTreeMap<Party, f64>,
    pub direct_seconds: f64,
    pub longest: LongestOn,
}

#[derive(Default)]
pub(super) struct WaitSums {
    /// The rows that have the name of a thread that polls: those of the executors.
    pub executors: FxHashSet<ContainerId>,
    /// The other threads that wake tasks for timers or I/O.
    pub reactors: FxHashSet<ContainerId>,
    /// By waiter and waker.
    pub waits: BTreeMap<(Party, Party), WaitSum>,
    pub causes: BTreeMap<Cause, Blame>,
}

impl WaitSums {
    pub fn new(tasks: &TaskRecords, actors: &Actors<'_>) -> Self {
        let containers = &actors.catalog.containers;
        let names: FxHashSet<&str> = tasks.hosts.iter().map(|&it| &*containers[it].name).collect();
        let executors = containers.ids().filter(|&id| names.contains(&*containers[id].name));
        Self { executors: executors.collect(), ..Self::default() }
    }
}

impl Follower<'_, '_> {
    pub(super) fn wake(&mut self, Wakeup { time, row, cause }: Wakeup) -> io::Result<()> {
        self.count(time, row);
        if let Some(task) = self.rows[row].part_of.and_then(|it| self.rows[it.0].task.as_mut()) {
            task.woken.get_or_insert((time, row));
        }
        let mut seconds = std::mem::take(&mut self.rows[row].unexplained);
        if cause == row || seconds <= 0.0 {
            return Ok(());
        }
        let host = self.rows[cause].polled_by.last().copied();
        [cause].into_iter().chain(host).for_each(|row| self.count(time, row));
        let is_inferred = self.is_between_polls(cause);
        let (waker, parts) = if is_inferred {
            // Otherwise a timer or I/O has woken the task, or a task that has no state.
            // Tasks of one kind seldom join each other, but their timers often end together.
            let (finished, waiter) = (self.rows[cause].finished.take(), self.party(row));
            let is_joined = |it: &Finished| time - it.during.1 < JOIN_SECONDS && it.party != waiter;
            let Some(task) = finished.filter(is_joined) else { return Ok(()) };
            seconds = seconds.min(time - task.during.0);
            (task.party, task.history.last(seconds))
        } else {
            (self.party(cause), self.rows[cause].history.last(seconds))
        };
        if !is_inferred && self.has_only_slept(cause, &parts, (time, seconds)) {
            self.result.waits.reactors.insert(cause);
            return Ok(());
        }

        let (waiter, during) = (self.party(row), (time - seconds, time));
        let sum = self.result.waits.waits.entry((waiter, waker)).or_default();
        sum.seconds += seconds;
        sum.calls += 1;
        sum.is_inferred |= is_inferred;
        sum.longest.offer(row, during);
        for &(cause, seconds) in &parts {
            let blame = self.result.waits.causes.entry(cause).or_default();
            *blame.seconds.entry(waiter).or_default() += seconds;
            blame.direct_seconds += if cause.0 == waker { seconds } else { 0.0 };
            blame.longest.offer(row, (time - seconds, time));
        }
        self.rows[row].history.replace_last(&parts);
        self.cross(time, row, cause)
    }

    /// Whether a thread that ends a wait of `seconds` has spent it outside all states, and has only
    /// just stopped blocking. It then passes on an event from outside, as a reactor's thread does.
    fn has_only_slept(
        &self,
        thread: ContainerId,
        parts: &[(Cause, f64)],
        (time, seconds): (f64, f64),
    ) -> bool {
        let in_states: f64 = parts.iter().filter(|it| it.0.1.is_some()).map(|it| it.1).sum();
        let has_just_woken =
            self.rows[thread].unblocked.is_some_and(|it| time - it < seconds / 2.0);
        has_just_woken && in_states < MOST_IN_STATES * seconds
    }

    /// Whether the row is a thread that runs its executor's own code: it polls nothing, and is in no
    /// state but those that were around its last poll.
    fn is_between_polls(&self, id: ContainerId) -> bool {
        let row = &self.rows[id];
        let is_around = |began: f64| row.last_poll.is_some_and(|poll| began <= poll);
        self.result.waits.executors.contains(&id)
            && row.polls.is_empty()
            && row.polled_by.is_empty()
            && row.frames.last().is_none_or(|frame| is_around(frame.began))
    }
}
