//! OTF2's numbers for the collectives, and how its writers count their bytes.
//!
//! instr's size of a call is that of the data that the rank contributes. Score-P counts every block
//! once for each rank that gets it, and EZTrace gives the size of one block.

use instr_trace::model::{Behavior, Collective, Operation};

use super::records::CollectiveEnd;

/// By `OTF2_CollectiveOp`, the names after `MPI_` of the blocking forms.
const NAMES: [&str; 17] = [
    "barrier",
    "bcast",
    "gather",
    "gatherv",
    "scatter",
    "scatterv",
    "allgather",
    "allgatherv",
    "alltoall",
    "alltoallv",
    "alltoallw",
    "allreduce",
    "reduce",
    "reduce_scatter",
    "scan",
    "exscan",
    "reduce_scatter_block",
];

pub const BARRIER: u8 = 0;
/// The making of a communicator.
pub const CREATE_HANDLE: u8 = 17;

/// The operation that has this number.
pub fn operation(code: u8, nonblocking: bool) -> Option<&'static Operation> {
    static TABLE: std::sync::LazyLock<[[Option<&Operation>; 2]; NAMES.len()]> =
        std::sync::LazyLock::new(|| {
            NAMES.map(|name| {
                ["mpi_", "mpi_i"].map(|start| Operation::find(&format!("{start}{name}")))
            })
        });
    TABLE.get(usize::from(code))?[usize::from(nonblocking)]
}

/// The number of a collective operation.
pub fn code(wanted: &Operation) -> Option<u8> {
    (0..NAMES.len() as u8)
        .find(|&code| operation(code, wanted.nonblocking).is_some_and(|it| it.name == wanted.name))
}

pub fn kind(code: u8) -> Option<Collective> {
    match operation(code, false)?.behavior {
        Behavior::Collective(kind) => Some(kind),
        _ => None,
    }
}

/// instr's size of a call on a communicator of `members` ranks.
pub fn size(kind: Collective, end: &CollectiveEnd, members: u64, counts_one_block: bool) -> u64 {
    use Collective::*;
    let (&CollectiveEnd { sent, received, .. }, members) = (end, members.max(1));
    // With `MPI_IN_PLACE`, Score-P leaves out the rank's own block.
    let others = (members - 1).max(1);
    match kind {
        Barrier => 0,
        Bcast if received > 0 => received,
        Bcast => sent / members,
        Scatter if received > 0 => received.saturating_mul(members),
        Scatter => (sent / others).saturating_mul(members),
        Gather | Reduce if sent == 0 => received / others,
        Alltoall if counts_one_block => sent.saturating_mul(members),
        _ if counts_one_block => sent,
        Allreduce | Allgather | Allgatherv if sent % members == 0 => sent / members,
        Allreduce | Allgather | Allgatherv => sent / others,
        Scan => sent.saturating_add(received) / (members + 1),
        Exscan => sent.saturating_add(received) / others,
        _ => sent,
    }
}

/// The bytes sent and received, as Score-P counts them, by the member `local` of `members`. Where
/// that depends on the sizes of other members, they are taken to equal its own.
pub fn traffic(kind: Collective, size: u64, [local, members]: [u64; 2], is_root: bool) -> [u64; 2] {
    use Collective::*;
    let times = |count: u64| size.saturating_mul(count);
    let from_root = times(if is_root { members } else { 0 });
    match kind {
        Barrier => [0, 0],
        Bcast => [from_root, size],
        Scatter | Scatterv if is_root => [size, size / members],
        Scatter | Scatterv => [0, size],
        Gather | Gatherv | Reduce => [size, from_root],
        Allreduce | Allgather | Allgatherv => [times(members); 2],
        Alltoall | Alltoallv | ReduceScatter => [size; 2],
        Scan => [times(members - local), times(local + 1)],
        Exscan => [times(members - local - 1), times(local)],
    }
}
