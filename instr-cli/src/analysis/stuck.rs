//! The calls that had not returned when a trace ended, and who waits for whom in them.

use std::collections::{BTreeMap, BTreeSet};

use instr_trace::model::{self, ContainerId, Need, OmissionKind};

use super::summary::{Awaited, Container, Omission, State, Stuck, Summary};

/// A call has hung if it was stuck for this long, or for half of the run.
pub const HANG_SECONDS: f64 = 1.0;

/// One row for each call. `named` gives the actor that a container counts for.
pub fn rows(
    needs: &[model::Stuck],
    (start, end): (f64, f64),
    named: impl Fn(ContainerId) -> Container,
) -> Vec<Stuck> {
    let calls =
        needs.chunk_by(|a, b| (a.container, a.since, &a.state) == (b.container, b.since, &b.state));
    let rows = calls.map(|needs| {
        let awaited = needs.iter().map(|it| Awaited {
            need: it.need,
            peer: it.peer.map(&named),
            tag: it.tag,
            mismatch: it.mismatch,
            communicator: it.communicator,
        });
        let awaited: Vec<_> = awaited.collect();
        let peers: BTreeMap<_, _> =
            awaited.iter().filter_map(|it| it.peer.clone()).map(|it| (it.id, it)).collect();
        let (first, since) = (&needs[0], needs[0].since.seconds().min(end));
        Stuck {
            container: named(first.container),
            state: first.state.clone(),
            since: since.max(start),
            seconds: end - since.max(start),
            waits_for: peers.into_values().collect(),
            peer: first.peer.map(&named),
            tag: first.tag.filter(|_| !first.need.is_of_thread()),
            communicator: first.communicator,
            source: None,
            awaited,
        }
    });
    rows.collect()
}

/// Where a rank was when the trace ended.
#[derive(Clone)]
pub struct RankEnd {
    pub container: Container,
    pub has_finalized: bool,
    /// When its last MPI call ended, and which that was.
    pub last_call: Option<(f64, State)>,
    pub final_state: Option<State>,
}

/// What the summary and `instr status` know of the end of a run, and what follows from that.
pub struct Standstill<'a> {
    pub stuck: &'a [Stuck],
    pub omissions: &'a [Omission],
    pub span: (f64, f64),
    pub ranks: usize,
    /// The ranks that are in no call that is stuck.
    pub free_ranks: Vec<RankEnd>,
    /// The containers whose calls can never return.
    pub deadlocked: BTreeSet<ContainerId>,
    /// Calls of which each waits for the next, and the last for the first.
    pub cycle: Option<Vec<&'a Stuck>>,
    /// A call is only taken to be stuck once it has lasted for this long.
    stuck_after: f64,
}

impl<'a> Standstill<'a> {
    pub fn of(summary: &'a Summary) -> Self {
        let ranks = summary.containers.iter().filter(|row| row.rank.is_some()).map(|row| RankEnd {
            container: row.container.clone(),
            has_finalized: row.has_finalized,
            last_call: row.last_call.clone(),
            final_state: row.final_state.clone(),
        });
        let stuck_after = HANG_SECONDS.min(summary.seconds / 2.0);
        Self::new(
            (&summary.stuck, &summary.omissions),
            ranks.collect(),
            (summary.start, summary.end),
            stuck_after,
        )
    }

    pub fn new(
        (stuck, omissions): (&'a [Stuck], &'a [Omission]),
        mut ranks: Vec<RankEnd>,
        span: (f64, f64),
        stuck_after: f64,
    ) -> Self {
        let (count, in_calls) =
            (ranks.len(), BTreeSet::from_iter(stuck.iter().map(|row| row.container.id)));
        ranks.retain(|rank| !in_calls.contains(&rank.container.id));
        let (deadlocked, cycle) = (BTreeSet::new(), None);
        let mut own = Self {
            stuck,
            omissions,
            span,
            ranks: count,
            free_ranks: ranks,
            deadlocked,
            cycle,
            stuck_after,
        };
        own.deadlocked = own.find_deadlocked();
        let rows = || stuck.iter().filter(|row| own.deadlocked.contains(&row.container.id));
        // A cycle without a loop of polls is the more certain.
        own.cycle = find_cycle(rows().filter(|row| !row.is_poll())).or_else(|| find_cycle(rows()));
        own
    }

