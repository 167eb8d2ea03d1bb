//! Turns moves into the actions that SimGrid replays faithfully.
//!
//! Sizes are in bytes and peers are world ranks. Every message has a tag of its own, so that waits
//! can come in any order and communicators stay apart. There is one `wait` for each request.

use std::collections::BTreeMap;

use super::{Dialect, patterns};
use crate::collectives::Algorithms;
use crate::model::{Collective, CollectiveCall, Direction, ReplayOp, Request, Transfer, WorldRank};

/// SimGrid reads counts as 32-bit integers, and a larger one wraps silently.
const MAX_COUNT: u64 = i32::MAX as u64;

#[derive(Debug)]
pub(super) enum Action<'a> {
    Compute {
        flops: f64,
    },
    Sleep {
        seconds: f64,
    },
    Custom(&'a [String]),
    Post {
        transfer: Transfer,
        blocking: bool,
    },
    Wait {
        transfers: Vec<Transfer>,
        polled: bool,
    },
    /// A blocking collective on the world, in which local ranks are world ranks.
    Collective(&'a CollectiveCall),
}

pub(super) struct Lowering {
    algorithms: Algorithms,
    /// What each rank has started and not waited for, by its number and direction.
    started: BTreeMap<(WorldRank, u64, bool), Vec<Transfer>>,
}

impl Lowering {
    pub fn new(algorithms: Algorithms) -> Self {
        Self { algorithms, started: BTreeMap::new() }
    }

    /// Lowers one operation to the actions of `dialect`.
    pub fn lower<'a>(
        &mut self,
        rank: WorldRank,
        next: &'a ReplayOp,
        dialect: &dyn Dialect,
    ) -> Vec<Action<'a>> {
        let mut actions = Vec::new();
        match next {
            ReplayOp::Compute { flops } => actions.push(Action::Compute { flops: *flops }),
            ReplayOp::Sleep { seconds } => actions.push(Action::Sleep { seconds: *seconds }),
            ReplayOp::Custom(words) => actions.push(Action::Custom(words)),
            ReplayOp::Start { request: Request::Collective(call), blocking: true }
                if fits_an_action(call)
                    && dialect.has(call.kind)
                    && !self.prefers_messages(call) =>
            {
                actions.push(Action::Collective(call));
            }
            ReplayOp::Start { request, blocking: true } => {
                self.steps(rank, request, true, dialect)
                    .into_iter()
                    .for_each(|step| block_on(step, &mut actions));
                actions.extend(reduction(rank, request));
            }
            ReplayOp::Start { request, blocking: false } => {
                let transfers = split_large(self.steps(rank, request, false, dialect).concat());
                actions.extend(
                    transfers.iter().map(|&transfer| Action::Post { transfer, blocking: false }),
                );
                self.started.insert(key(rank, request), transfers);
            }
            ReplayOp::Complete { requests, polled } => {
                let started =
                    requests.iter().filter_map(|request| self.started.remove(&key(rank, request)));
                actions
                    .push(Action::Wait { transfers: started.flatten().collect(), polled: *polled });
                actions.extend(requests.iter().filter_map(|request| reduction(rank, request)));
            }
            ReplayOp::CreateCommunicator(creation) => {
                patterns::creation(creation, rank)
                    .into_iter()
                    .for_each(|step| block_on(step, &mut actions));
            }
            ReplayOp::Finalize => {}
        }
        actions
    }

    /// SimGrid chooses the algorithm of an uneven reduce-scatter by its count, which bytes mislead.
    fn prefers_messages(&self, call: &CollectiveCall) -> bool {
        self.algorithms == Algorithms::Tuned
            && call.kind == Collective::ReduceScatter
            && !call.is_even
    }

    /// The rank's transfers, in steps: all of one are posted, then all waited for.
    fn steps(
        &self,
        rank: WorldRank,
        request: &Request,
        blocking: bool,
        dialect: &dyn Dialect,
    ) -> Vec<Vec<Transfer>> {
        match *request {
            // SimGrid's replay has no synchronous send. So the receiver sends a message as it posts
            // its receive, and the sender waits for that. It takes as long as the data does.
            Request::Transfer(data) if data.is_synchronous && dialect.has_tags() => {
                vec![vec![data, Transfer { direction: data.direction.opposite(), ..data }]]
            }
            Request::Transfer(transfer) => vec![vec![transfer]],
            Request::Collective(ref call) => {
                patterns::collective(call, rank, blocking, self.algorithms)
            }
        }
    }

    /// Waits for the requests that the rank never completed: buffered sends, and freed or forgotten
    /// requests. SimGrid may abort if any are left.
    pub fn finish(&self, rank: WorldRank) -> Action<'static> {
        let left = self.started.range((rank, 0, false)..=(rank, u64::MAX, true));
        Action::Wait {
            transfers: left.flat_map(|(_, transfers)| transfers).copied().collect(),
            polled: false,
        }
    }
}

