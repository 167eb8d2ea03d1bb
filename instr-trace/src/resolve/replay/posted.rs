//! The messages and collectives that some ranks have begun in the deadlock check, and whom each waits for.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{
    BLOCKING_BYTES, Collective, CollectiveCall, Direction, Group, ReplayOp, Request, WorldRank,
};

/// The members that have begun a collective.
struct Arrivals {
    by_local_rank: Vec<bool>,
    /// The lowest local rank that hasn't.
    missing: usize,
}

/// Both are keyed by the number that all their ranks share.
#[derive(Default)]
pub(super) struct Posted {
    half_messages: FxHashSet<u64>,
    collectives: FxHashMap<u64, Arrivals>,
}

impl Posted {
    /// Adds the ranks that this may free to `awake`.
    pub fn post(&mut self, rank: WorldRank, next: &ReplayOp, awake: &mut Vec<WorldRank>) {
        let (number, group, root) = match next {
            ReplayOp::Start { request: Request::Transfer(transfer), .. } => {
                if self.half_messages.remove(&transfer.number) {
                    awake.push(transfer.peer);
                } else {
                    self.half_messages.insert(transfer.number);
                }
                return;
            }
            ReplayOp::Start { request: Request::Collective(call), .. } => {
                (call.number, &call.members, Some(call.root))
            }
            ReplayOp::CreateCommunicator(creation) => (creation.number, &creation.parent, None),
            _ => return,
        };
        let Some(local) = group.local_rank(rank) else { return };
        let nobody = || Arrivals { by_local_rank: vec![false; group.len()], missing: 0 };
        let Arrivals { by_local_rank, missing } =
            self.collectives.entry(number).or_insert_with(nobody);
        by_local_rank[local] = true;
        *missing += by_local_rank[*missing..].iter().take_while(|&&arrived| arrived).count();
        let is_last = *missing == group.len();
        if is_last {
            self.collectives.remove(&number);
        }
        if is_last || root == Some(local) {
            awake.extend(group.members());
        }
    }

    /// A rank without which `rank` may be unable to complete a request that it has posted.
    pub fn awaited(&self, rank: WorldRank, request: &Request) -> Option<WorldRank> {
        match request {
            Request::Transfer(transfer) => {
                let blocks =
                    transfer.direction == Direction::Receive || transfer.waits_for_receive();
                (blocks && self.half_messages.contains(&transfer.number)).then_some(transfer.peer)
            }
            Request::Collective(call) => {
                let has_root = self.collectives.get(&call.number)?.by_local_rank[call.root];
                match needs(call, call.members.local_rank(rank)?) {
                    Needs::Nobody => None,
                    Needs::Root => (!has_root).then(|| call.members.members()[call.root]),
                    Needs::All => self.missing_member(call.number, &call.members),
                }
            }
        }
    }

    pub fn missing_member(&self, number: u64, group: &Group) -> Option<WorldRank> {
        Some(group.members()[self.collectives.get(&number)?.missing])
    }
}

/// The members that one is sure to get through a collective with.
enum Needs {
    Nobody,
    Root,
    All,
}

/// MPI lets any collective wait for all members, so `All` finds fault with no correct program. The
/// exceptions are the members that exchange with the root alone.
fn needs(call: &CollectiveCall, local: usize) -> Needs {
    use Collective::{Bcast, Gather, Gatherv, Reduce, Scatter, Scatterv};
    let is_small = |bytes: &u64| *bytes < BLOCKING_BYTES;
    let from_root = (local + call.members.len() - call.root) % call.members.len();
    match call.kind {
        Bcast | Scatter | Scatterv if from_root == 0 && call.bytes.iter().all(is_small) => {
            Needs::Nobody
        }
        _ if from_root == 0 => Needs::All,
        // These are the root's children in a binomial tree.
        Bcast if from_root.is_power_of_two() && is_small(&call.bytes[local]) => Needs::Root,
        Gather | Gatherv | Reduce if is_small(&call.bytes[local]) => Needs::Nobody,
        Gather | Gatherv | Reduce | Scatter | Scatterv => Needs::Root,
        _ => Needs::All,
    }
}
