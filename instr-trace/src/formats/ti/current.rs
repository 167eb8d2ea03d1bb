//! The syntax of actions in SimGrid 3.32 and later.

use super::files::{Files, Line};
use super::lower::{Action, tag};
use super::{Dialect, write_common};
use crate::model::{Collective, CollectiveCall, Direction, WorldRank};

/// SimGrid's id of `MPI_BYTE`.
const BYTE: u8 = 6;

pub(super) struct Current;

impl Dialect for Current {
    fn has(&self, _: Collective) -> bool {
        true
    }

    fn has_tags(&self) -> bool {
        true
    }

    fn write(&mut self, rank: WorldRank, action: &Action<'_>, files: &mut Files) {
        match action {
            Action::Post { transfer, blocking } => {
                let name = match (transfer.direction, blocking) {
                    (Direction::Send, true) => "send",
                    (Direction::Send, false) => "isend",
                    (Direction::Receive, true) => "recv",
                    (Direction::Receive, false) => "irecv",
                };
                let line = files.line(rank).word(name).number(transfer.peer.0);
                line.number(tag(transfer)).number(transfer.bytes).number(BYTE);
            }
            Action::Wait { transfers, .. } => {
                for transfer in transfers {
                    let (from, to) = transfer.ends(rank);
                    files.line(rank).word("wait").number(from.0).number(to.0).number(tag(transfer));
                }
            }
            Action::Collective(call) => collective(call, rank.0 as usize, files.line(rank)),
            _ => write_common(action, files.line(rank)),
        }
    }
}

fn collective(call: &CollectiveCall, me: usize, line: Line<'_>) {
    let (name, types) = match call.kind {
        Collective::Barrier => ("barrier", 0),
        Collective::Bcast => ("bcast", 1),
        Collective::Reduce => ("reduce", 1),
        Collective::Allreduce => ("allreduce", 1),
        Collective::Scan => ("scan", 1),
        Collective::Exscan => ("exscan", 1),
        Collective::ReduceScatter => ("reducescatter", 1),
        Collective::Gather => ("gather", 2),
        Collective::Gatherv => ("gatherv", 2),
        Collective::Scatter => ("scatter", 2),
        Collective::Scatterv => ("scatterv", 2),
        Collective::Allgather => ("allgather", 2),
        Collective::Allgatherv => ("allgatherv", 2),
        Collective::Alltoall => ("alltoall", 2),
        Collective::Alltoallv => ("alltoallv", 2),
    };
    let mut line = counts(call, me, line.word(name));
    if call.kind.has_root() {
        line = line.number(call.root);
    }
    (0..types).fold(line, |line, _| line.number(BYTE));
}

/// Writes the sizes of a collective, and the flops of a reduction. All dialects use this order.
pub(super) fn counts<'a>(call: &CollectiveCall, me: usize, line: Line<'a>) -> Line<'a> {
    let (all, own) = (call.bytes.iter().copied(), call.bytes[me]);
    match call.kind {
        Collective::Barrier => line,
        Collective::Bcast => line.number(own),
        Collective::Reduce | Collective::Allreduce | Collective::Scan | Collective::Exscan => {
            line.number(own).amount(call.flops[me])
        }
        Collective::Gather | Collective::Scatter | Collective::Allgather | Collective::Alltoall => {
            line.numbers([own, own])
        }
        Collective::Gatherv | Collective::Allgatherv => line.number(own).numbers(all),
        Collective::Scatterv => line.numbers(all).number(own),
        Collective::ReduceScatter => line.numbers(all).amount(call.flops[me]),
        Collective::Alltoallv => {
            let sent = (0..call.members.len()).map(|to| call.bytes_between(me, to));
            let received = (0..call.members.len()).map(|from| call.bytes_between(from, me));
            line.number(sent.clone().sum::<u64>())
                .numbers(sent)
                .number(received.clone().sum::<u64>())
                .numbers(received)
        }
    }
}