    /// Whether the run was going on when the trace was taken.
    pub fn is_live(&self) -> bool {
        self.omissions.iter().any(|it| it.kind == OmissionKind::Snapshot)
    }

    pub fn is_long(&self, row: &Stuck) -> bool {
        row.seconds >= self.stuck_after
    }

    /// Whether a call is sure to go on until its peers act. In a live run, a send or a collective
    /// that has just begun may yet return by itself, and a thread may be about to notice a change.
    pub fn is_blocked(&self, row: &Stuck) -> bool {
        let is_receive = !row.is_poll() && row.awaited.iter().all(|it| it.need == Need::Send);
        !self.is_live() || is_receive || self.is_long(row)
    }

    /// Whether the run could not go on, rather than being stopped in the middle of its work.
    pub fn has_hung(&self) -> bool {
        let is_over = self.omissions.iter().any(|it| it.kind <= OmissionKind::UnfinishedCalls);
        // A thread may well wait for others all the time.
        let is_stuck = |row: &Stuck| !row.is_of_thread() && self.is_long(row);
        let is_certain = |cycle: &Vec<&Stuck>| !cycle.iter().any(|row| row.is_poll());
        is_over && self.stuck.iter().any(is_stuck) || self.cycle.as_ref().is_some_and(is_certain)
    }

    /// Starts from all blocked calls, and drops those that a running peer could end.
    fn find_deadlocked(&self) -> BTreeSet<ContainerId> {
        let blocked = Vec::from_iter(self.stuck.iter().filter(|row| self.is_blocked(row)));
        let ended =
            self.free_ranks.iter().filter(|rank| rank.has_finalized).map(|it| it.container.id);
        let mut dead =
            BTreeSet::from_iter(ended.clone().chain(blocked.iter().map(|row| row.container.id)));
        let mut waiters: BTreeMap<ContainerId, Vec<&Stuck>> = BTreeMap::new();
        for &row in &blocked {
            row.waits_for.iter().for_each(|peer| waiters.entry(peer.id).or_default().push(row));
        }
        let mut doubtful = blocked;
        while let Some(row) = doubtful.pop() {
            let is_dead =
                |it: &Awaited| it.peer.as_ref().is_some_and(|peer| dead.contains(&peer.id));
            let stays = match row.needs_only_one() {
                true => row.awaited.iter().all(is_dead),
                false => row.awaited.iter().any(is_dead),
            };
            if !stays && dead.remove(&row.container.id) {
                doubtful.extend(waiters.remove(&row.container.id).unwrap_or_default());
            }
        }
        ended.for_each(|rank| _ = dead.remove(&rank));
        dead
    }
}

fn find_cycle<'a>(rows: impl DoubleEndedIterator<Item = &'a Stuck>) -> Option<Vec<&'a Stuck>> {
    let mut unvisited: BTreeMap<ContainerId, &Stuck> =
        rows.rev().map(|row| (row.container.id, row)).collect();
    while let Some((id, start)) = unvisited.pop_first() {
        // Each call on the path, with the peers that are yet to be tried.
        let mut path = vec![(start, start.waits_for.iter())];
        let mut depths = BTreeMap::from([(id, 0)]);
        while let Some((row, peers)) = path.last_mut() {
            let Some(peer) = peers.next() else {
                depths.remove(&row.container.id);
                path.pop();
                continue;
            };
            if let Some(&depth) = depths.get(&peer.id) {
                return Some(path[depth..].iter().map(|&(row, _)| row).collect());
            }
            if let Some(next) = unvisited.remove(&peer.id) {
                depths.insert(peer.id, path.len());
                path.push((next, next.waits_for.iter()));
            }
        }
    }
    None
}
