//! What message-passing operations do.

/// A registered operation.
#[derive(Debug)]
pub struct Operation {
    /// The standard spelling, such as `MPI_Send`.
    pub name: &'static str,
    pub behavior: Behavior,
    /// Whether it starts a request, which a later call completes.
    pub nonblocking: bool,
    /// The keys of `#[mpi_call]` that it takes.
    pub keys: &'static [&'static str],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Behavior {
    Init,
    Finalize,
    /// Moves no data, and takes no time in a replay.
    Probe,
    Send(SendMode),
    Recv,
    Sendrecv,
    Collective(Collective),
    Wait(Completes),
    Test(Completes),
    Cancel,
    FreeRequest,
    /// Makes a communicator whose members are known beforehand.
    NewCommunicator,
    /// Makes communicators from choices that the parent's members exchange first.
    SplitCommunicator,
    Compute,
    Sleep,
    /// Writes a TI line of the user's own.
    Action,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SendMode {
    Standard,
    Buffered,
}

/// What a completion call completes when it names no request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Completes {
    Oldest,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
