//! Plays the ranks' moves against each other as SimGrid would, without the times.
//!
//! A move is passed on once it can complete. That finds the traces that would deadlock, and settles
//! the large sends that a simulated clock leaves undecided: they wait for their receives, unless
//! that blocks the replay.

use std::collections::{BTreeSet, VecDeque};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{
    BLOCKING_BYTES, Collective, CollectiveCall, Direction, IdVec, Move, Request, Transfer,
    WorldRank,
};
use crate::report::{Findings, ProblemKind};

#[derive(Default)]
struct Backlog {
    moves: VecDeque<Move>,
    /// Whether the first move's request is posted.
    posted: bool,
    /// How many of the first move's requests are known to be complete.
    complete: usize,
}

#[derive(Default)]
struct Arrivals {
    members: usize,
    root: bool,
}

pub(super) struct Rehearsal {
    backlogs: IdVec<WorldRank, Backlog>,
    /// The messages that only one end has posted.
    half_posted: FxHashSet<u64>,
    /// The collectives that only some members have begun.
    gathering: FxHashMap<u64, Arrivals>,
    /// Ranks that may wait for a tied send.
    tied: BTreeSet<WorldRank>,
    awake: Vec<WorldRank>,
    done: Vec<(WorldRank, Move)>,
}

impl Rehearsal {
    pub fn new(ranks: usize) -> Self {
        Self {
            backlogs: (0..ranks).map(|_| Backlog::default()).collect(),
            half_posted: FxHashSet::default(),
            gathering: FxHashMap::default(),
            tied: BTreeSet::new(),
            awake: Vec::new(),
            done: Vec::new(),
        }
    }

    pub fn push(&mut self, rank: WorldRank, next: Move) {
        self.backlogs[rank].moves.push_back(next);
        self.run(rank);
    }

    pub fn take_done(&mut self) -> Vec<(WorldRank, Move)> {
        std::mem::take(&mut self.done)
    }

    /// Buffers the tied sends that still wait, once all moves of their instant are known.
    pub fn break_ties(&mut self, findings: &mut Findings) {
        while let Some(rank) = self.tied.pop_first() {
            let Some(Request::Transfer(send @ Transfer { tied: true, .. })) = self.obstacle(rank)
            else {
                continue;
            };
            findings.add(ProblemKind::BufferedSend, send.site, || {
                format!("a send of {} bytes can't have waited for its receive, so it replays as a buffered one", send.bytes)
            });
            let backlog = &mut self.backlogs[rank];
            match backlog.moves.front_mut() {
                Some(Move::Start { blocking, .. }) => *blocking = false,
                Some(Move::Complete { requests, .. }) => _ = requests.remove(backlog.complete),
                _ => {}
            }
            self.run(rank);
        }
    }

    /// Reports the ranks that are stuck, and passes on all that is left.
    pub fn finish(&mut self, findings: &mut Findings) {
        self.break_ties(findings);
        for rank in self.backlogs.ids() {
            let (site, what) = match self.obstacle(rank) {
                Some(Request::Transfer(transfer)) => {
                    (transfer.site, format!("rank {}", transfer.peer))
                }
                Some(Request::Collective(call)) => (call.site, "the other members".into()),
                None => continue,
            };
            let describe =
                || format!("in a replay, rank {rank} would wait here for {what} for ever");
            findings.add(ProblemKind::ReplayDeadlock, site, describe);
            self.done.extend(self.backlogs[rank].moves.drain(..).map(|left| (rank, left)));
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
        if let Some(Move::Start { request, .. }) = backlog.moves.front()
            && !std::mem::replace(&mut backlog.posted, true)
        {
            let request = request.clone();
            self.post(rank, &request);
        }
        if let Some(obstacle) = self.obstacle(rank) {
            if let Request::Transfer(Transfer { tied: true, .. }) = obstacle {
                self.tied.insert(rank);
            }
            return false;
        }
        let backlog = &mut self.backlogs[rank];
        (backlog.posted, backlog.complete) = (false, 0);
        backlog.moves.pop_front().map(|done| self.done.push((rank, done))).is_some()
    }

    fn post(&mut self, rank: WorldRank, request: &Request) {
        match request {
            Request::Transfer(transfer) if self.half_posted.remove(&transfer.number) => {
                self.awake.push(transfer.peer)
            }
            Request::Transfer(transfer) => _ = self.half_posted.insert(transfer.number),
            Request::Collective(call) => {
                let is_root = call.members.members()[call.root] == rank;
                let arrivals = self.gathering.entry(call.number).or_default();
                arrivals.members += 1;
                arrivals.root |= is_root;
                let is_last = arrivals.members == call.members.len();
                if is_last {
                    self.gathering.remove(&call.number);
                }
                if is_last || is_root {
                    self.awake.extend(call.members.members());
                }
            }
        }
    }

    /// The request that keeps the rank's first move from completing.
    fn obstacle(&mut self, rank: WorldRank) -> Option<Request> {
        let backlog = &mut self.backlogs[rank];
        let requests = match backlog.moves.front()? {
            Move::Start { request, blocking: true } => std::slice::from_ref(request),
            Move::Complete { requests, .. } => requests,
            _ => return None,
        };
        let waits = |request: &Request| match request {
            Request::Transfer(transfer) => {
                (transfer.direction == Direction::Receive || transfer.bytes >= BLOCKING_BYTES)
                    && self.half_posted.contains(&transfer.number)
            }
            Request::Collective(call) => self
                .gathering
                .get(&call.number)
                .is_some_and(|arrivals| must_wait(call, rank, arrivals)),
        };
        backlog.complete += requests[backlog.complete..].iter().position(waits)?;
        Some(requests[backlog.complete].clone())
    }
}

/// Whether `rank` is sure to wait, whatever the algorithm, while some members haven't arrived.
fn must_wait(call: &CollectiveCall, rank: WorldRank, arrivals: &Arrivals) -> bool {
    use Collective::{
        Allgather, Allreduce, Alltoall, Barrier, Bcast, Gather, Gatherv, Reduce, Scatter, Scatterv,
    };
    let is_root = call.members.members()[call.root] == rank;
    let own = call.members.local_rank(rank).map_or(0, |local| call.bytes[local]);
    let is_large = own >= BLOCKING_BYTES;
    match call.kind {
        Barrier => true,
        _ if own == 0 => false,
        Allreduce | Allgather | Alltoall => true,
        Scatter if is_root => is_large,
        Bcast if is_root => is_large && arrivals.members == 1,
        Bcast | Scatter | Scatterv => !arrivals.root,
        Gather | Reduce if is_root => true,
        Gather | Gatherv | Reduce => is_large && !arrivals.root,
        _ => false,
    }
}
