//! Finds, for each wait of a thread, the state that held it up, and groups the waits by that.

use std::collections::BTreeMap;

use instr_trace::model::{ContainerId, IdVec, WaitRole};
use rustc_hash::FxHashMap;

use crate::analysis::by_state::ByState;
use crate::analysis::intake::{Actors, StateId};
use crate::analysis::longest::Longest;

/// What the waits of one group have in common. A state that is `None` is the time outside all.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct GroupKey {
    /// `Lock`, `Join` for any wait that lasts until its cause has no work left, or `Wait`.
    pub role: WaitRole,
    /// Whether the waiter is a thread that no other has started, which mostly hands work out.
    pub is_main: bool,
    pub state: Option<StateId>,
    pub holder: Option<StateId>,
}

#[derive(Default)]
pub struct Group {
    pub seconds: f64,
    pub waits: u64,
    pub longest: Longest,
    pub longest_waiter: ContainerId,
    pub waiters: BTreeMap<ContainerId, f64>,
    pub causes: BTreeMap<ContainerId, f64>,
    /// The part of `seconds` that ends with a wake-up of several threads.
    pub released_together: f64,
    /// The part of `seconds` after which the waiter enters the state that held it up.
    pub followed: f64,
}

/// A wait that has just ended.
pub struct EndedWait {
    pub waiter: ContainerId,
    pub cause: ContainerId,
    pub role: WaitRole,
    pub is_main: bool,
    pub state: Option<StateId>,
    pub during: (f64, f64),
}

#[derive(Clone, Copy)]
struct LastWait {
    key: GroupKey,
    /// The actor that was in the holding state.
    cause: ContainerId,
    during: (f64, f64),
    /// What has yet to be added to `followed`.
    unfollowed: f64,
}

#[derive(Default)]
struct Actor {
    last_wait: Option<LastWait>,
    /// Its last wait, not counting short ones that closely follow a long one.
    last_long_wait: Option<LastWait>,
    /// The time of its last wake-up, and the first wait that it ended, until that is counted.
    last_wake: (f64, Option<(GroupKey, f64)>),
}

#[derive(Default)]
pub struct ContentionFinder {
    /// For each row that waits, the work that its cause had done when the wait began.
    starts: FxHashMap<ContainerId, ByState>,
    actors: IdVec<ContainerId, Actor>,
    groups: BTreeMap<GroupKey, Group>,
}

impl ContentionFinder {
    pub fn begin(&mut self, row: ContainerId, work_of_cause: &ByState) {
        self.starts.entry(row).or_default().copy_from(work_of_cause);
    }

    pub fn end(
        &mut self,
        row: ContainerId,
        wait: &EndedWait,
        work_of_cause: &ByState,
        actors: &Actors<'_>,
    ) {
        let &EndedWait { waiter, is_main, state, during: (since, until), .. } = wait;
        let (seconds, start) = (until - since, &*self.starts.entry(row).or_default());
        let work = || work_of_cause.iter().map(|(state, seconds)| (state, seconds - start[state]));
        let mut holder = work().max_by(|a, b| a.1.total_cmp(&b.1)).and_then(|most| most.0);
        let (mut cause, mut role) = (wait.cause, wait.role);
        // A cause that mostly waited itself only passes the wait on. A lock whose holder waits for
        // work, as in a pool around a shared receiver, is not what holds anyone up.
        if let Some(last) = self.actors.grow_to(cause).last_long_wait
            && last.cause != waiter
            && last.during.1 - last.during.0.max(since) > work().map(|it| it.1).sum()
        {
            (holder, cause) = (last.key.holder, last.cause);
            if role == WaitRole::Lock && last.key.role != WaitRole::Lock {
                role = WaitRole::Wait;
            }
        }
        let has_finished = actors.spans[wait.cause].last_run <= until;
        if role == WaitRole::Wait && is_main && has_finished {
            let was_alike = |last: LastWait| last.key.holder == holder && last.cause == cause;
            if !self.actors.grow_to(waiter).last_wait.is_some_and(was_alike) {
                role = WaitRole::Join;
            }
        }

        let key = GroupKey { role, is_main, state, holder };
        let group = self.groups.entry(key).or_default();
        if seconds > group.longest.seconds {
            group.longest_waiter = waiter;
        }
        group.longest.offer(since, until);
        (group.seconds, group.waits) = (group.seconds + seconds, group.waits + 1);
        *group.waiters.entry(waiter).or_default() += seconds;
        *group.causes.entry(cause).or_default() += seconds;
        let is_inside = state.is_some() && state == holder;
        group.followed += if is_inside { seconds } else { 0.0 };

        let last = &mut self.actors.grow_to(waiter).last_wait;
        let earlier = last.filter(|last| last.key == key).map_or(0.0, |last| last.unfollowed);
        let unfollowed = if is_inside { 0.0 } else { earlier + seconds };
        *last = Some(LastWait { key, cause, during: (since, until), unfollowed });
        let at = &mut self.actors[waiter];
        let is_longer =
            |long: LastWait| long.during.1 - long.during.0 > 4.0 * (until - long.during.1);
        if !at.last_long_wait.is_some_and(is_longer) {
            at.last_long_wait = at.last_wait;
        }
        self.count_release(wait.cause, until, (key, seconds));
    }

    fn count_release(&mut self, waker: ContainerId, time: f64, wait: (GroupKey, f64)) {
        let (last_time, first) = &mut self.actors.grow_to(waker).last_wake;
        if std::mem::replace(last_time, time) != time {
            *first = Some(wait);
            return;
        }
        for (key, seconds) in first.take().into_iter().chain([wait]) {
            self.groups.entry(key).or_default().released_together += seconds;
        }
    }

    /// Notes that an actor enters a state that is no wait.
    #[inline]
    pub fn enter(&mut self, actor: ContainerId, state: StateId) {
        if let Some(last) = &mut self.actors.grow_to(actor).last_wait
            && last.unfollowed > 0.0
            && last.key.holder == Some(state)
        {
            self.groups.entry(last.key).or_default().followed +=
                std::mem::take(&mut last.unfollowed);
        }
    }

    pub fn finish(self) -> BTreeMap<GroupKey, Group> {
        self.groups
    }
}
