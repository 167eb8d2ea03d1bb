//! What message-passing operations do.

/// What an operation does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Behavior {
    /// Starts MPI.
    Init,
    /// Ends MPI.
    Finalize,
    /// Looks for a message. It moves no data, and takes no time in a replay.
    Probe {
        /// Whether it waits for one.
        blocks: bool,
        /// Whether it claims the message for a matched receive.
        claims: bool,
    },
    /// Sends a message.
    Send(SendMode),
    /// Receives a message.
    Recv,
    /// Sends one message and receives another.
    Sendrecv,
    /// Takes part in a collective.
    Collective(Collective),
    /// Blocks until requests are complete.
    Wait(Completes),
    /// Completes requests if they are ready.
    Test(Completes),
    /// Cancels a request.
    Cancel,
    /// Gives up a request without waiting for it.
    FreeRequest,
    /// Makes a communicator whose members are known beforehand.
    NewCommunicator,
    /// Makes communicators from choices that the parent's members exchange first.
    SplitCommunicator,
    /// Moves data with no call to pair it with. Only a real MPI has such operations.
    Transfer(TransferKind),
    /// Declares work.
    Compute,
    /// Declares a sleep.
    Sleep,
    /// Writes a TI line of the user's own.
    Action,
}

/// Where a [`Behavior::Transfer`] moves its data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TransferKind {
    /// To another rank's memory.
    Put,
    /// From another rank's memory.
    Get,
    /// To or from a file.
    File,
    /// To the rank's neighbours in a topology.
    Neighbors,
}

/// Whether a send can block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SendMode {
    /// It may wait for its receive.
    Standard,
    /// It always waits for its receive to begin.
    Synchronous,
    /// It never waits for its receive.
    Buffered,
}

/// What a completion call completes when it names no request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Completes {
    /// The oldest pending request.
    Oldest,
    /// All pending requests.
    All,
}

/// The collectives, under their names in MPI.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Collective {
    Barrier,
    Bcast,
    Scatter,
    Scatterv,
    Gather,
    Gatherv,
    Reduce,
    Allreduce,
    Allgather,
    Allgatherv,
    Alltoall,
    Alltoallv,
    ReduceScatter,
    Scan,
    Exscan,
}

impl Collective {
    /// Whether one member is the source or the destination of all data.
    pub fn has_root(self) -> bool {
        use Collective::{Bcast, Gather, Gatherv, Reduce, Scatter, Scatterv};
        matches!(self, Bcast | Scatter | Scatterv | Gather | Gatherv | Reduce)
    }

    /// Whether only the root knows the sizes.
    pub fn is_sized_by_root(self) -> bool {
        matches!(self, Self::Bcast | Self::Scatter | Self::Scatterv)
    }

    /// Whether members may each give another size.
    pub fn is_uneven(self) -> bool {
        matches!(self, Self::Gatherv | Self::Allgatherv | Self::Alltoallv)
    }
}
