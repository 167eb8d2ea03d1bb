//! Adds up the polls of each kind of task, and keeps those that are long.

use std::collections::BTreeMap;
use std::io;

use instr_trace::model::{ContainerId, WaitRole};
use smallvec::SmallVec;

use super::follower::{Follower, Row};
use super::wakeups::Finished;
use crate::analysis::intake::StateId;
use crate::analysis::longest::Longest;

/// A poll that takes this long holds up the other tasks of its thread.
const LONG_POLL_SECONDS: f64 = 0.002;

/// A task that has begun and not ended.
pub(super) struct Task {
    state: StateId,
    /// The depth of that state on its row.
    depth: usize,
    pub began: f64,
    /// The end of its last poll.
    suspended: Option<f64>,
    /// Its first wake-up since that poll began, and the lane that was woken.
    pub woken: Option<(f64, ContainerId)>,
}

/// A poll that the executor has begun.
pub(super) struct OuterPoll {
    began: f64,
    /// The row and the outermost state of its task.
    task: Option<(ContainerId, StateId)>,
    /// Its time in each state, apart from the time in which its thread had no core.
    time_in: SmallVec<[(StateId, f64); 4]>,
    blocked: f64,
}

/// The longest of some intervals, and its row.
#[derive(Clone, Copy, Default)]
pub(super) struct LongestOn(pub ContainerId, pub Longest);

impl LongestOn {
    pub fn offer(&mut self, row: ContainerId, (start, end): (f64, f64)) {
        if end - start > self.1.seconds {
            self.0 = row;
            self.1.offer(start, end);
        }
    }
}

#[derive(Default)]
pub(super) struct TaskSum {
    pub tasks: u64,
    pub polls: u64,
    pub polled: f64,
    /// The time between polls, of which `ready` is a part.
    pub suspended: f64,
    pub wakeups: u64,
    pub ready: f64,
    pub longest_poll: LongestOn,
    pub longest_ready: LongestOn,
}

#[derive(Default)]
pub(super) struct LongPollSum {
    pub polls: u64,
    pub seconds: f64,
    pub blocked: f64,
    pub longest: LongestOn,
}

#[derive(Default)]
pub(super) struct PollSums {
    /// By outermost state.
    pub tasks: BTreeMap<StateId, TaskSum>,
    /// By outermost state, and by the state that has most of the poll's time.
    pub long_polls: BTreeMap<(StateId, StateId), LongPollSum>,
}

impl OuterPoll {
    pub fn new(began: f64) -> Self {
        Self { began, task: None, time_in: SmallVec::new(), blocked: 0.0 }
    }
}

impl Row {
    /// Counts time for which the row has run `state`, if it is in a poll.
    pub(super) fn count_in_poll(&mut self, state: StateId, seconds: f64) {
        let wait = self.waits.last().filter(|&&role| role != WaitRole::Suspended);
        let poll = self.outer_poll.as_mut().filter(|_| wait != Some(&WaitRole::Ready));
        let Some(poll) = poll else { return };
        poll.blocked += if wait.is_some() { seconds } else { 0.0 };
        match poll.time_in.iter_mut().find(|part| part.0 == state) {
            Some(part) => part.1 += seconds,
            None => poll.time_in.push((state, seconds)),
        }
    }
}

impl Follower<'_, '_> {
    /// Notes that a poll runs a frame. The first that it runs is the outermost of its task.
    pub(super) fn join_task(
        &mut self,
        (time, host): (f64, ContainerId),
        row: ContainerId,
        depth: usize,
    ) -> io::Result<()> {
        let state = self.rows[row].frames[depth].state;
        let Some(poll) = &mut self.rows[host].outer_poll else { return Ok(()) };
        let is_outermost = poll.task.is_none();
        let part_of = *poll.task.get_or_insert((row, state));
        self.rows[row].part_of = Some(part_of);
        if !is_outermost {
            return Ok(());
        }
        let sum = self.result.polls.tasks.entry(state).or_default();
        let task = self.rows[row].task.get_or_insert_with(|| {
            sum.tasks += 1;
            Task { state, depth, began: time, suspended: None, woken: None }
        });
        let (suspended, woken) = (task.suspended.take(), task.woken.take());
        sum.suspended += suspended.map_or(0.0, |since| time - since);
        if let Some((since, (woken, _))) = suspended.zip(woken) {
            let ready = woken.max(since);
            sum.wakeups += 1;
            sum.ready += time - ready;
            sum.longest_ready.offer(row, (ready, time));
        }
        if suspended.is_none() {
            return Ok(());
        }
        self.result.path.has_resumed |= self.is_shared(row);
        self.cross(time, host, woken.map_or(row, |(_, lane)| lane))
    }

    /// Ends the row's task if the frame at `depth`, which is being popped, is its outermost.
    pub(super) fn end_task(
        &mut self,
        (time, host): (f64, Option<ContainerId>),
        row: ContainerId,
        depth: usize,
    ) {
        let party = self.party(row);
        let Some(task) = self.rows[row].task.take_if(|task| task.depth >= depth) else { return };
        let sum = self.result.polls.tasks.entry(task.state).or_default();
        sum.suspended += task.suspended.map_or(0.0, |since| time - since);
        if let Some(host) = host.filter(|&host| host != row) {
            let history = std::mem::take(&mut self.rows[row].history);
            self.rows[host].finished =
                Some(Finished { party, during: (task.began, time), history });
        }
    }

    pub(super) fn end_outer_poll(&mut self, time: f64, host: ContainerId) {
        let Some(OuterPoll { began, task: Some((row, state)), time_in, blocked }) =
            self.rows[host].outer_poll.take()
        else {
            return;
        };
        self.rows[row].task.iter_mut().for_each(|task| task.suspended = Some(time));
        let sum = self.result.polls.tasks.entry(state).or_default();
        sum.polls += 1;
        sum.polled += time - began;
        sum.longest_poll.offer(host, (began, time));
        let seconds: f64 = time_in.iter().map(|part| part.1).sum();
        let most = time_in.iter().max_by(|a, b| a.1.total_cmp(&b.1));
        if let Some(&(inner, _)) = most.filter(|_| seconds >= LONG_POLL_SECONDS) {
            let sum = self.result.polls.long_polls.entry((state, inner)).or_default();
            sum.polls += 1;
            sum.seconds += seconds;
            sum.blocked += blocked;
            sum.longest.offer(host, (began, time));
        }
    }
}