/// A tag that SimGrid accepts unchanged: it is not negative, and fits 32 bits.
pub(super) fn tag(transfer: &Transfer) -> u64 {
    transfer.number % (MAX_COUNT + 1)
}

fn key(rank: WorldRank, request: &Request) -> (WorldRank, u64, bool) {
    match request {
        Request::Transfer(transfer) => {
            (rank, transfer.number, transfer.direction == Direction::Send)
        }
        Request::Collective(call) => (rank, call.number, false),
    }
}

/// Whether a collective can be one action. An action always spans all ranks, and SimGrid may abort
/// on one with a single rank.
fn fits_an_action(call: &CollectiveCall) -> bool {
    let size = call.members.len();
    let largest_buffer = match call.kind {
        Collective::Barrier | Collective::Bcast | Collective::Reduce | Collective::Allreduce => {
            call.bytes[0]
        }
        Collective::Scan | Collective::Exscan => call.bytes[0],
        Collective::Gather | Collective::Scatter | Collective::Allgather | Collective::Alltoall => {
            call.bytes[0].saturating_mul(size as u64)
        }
        _ => call.bytes.iter().copied().fold(0, u64::saturating_add),
    };
    call.is_blocking && call.members.is_world() && size > 1 && largest_buffer <= MAX_COUNT
}

fn block_on(step: Vec<Transfer>, actions: &mut Vec<Action<'_>>) {
    let transfers = split_large(step);
    let blocking = transfers.len() == 1;
    actions.extend(transfers.iter().map(|&transfer| Action::Post { transfer, blocking }));
    if !blocking {
        actions.push(Action::Wait { transfers, polled: false });
    }
}

/// Splits messages that exceed `MAX_COUNT`. The parts share a tag, so they match and complete in
/// order.
fn split_large(transfers: Vec<Transfer>) -> Vec<Transfer> {
    let parts = |whole: Transfer| {
        let count = whole.bytes.div_ceil(MAX_COUNT).max(1);
        (0..count).map(move |part| Transfer { bytes: (whole.bytes + part) / count, ..whole })
    };
    transfers.into_iter().flat_map(parts).collect()
}

/// The `compute` action of a reduction that is written as messages.
fn reduction(rank: WorldRank, request: &Request) -> Option<Action<'static>> {
    let Request::Collective(call) = request else { return None };
    let flops = call.flops[call.members.local_rank(rank)?];
    (flops > 0.0).then_some(Action::Compute { flops })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::SiteId;

    #[test]
    fn the_parts_of_a_large_message_fit_and_add_up() {
        let (direction, peer, site) = (Direction::Send, WorldRank(1), SiteId::UNKNOWN);
        for bytes in [0, MAX_COUNT, MAX_COUNT + 1, (1 << 32) + 1000, 3 * MAX_COUNT] {
            let parts = split_large(vec![Transfer {
                direction,
                peer,
                bytes,
                number: 1,
                site,
                tied: false,
                is_synchronous: false,
            }]);
            assert_eq!(parts.len() as u64, bytes.div_ceil(MAX_COUNT).max(1));
            assert_eq!(parts.iter().map(|part| part.bytes).sum::<u64>(), bytes);
            assert!(parts.iter().all(|part| part.bytes <= MAX_COUNT));
        }
    }
}
