//! What a trace says about itself, besides its events.

use super::{Behavior, Collective, ContainerId, Operation, Time, ValueId, WaitRole};

/// A fact that has no time of its own.
#[derive(Clone, Debug)]
pub enum Note {
    /// What a state means. It comes before the state's first push.
    Role(ValueId, Role),
    /// Something that the trace lacks.
    Omission(Omission),
    /// One thing that a call was waiting for when the trace ended.
    Stuck(Stuck),
    /// Whatever doesn't run on this container is in a state of the type `WAIT`.
    Measured(ContainerId),
    /// The trace is only whole from this time on. It comes before all events.
    KeptSince(Time),
    /// What the tracer's own work adds to the times of a rank.
    Overhead(Overhead),
}

/// The tracer's mean cost for each real MPI call of a rank, measured on a sample of its calls.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Overhead {
    /// The rank.
    pub container: ContainerId,
    /// The seconds that lie within the call's state.
    pub inside: f64,
    /// The seconds that lie between it and the next call.
    pub outside: f64,
}

/// The part that a state or a link plays in a run.
#[derive(Clone, Copy, Debug, Default)]
pub enum Role {
    /// A state in which the actor works, or a link that carries data.
    #[default]
    Ordinary,
    /// The calls of an operation, whose dependencies the trace holds.
    Operation(&'static Operation),
    /// Taken for the calls of an operation, by the reader of another writer's trace.
    InferredOperation(&'static Operation),
    /// Any other state in which the actor communicates.
    Communication,
    /// A state in which the actor has nothing to do.
    Idle,
    /// A time in which the state around it doesn't run.
    Wait(WaitRole),
    /// A poll of an asynchronous task, which runs states that lie on another row.
    Poll,
    /// A link that shows the platform's topology or a migration, and carries no data.
    Structure,
}

impl Role {
    /// The operation, whether it is known or inferred.
    pub fn operation(self) -> Option<&'static Operation> {
        match self {
            Self::Operation(operation) | Self::InferredOperation(operation) => Some(operation),
            _ => None,
        }
    }

    /// Whether the state's time is communication, and so no work.
    pub fn communicates(self) -> bool {
        matches!(self, Self::Communication) || self.operation().is_some_and(Operation::is_mpi)
    }

    /// Whether no member leaves the call before all have entered it.
    pub fn synchronises(self) -> bool {
        use Collective::{Allgather, Allgatherv, Allreduce, Alltoall, Barrier, ReduceScatter};
        self.operation().is_some_and(|operation| match operation.behavior {
            Behavior::Init | Behavior::NewCommunicator | Behavior::SplitCommunicator => true,
            Behavior::Collective(
                Barrier | Allreduce | Allgather | Allgatherv | Alltoall | ReduceScatter,
            ) => !operation.nonblocking,
            _ => false,
        })
    }
}

/// Something that a trace lacks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Omission {
    /// Its kind.
    pub kind: OmissionKind,
    /// What is missing, for a person to read.
    pub sentence: String,
}

macro_rules! omission_kinds {
    ($($(#[$doc:meta])* $kind:ident = $name:literal,)*) => {
        /// The kinds of [`Omission`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum OmissionKind {
            $($(#[$doc])* $kind,)*
        }

        impl OmissionKind {
            /// What files and JSON call it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => $name,)*
                }
            }

            /// The kind of that name, or [`Self::Other`].
            pub fn named(name: &str) -> Self {
                match name {
                    $($name => Self::$kind,)*
                    _ => Self::Other,
                }
            }
        }
    };
}

omission_kinds! {
    /// The run died, or was stopped.
    CutShort = "cut_short",
    /// The trace was finished while operations were under way.
    UnfinishedCalls = "unfinished_calls",
    /// Records are lost or damaged.
    LostRecords = "lost_records",
    /// A rank has left no records.
    MissingRank = "missing_rank",
    /// The run was still going on.
    Snapshot = "snapshot",
    /// The start of the run is gone, since only the latest records were kept.
    KeptStretch = "kept_stretch",
    /// Calls were skipped, or what they wait for isn't recorded.
    UntracedCalls = "untraced_calls",
    /// A filter or a pause hides calls that waited.
    HiddenWaits = "hidden_waits",
    /// Messages or collectives lack their partners.
    UnmatchedCalls = "unmatched_calls",
    /// A kind of a later release.
    Other = "other",
}

impl OmissionKind {
    /// Whether a trace with this omission is not that of a whole run.
    pub fn makes_incomplete(self) -> bool {
        self <= Self::MissingRank
    }
}

/// One thing that a call was waiting for when the trace ended.
#[derive(Clone, Debug)]
pub struct Stuck {
    /// Where the call is.
    pub container: ContainerId,
    /// The name of its state.
    pub state: String,
    /// When it began.
    pub since: Time,
    /// What it needs of `peer`.
    pub need: Need,
    /// `None` for any source, and where the need is unknown.
    pub peer: Option<ContainerId>,
    /// A message's tag, unless it is a wildcard. For a lock, a number that tells it from the others.
    pub tag: Option<i64>,
    /// 0 for the world, and the others numbered as they appear.
    pub communicator: Option<u32>,
    /// What `peer` did instead.
    pub mismatch: Option<Mismatch>,
}

/// What a stuck call needs of its peer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// That it sends a message.
    Send,
    /// That it receives one.
    Receive,
    /// That it joins a collective.
    Join,
    /// That it releases a lock, which it is only thought to hold.
    Unlock,
    /// That its thread ends.
    Exit,
    /// That it wakes the thread, which it is only thought to be the one to do.
    Wake,
    /// Nothing that the trace shows.
    Unknown,
}

impl Need {
    /// Whether it is that of a blocked thread, and not of an operation.
    pub fn is_of_thread(self) -> bool {
        matches!(self, Self::Unlock | Self::Exit | Self::Wake)
    }
}

/// How a peer's call differs from the one that is needed.
#[derive(Clone, Copy, Debug)]
pub enum Mismatch {
    /// Its end of the message has this tag.
    Tag(i64),
    /// Its end of the message is on this communicator.
    Communicator(u32),
    /// It called this collective.
    Operation(&'static Operation),
    /// It gave the collective another root.
    Root,
}
