//! Makes each rank's one sequence from the operations and the measured time of its threads.
//!
//! On a busy machine, the order in which threads really ran says little. So operations are sorted by
//! the [clocks](super::clocks) of a run that has a core for each thread.

use std::collections::VecDeque;

use super::causes::{Cause, Causes};
use super::clocks::{Clocks, Reading};
use super::merge::{Activity, Item, Merge};
use crate::model::{IdVec, ReplayOp, Request, SiteId, TaskId, WorldRank};

/// An operation can move before at most this many records of the run.
const WINDOW: usize = 16 * 1024;

/// A thread or a task of a rank.
#[derive(Clone, Copy)]
pub(super) struct Caller {
    pub rank: WorldRank,
    pub task: TaskId,
}

/// What a call does to a loop of annotated polls.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Polling {
    Fails,
    /// It gets what the loop was waiting for.
    Succeeds,
    Unrelated,
}

#[derive(Default)]
struct Rank {
    clocks: Clocks,
    merge: Merge,
    /// Whether more than one of its clocks has had operations.
    has_concurrent_calls: bool,
}

#[derive(Default)]
pub(super) struct Threads {
    ranks: IdVec<WorldRank, Rank>,
    causes: Causes,
    /// The times of the latest records, in their real order.
    window: VecDeque<(WorldRank, u64)>,
    /// The blocking sends and receives that were started as non-blocking ones.
    split: Vec<(Caller, Request)>,
    /// What has its place in the sequences.
    pub settled: Vec<(WorldRank, Item)>,
}

impl Threads {
    /// Takes what a record says of its thread's time.
    pub fn advance(&mut self, Caller { rank, task }: Caller, reading: &Reading) {
        let Rank { clocks, merge, .. } = self.ranks.grow_to(rank);
        clocks.advance(task, reading, merge);
        self.window.push_back((rank, clocks.of(task).at));
        if self.window.len() > WINDOW
            && let Some((rank, time)) = self.window.pop_front()
        {
            self.settle(rank, time);
        }
    }

    pub fn begin_call(&mut self, Caller { rank, task }: Caller, polling: Polling) {
        let Rank { clocks, merge, .. } = self.ranks.grow_to(rank);
        let clock = clocks.of(task);
        clock.open += 1;
        if polling == Polling::Fails {
            clock.slept_between_polls.get_or_insert(0);
        } else if let Some(slept) = clock.slept_between_polls.take()
            && polling == Polling::Unrelated
        {
            clock.spend(Activity::Sleeping, slept, merge);
        }
    }

    pub fn push(&mut self, caller: Caller, mut op: ReplayOp, site: SiteId) {
        let Rank { clocks, merge, has_concurrent_calls } = self.ranks.grow_to(caller.rank);
        *has_concurrent_calls |= clocks.has_own_clock(caller.task);
        let clock = clocks.of(caller.task);
        let (started, blocks) = match &mut op {
            ReplayOp::Start { request, blocking } => {
                // Sorting may put another thread's operations inside this one.
                if *has_concurrent_calls && *blocking && matches!(request, Request::Transfer(_)) {
                    *blocking = false;
                    self.split.push((caller, request.clone()));
                }
                (Some(Cause::of(request)), *blocking)
            }
            ReplayOp::CreateCommunicator(creation) => (Some(Cause::of_creation(creation)), true),
            ReplayOp::Complete { requests, .. } => {
                let times = requests.iter().map(|request| self.causes.complete(Cause::of(request)));
                clock.at = times.fold(clock.at, u64::max);
                (None, false)
            }
            ReplayOp::Finalize => (None, true),
            _ => (None, false),
        };
        clock.at = merge.add_operation(clock.at, op, site, blocks);
        started.inspect(|&cause| self.causes.start(cause, clock.at));
        if blocks {
            clock.blocked_on = started;
        }
    }

    /// `is_local` says that the call needed no other rank. It is `None` for a failed poll.
    pub fn end_call(&mut self, caller: Caller, is_local: Option<bool>, site: SiteId) {
        let is_own =
            |(other, _): &(Caller, _)| (other.rank, other.task) == (caller.rank, caller.task);
        if let Some(index) = self.split.iter().position(is_own) {
            let requests = vec![self.split.swap_remove(index).1];
            self.push(caller, ReplayOp::Complete { requests, polled: false }, site);
        }
        let clock = self.ranks.grow_to(caller.rank).clocks.of(caller.task);
        clock.open = clock.open.saturating_sub(1);
        clock.was_local = is_local.unwrap_or(clock.was_local);
        if let Some(cause) = clock.blocked_on.take() {
            // No other operation of the rank may come inside a blocking one.
            clock.at = clock.at.max(self.causes.complete(cause));
            let time = clock.at;
            self.settle(caller.rank, time);
        }
    }

    fn settle(&mut self, rank: WorldRank, time: u64) {
        self.ranks[rank].merge.settle(time, |item| self.settled.push((rank, item)));
    }

    pub fn finish(&mut self) {
        for rank in self.ranks.ids() {
            self.ranks[rank].merge.finish(|item| self.settled.push((rank, item)));
        }
    }
}
