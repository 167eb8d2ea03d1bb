//! Who could share the time in a state, which decides what an even spread would save.

use instr_trace::model::{ContainerId, built_in};

use super::{Share, Tables};
use crate::analysis::intake::StateId;

/// A main thread with less than this part of another's time in a state only hands that work out.
const LEAST_PART: f64 = 0.1;
/// A state that doesn't run for this part of its own time waits for something outside the trace.
const MOSTLY_BLOCKED: f64 = 0.8;

impl Tables<'_> {
    /// Each actor's self time in a state.
    pub(super) fn shares_of(
        &self,
        state: Option<StateId>,
    ) -> impl Iterator<Item = (ContainerId, &Share)> + Clone {
        let shares = self.shares.range((state, ContainerId(0))..=(state, ContainerId(u32::MAX)));
        shares.map(|(&(_, actor), share)| (actor, share))
    }

    pub(super) fn is_thread(&self, actor: ContainerId) -> bool {
        self.actors.type_name(actor) == built_in::THREAD
    }

    /// The threads that the work in a state is shared among, or could be.
    pub(super) fn threads_for(&self, state: Option<StateId>) -> Vec<ContainerId> {
        let most = self.shares_of(state).map(|(_, share)| share.seconds).fold(0.0, f64::max);
        let has_part = |thread| {
            self.shares.get(&(state, thread)).is_some_and(|it| it.seconds >= LEAST_PART * most)
        };
        let has_workers = self.threads.iter().any(|&thread| self.is_spawned(thread));
        let shares = |&thread: &_| !has_workers || self.is_spawned(thread) || has_part(thread);
        self.threads.iter().copied().filter(shares).collect()
    }

    /// The greatest number of these threads that are at hand for a state at once. Threads that
    /// follow each other, as those of a `scope` in a loop do, can't take work off each other.
    pub(super) fn most_at_once(&self, state: Option<StateId>, threads: &[ContainerId]) -> usize {
        let edges = threads.iter().flat_map(|&thread| {
            let span = self.actors.spans[thread];
            // A thread that has done its part may linger while the next ones start.
            let has_part = self.shares.contains_key(&(state, thread));
            [(span.start, 1), (if has_part { span.last_run } else { span.end }, -1)]
        });
        let mut edges = Vec::from_iter(edges);
        edges.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let counts = edges.iter().scan(0_isize, |count, edge| {
            *count += edge.1;
            Some(*count)
        });
        counts.max().unwrap_or(0).max(1).unsigned_abs()
    }

    /// A state's mean self time among those that could share it, in a run that has no messages.
    /// `None` outside all states, where a container is as likely to be idle as to work.
    pub(super) fn even_share(&self, state: Option<StateId>) -> Option<f64> {
        let shares = self.shares_of(Some(state?));
        let (most, _) = shares.clone().max_by(|a, b| a.1.seconds.total_cmp(&b.1.seconds))?;
        let is_peer = |actor| self.peers(actor) == self.peers(most);
        let members = match self.is_thread(most) {
            true => self.most_at_once(state, &self.threads_for(state)),
            false => self.actors.active().filter(|&actor| is_peer(actor)).count(),
        };
        let seconds = shares.filter(|share| is_peer(share.0)).map(|share| share.1.seconds);
        Some(seconds.sum::<f64>() / members as f64)
    }

    /// Whether a state's time goes to sleeps and I/O, leaving aside its waits for other threads.
    pub(super) fn is_mostly_blocked(&self, state: StateId) -> bool {
        let (mut blocked, mut own) = (0.0, 0.0);
        for (actor, share) in self.shares_of(Some(state)) {
            let paused = self.paused(Some(state), actor);
            (blocked, own) = (blocked + paused.blocked, own + share.seconds - paused.ready);
        }
        let waiting = self.activity.waiting[Some(state)];
        blocked > waiting && blocked - waiting > MOSTLY_BLOCKED * (own - waiting)
    }
}
