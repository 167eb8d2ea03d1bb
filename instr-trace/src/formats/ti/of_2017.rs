//! The syntax of actions in SimGrid 3.17.
//!
//! It has no tags, so the messages between two ranks pair up in order. Its `wait` takes the most
//! recent request, and `waitAll` all of them. Bytes are its default type, which has no id.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::current::counts;
use super::files::Files;
use super::lower::Action;
use super::{Dialect, write_common};
use crate::model::{Collective, Direction, IdVec, Transfer, WorldRank};
use crate::report::{Findings, ProblemKind};

#[derive(Default)]
pub(super) struct Of2017 {
    /// Each rank's requests in the order posted, and whether the program has completed them.
    pending: IdVec<WorldRank, Vec<(Transfer, bool)>>,
    /// For each sender and receiver, the sends or receives whose counterpart isn't written yet.
    unpaired: FxHashMap<(WorldRank, WorldRank), VecDeque<Transfer>>,
    findings: Findings,
}

fn name(collective: Collective) -> Option<&'static str> {
    Some(match collective {
        Collective::Barrier => "barrier",
        Collective::Bcast => "bcast",
        Collective::Reduce => "reduce",
        Collective::Allreduce => "allReduce",
        Collective::Alltoall => "allToAll",
        Collective::Alltoallv => "allToAllV",
        Collective::Gather => "gather",
        Collective::Gatherv => "gatherV",
        Collective::Allgather => "allGather",
        Collective::Allgatherv => "allGatherV",
        Collective::ReduceScatter => "reduceScatter",
        Collective::Scatter | Collective::Scatterv | Collective::Scan | Collective::Exscan => {
            return None;
        }
    })
}

impl Dialect for Of2017 {
    fn has(&self, collective: Collective) -> bool {
        name(collective).is_some()
    }

    fn has_tags(&self) -> bool {
        false
    }

    fn write(&mut self, rank: WorldRank, action: &Action<'_>, files: &mut Files) {
        match *action {
            Action::Post { transfer, blocking } => {
                let name = match (transfer.direction, blocking) {
                    (Direction::Send, true) => "send",
                    (Direction::Send, false) => "Isend",
                    (Direction::Receive, true) => "recv",
                    (Direction::Receive, false) => "Irecv",
                };
                files.line(rank).word(name).number(transfer.peer.0).number(transfer.bytes);
                self.pending.grow_to(rank).extend((!blocking).then_some((transfer, false)));
                self.check_order(rank, transfer);
            }
            Action::Wait { ref transfers, polled } => self.wait(rank, transfers, polled, files),
            Action::Collective(call) => {
                let line = counts(
                    call,
                    rank.0 as usize,
                    files.line(rank).word(name(call.kind).unwrap_or_default()),
                );
                let is_optional = matches!(call.kind, Collective::Bcast | Collective::Reduce);
                if call.kind.has_root() && !(is_optional && call.root == 0) {
                    line.number(call.root);
                }
            }
            _ => write_common(action, files.line(rank)),
        }
    }

    fn report(&mut self, findings: &mut Findings) {
        findings.merge(std::mem::take(&mut self.findings));
    }
}

impl Of2017 {
    fn wait(&mut self, rank: WorldRank, transfers: &[Transfer], polled: bool, files: &mut Files) {
        let pending = self.pending.grow_to(rank);
        let mut oldest = pending.len();
        for transfer in transfers.iter().rev() {
            if let Some(index) = pending.iter().rposition(|posted| *posted == (*transfer, false)) {
                pending[index].1 = true;
                oldest = oldest.min(index);
            }
        }
        let waits = pending.iter().rev().take_while(|(_, done)| *done).count();
        pending.truncate(pending.len() - waits);
        if waits > 1 && pending.is_empty() {
            files.line(rank).word("waitAll");
        } else {
            for _ in 0..waits {
                // A test leaves its request pending, so a wait always follows.
                if polled {
                    files.line(rank).word("test");
                }
                files.line(rank).word("wait");
            }
        }
        if let Some((delayed, _)) = pending.get(oldest) {
            self.findings.add(ProblemKind::DelayedWait, delayed.site, || {
                format!("rank {rank} completes this request before a later one, and the TI trace waits for it after that")
            });
        }
    }

    fn check_order(&mut self, rank: WorldRank, transfer: Transfer) {
        let (from, to) = transfer.ends(rank);
        let queue = self.unpaired.entry((from, to)).or_default();
        if queue.front().is_none_or(|first| first.direction == transfer.direction) {
            queue.push_back(transfer);
        } else if queue.pop_front().is_some_and(|other| other.number != transfer.number) {
            self.findings.add(ProblemKind::BeyondDialect, transfer.site, || {
                format!("rank {to} receives rank {from}'s messages out of order, which takes tags")
            });
        }
    }
}
