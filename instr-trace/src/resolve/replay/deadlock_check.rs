//! Plays the ranks' moves against each other as SimGrid would, without the times.
//!
//! A move is passed on once it can complete. That finds the traces that could deadlock, and settles
//! the large sends that a simulated clock leaves undecided: they wait for their receives, unless
//! that closes a cycle of waiting ranks.

use std::collections::{BTreeSet, VecDeque};

use rustc_hash::FxHashSet;

use super::posted::Posted;
use crate::model::{IdVec, ReplayOp, Request, SiteId, Transfer, WorldRank};
use crate::report::{Findings, ProblemKind};

#[derive(Default)]
struct Backlog {
    /// Each with the call that makes it.
    moves: VecDeque<(ReplayOp, SiteId)>,
    /// Whether the first move is posted.
    posted: bool,
    /// How many of the first move's requests are known to be complete.
    complete: usize,
}

/// What keeps a rank's first move from completing.
struct Obstacle {
    /// A rank that has to move first.
    awaited: WorldRank,
    /// The send, if it is one that the program may not have waited for.
    tie: Option<Transfer>,
}

pub(super) struct DeadlockCheck {
    backlogs: IdVec<WorldRank, Backlog>,
    posted: Posted,
    /// Whether a rank has ever waited for a tied send. Until then, no cycle can be broken.
    has_ties: bool,
    /// The ranks that may have closed a cycle since the last search.
    blocked: BTreeSet<WorldRank>,
    awake: Vec<WorldRank>,
    done: Vec<(WorldRank, ReplayOp)>,
}

impl DeadlockCheck {
    pub fn new(ranks: usize) -> Self {
        Self {
            backlogs: (0..ranks).map(|_| Backlog::default()).collect(),
            posted: Posted::default(),
            has_ties: false,
            blocked: BTreeSet::new(),
            awake: Vec::new(),
            done: Vec::new(),
        }
    }

    pub fn push(&mut self, rank: WorldRank, next: ReplayOp, site: SiteId) {
        self.backlogs[rank].moves.push_back((next, site));
        self.run(rank);
    }

    pub fn take_done(&mut self) -> Vec<(WorldRank, ReplayOp)> {
        std::mem::take(&mut self.done)
    }

    /// Buffers one tied send in each cycle of ranks that wait for each other.
    pub fn break_ties(&mut self, findings: &mut Findings) {
        let mut visited = FxHashSet::default();
        while let Some(start) = self.blocked.pop_first() {
            let Some((rank, send)) = self.tie_in_cycle(start, &mut visited) else { continue };
            findings.add(ProblemKind::BufferedSend, send.site, || {
                let bytes = send.bytes;
                format!("a send of {bytes} bytes can't have waited for its receive, so it replays as a buffered one")
            });
            let backlog = &mut self.backlogs[rank];
            match backlog.moves.front_mut() {
                Some((ReplayOp::Start { blocking, .. }, _)) => *blocking = false,
                Some((ReplayOp::Complete { requests, .. }, _)) => {
                    _ = requests.remove(backlog.complete)
                }
                _ => {}
            }
            visited.clear();
            self.run(rank);
        }
    }

    /// Follows who waits for whom from `rank`, up to a rank that was `visited` before.
    fn tie_in_cycle(
        &mut self,
        mut rank: WorldRank,
        visited: &mut FxHashSet<WorldRank>,
    ) -> Option<(WorldRank, Transfer)> {
        let mut path = Vec::new();
        while visited.insert(rank) {
            let Obstacle { awaited, tie } = self.obstacle(rank)?;
            path.push((rank, tie));
            rank = awaited;
        }
        let mut cycle = path.into_iter().skip_while(|&(waiter, _)| waiter != rank);
        cycle.find_map(|(waiter, tie)| Some((waiter, tie?)))
    }

    /// Reports the ranks that are stuck, and passes on all that is left.
    pub fn finish(&mut self, findings: &mut Findings) {
        // A member that leaves a collective early can close a cycle without being in it.
        let left = |this: &Self| this.backlogs.iter().map(|(_, it)| it.moves.len()).sum::<usize>();
        let mut before = None;
        while before.replace(left(self)) != Some(left(self)) {
            self.blocked.extend(self.backlogs.ids());
            self.break_ties(findings);
        }
        for rank in self.backlogs.ids() {
            let obstacle = self.obstacle(rank);
            let moves = &mut self.backlogs[rank].moves;
            if let (Some(Obstacle { awaited, .. }), Some(&(_, site))) = (obstacle, moves.front()) {
                findings.add(ProblemKind::ReplayDeadlock, site, || {
                    format!("in a replay, rank {rank} could wait here for rank {awaited} for ever")
                });
            }
            self.done.extend(moves.drain(..).map(|(left, _)| (rank, left)));
        }
    }

    /// Advances `rank`, and every rank that this frees, as far as they go.
    fn run(&mut self, rank: WorldRank) {
        self.awake.push(rank);
        while let Some(rank) = self.awake.pop() {
            while self.advance(rank) {}
        }
    }

    fn advance(&mut self, rank: WorldRank) -> bool {
        let backlog = &mut self.backlogs[rank];
        let Some((first, _)) = backlog.moves.front() else { return false };
        if !std::mem::replace(&mut backlog.posted, true) {
            self.posted.post(rank, first, &mut self.awake);
        }
        if let Some(obstacle) = self.obstacle(rank) {
            self.has_ties |= obstacle.tie.is_some();
            self.blocked.extend(self.has_ties.then_some(rank));
            return false;
        }
        let backlog = &mut self.backlogs[rank];
        (backlog.posted, backlog.complete) = (false, 0);
        self.done.extend(backlog.moves.pop_front().map(|(done, _)| (rank, done)));
        true
    }

    fn obstacle(&mut self, rank: WorldRank) -> Option<Obstacle> {
        let backlog = &mut self.backlogs[rank];
        let requests = match &backlog.moves.front()?.0 {
            ReplayOp::Start { request, blocking: true } => std::slice::from_ref(request),
            ReplayOp::Complete { requests, .. } => requests,
            ReplayOp::CreateCommunicator(creation) => {
                let awaited = self.posted.missing_member(creation.number, &creation.parent)?;
                return Some(Obstacle { awaited, tie: None });
            }
            _ => return None,
        };
        for request in &requests[backlog.complete..] {
            if let Some(awaited) = self.posted.awaited(rank, request) {
                let tie = match request {
                    Request::Transfer(send) if send.tied => Some(*send),
                    _ => None,
                };
                return Some(Obstacle { awaited, tie });
            }
            backlog.complete += 1;
        }
        None
    }
}
