//! The operations. Each row is the one declaration of an operation: `#[mpi_call]` checks keys
//! against it, and a trace is resolved by its behaviour.

use crate::behavior::{Behavior, Collective, Completes, SendMode, TransferKind};

macro_rules! fields {
    ($($field:ident: $keys:expr;)*) => {
        /// What an operation can be told.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Field {
            $(#[doc = concat!("Given by the keys `", stringify!($keys), "`.")] $field,)*
        }

        impl Field {
            /// The keys that give it. Most are also the names of parameters that give it.
            pub fn keys(self) -> &'static [&'static str] {
                match self {
                    $(Self::$field => &$keys,)*
                }
            }

            /// The keys of all fields.
            pub fn all_keys() -> impl Iterator<Item = &'static str> {
                [$(Self::$field),*].into_iter().flat_map(Self::keys).copied()
            }
        }
    };
}

fields! {
    Dst: ["dst"];
    Src: ["src"];
    Tag: ["tag"];
    RecvTag: ["recv_tag"];
    Message: ["message"];
    Root: ["root"];
    Size: ["buf", "bytes"];
    BytesTo: ["bytes_to"];
    Comm: ["comm"];
    NewComm: ["new_comm"];
    Request: ["request"];
    Requests: ["requests"];
    Flops: ["flops"];
    Seconds: ["seconds"];
    Action: ["action"];
}

use Field::{
    Action, BytesTo, Dst, Flops, Message, NewComm, RecvTag, Request, Requests, Root, Seconds, Size,
    Src, Tag,
};

/// An operation that `#[mpi_call]` knows.
#[derive(Debug)]
pub struct Operation {
    /// The standard spelling, such as `MPI_Send`.
    pub name: &'static str,
    /// The fields that it must be given.
    pub needs: &'static [Field],
    /// The optional fields, besides `comm`, and `request` for a non-blocking form.
    takes: &'static [Field],
    /// Whether it starts a request, which a later call completes.
    pub nonblocking: bool,
    /// What it does.
    pub behavior: Behavior,
}

/// Each row is `blocking name / non-blocking name: [needed fields] [optional fields] => behaviour`.
macro_rules! operations {
    ($($name:literal $(/ $started:literal)?: $needs:tt $takes:tt => $behavior:expr;)*) => {
        static OPERATIONS: &[Operation] = &[$(
            operations!(@row $name, false, $needs, $takes, $behavior),
            $(operations!(@row $started, true, $needs, $takes, $behavior),)?
        )*];
    };
    (@row $name:literal, $nonblocking:literal, $needs:tt, $takes:tt, $behavior:expr) => {
        Operation { name: $name, needs: &$needs, takes: &$takes, nonblocking: $nonblocking, behavior: $behavior }
    };
}

operations! {
    "MPI_Init": [] [] => Behavior::Init;
    "MPI_Init_thread": [] [] => Behavior::Init;
    "MPI_Finalize": [] [] => Behavior::Finalize;
    "MPI_Send" / "MPI_Isend": [Dst, Size] [Tag, Message] => Behavior::Send(SendMode::Standard);
    "MPI_Ssend" / "MPI_Issend": [Dst, Size] [Tag, Message] => Behavior::Send(SendMode::Synchronous);
    "MPI_Rsend" / "MPI_Irsend": [Dst, Size] [Tag, Message] => Behavior::Send(SendMode::Standard);
    "MPI_Bsend" / "MPI_Ibsend": [Dst, Size] [Tag, Message] => Behavior::Send(SendMode::Buffered);
    "MPI_Recv" / "MPI_Irecv": [Src] [Tag, Message] => Behavior::Recv;
    "MPI_Mrecv" / "MPI_Imrecv": [Src] [Tag, Message] => Behavior::Recv;
    "MPI_Sendrecv": [Dst, Src, Size] [Tag, RecvTag] => Behavior::Sendrecv;
    "MPI_Sendrecv_replace": [Dst, Src, Size] [Tag, RecvTag] => Behavior::Sendrecv;
    "MPI_Probe": [] [] => Behavior::Probe { blocks: true, claims: false };
    "MPI_Iprobe": [] [] => Behavior::Probe { blocks: false, claims: false };
    "MPI_Mprobe": [] [] => Behavior::Probe { blocks: true, claims: true };
    "MPI_Improbe": [] [] => Behavior::Probe { blocks: false, claims: true };
    "MPI_Wait": [] [Request, Src, Tag, Message] => Behavior::Wait(Completes::Oldest);
    "MPI_Waitany": [] [Request, Src, Tag, Message] => Behavior::Wait(Completes::Oldest);
    "MPI_Waitall": [] [Requests] => Behavior::Wait(Completes::All);
    "MPI_Waitsome": [] [Requests] => Behavior::Wait(Completes::All);
    "MPI_Test": [] [Request, Src, Tag, Message] => Behavior::Test(Completes::Oldest);
    "MPI_Testany": [] [Request, Src, Tag, Message] => Behavior::Test(Completes::Oldest);
    "MPI_Testall": [] [Requests] => Behavior::Test(Completes::All);
    "MPI_Testsome": [] [Requests] => Behavior::Test(Completes::All);
    "MPI_Cancel": [] [Request] => Behavior::Cancel;
    "MPI_Request_free": [] [Request] => Behavior::FreeRequest;
    "MPI_Barrier" / "MPI_Ibarrier": [] [] => Behavior::Collective(Collective::Barrier);
    "MPI_Bcast" / "MPI_Ibcast": [Size] [Root] => Behavior::Collective(Collective::Bcast);
    "MPI_Scatter" / "MPI_Iscatter": [Size] [Root] => Behavior::Collective(Collective::Scatter);
    "MPI_Scatterv" / "MPI_Iscatterv": [BytesTo] [Root] => Behavior::Collective(Collective::Scatterv);
    "MPI_Gather" / "MPI_Igather": [Size] [Root] => Behavior::Collective(Collective::Gather);
    "MPI_Gatherv" / "MPI_Igatherv": [Size] [Root] => Behavior::Collective(Collective::Gatherv);
    "MPI_Reduce" / "MPI_Ireduce": [Size] [Root, Flops] => Behavior::Collective(Collective::Reduce);
    "MPI_Allreduce" / "MPI_Iallreduce": [Size] [Flops] => Behavior::Collective(Collective::Allreduce);
    "MPI_Allgather" / "MPI_Iallgather": [Size] [] => Behavior::Collective(Collective::Allgather);
    "MPI_Allgatherv" / "MPI_Iallgatherv": [Size] [] => Behavior::Collective(Collective::Allgatherv);
    "MPI_Alltoall" / "MPI_Ialltoall": [Size] [] => Behavior::Collective(Collective::Alltoall);
    "MPI_Alltoallv" / "MPI_Ialltoallv": [BytesTo] [] => Behavior::Collective(Collective::Alltoallv);
    "MPI_Alltoallw" / "MPI_Ialltoallw": [BytesTo] [] => Behavior::Collective(Collective::Alltoallv);
    "MPI_Reduce_scatter" / "MPI_Ireduce_scatter": [BytesTo] [Flops] => Behavior::Collective(Collective::ReduceScatter);
    "MPI_Reduce_scatter_block" / "MPI_Ireduce_scatter_block": [BytesTo] [Flops] => Behavior::Collective(Collective::ReduceScatter);
    "MPI_Scan" / "MPI_Iscan": [Size] [Flops] => Behavior::Collective(Collective::Scan);
    "MPI_Exscan" / "MPI_Iexscan": [Size] [Flops] => Behavior::Collective(Collective::Exscan);
    "MPI_Comm_dup": [NewComm] [] => Behavior::NewCommunicator;
    "MPI_Comm_create": [NewComm] [] => Behavior::NewCommunicator;
    "MPI_Cart_create": [NewComm] [] => Behavior::NewCommunicator;
    "MPI_Comm_split": [NewComm] [] => Behavior::SplitCommunicator;
    "MPI_Comm_split_type": [NewComm] [] => Behavior::SplitCommunicator;
    "MPI_Cart_sub": [NewComm] [] => Behavior::SplitCommunicator;
    "compute": [] [Flops] => Behavior::Compute;
    "sleep": [] [Seconds] => Behavior::Sleep;
    "action": [Action] [] => Behavior::Action;
}

/// The operations that only a real MPI has. No function can have such a name.
static TRANSFERS: &[Operation] = &[
    operations!(@row "one-sided put", false, [], [], Behavior::Transfer(TransferKind::Put)),
    operations!(@row "one-sided get", false, [], [], Behavior::Transfer(TransferKind::Get)),
    operations!(@row "file access", false, [], [], Behavior::Transfer(TransferKind::File)),
    operations!(@row "neighbor exchange", false, [], [], Behavior::Transfer(TransferKind::Neighbors)),
];

impl Field {
    /// The names of the parameters that give it, the most telling first.
    pub fn parameters(self) -> &'static [&'static str] {
        match self {
            Dst => &["dst", "dest"],
            Src => &["src", "source"],
            Size => &["bytes", "buf", "data"],
            Self::Comm => &["comm", "self"],
            // A parameter of that name is mostly the message itself.
            Message => &[],
            _ => self.keys(),
        }
    }
}

/// Whether a name looks like that of a function of MPI, in any letter case.
pub fn is_mpi_name(name: &str) -> bool {
    ["mpi_", "pmpi_"].iter().any(|prefix| name.to_lowercase().starts_with(prefix))
}

impl Operation {
    /// The operation of that name, in any letter case. `PMPI_` counts as `MPI_`.
    pub fn find(name: &str) -> Option<&'static Self> {
        let name = name.to_ascii_lowercase().replacen("pmpi_", "mpi_", 1);
        OPERATIONS
            .iter()
            .chain(TRANSFERS)
            .find(|operation| operation.name.eq_ignore_ascii_case(&name))
    }

    /// All operations.
    pub fn all() -> &'static [Self] {
        OPERATIONS
    }

    /// The names of all operations.
    pub fn names() -> impl Iterator<Item = &'static str> {
        OPERATIONS.iter().map(|operation| operation.name)
    }

    /// Whether it is a function of MPI, rather than declared work, a sleep or a custom action.
    pub fn is_mpi(&self) -> bool {
        !matches!(self.behavior, Behavior::Compute | Behavior::Sleep | Behavior::Action)
    }

    /// Whether it is one of the `MPI_Test` family.
    pub fn is_test(&self) -> bool {
        matches!(self.behavior, Behavior::Test(_))
    }

    /// Whether it returns at once, and may have found nothing.
    #[inline]
    pub fn is_poll(&self) -> bool {
        matches!(self.behavior, Behavior::Test(_) | Behavior::Probe { blocks: false, .. })
    }

    /// Whether it receives a message that a probe has claimed.
    pub fn is_matched_receive(&self) -> bool {
        matches!(self.name, "MPI_Mrecv" | "MPI_Imrecv")
    }

    /// Whether all members of a communicator take part.
    pub fn is_collective(&self) -> bool {
        matches!(self.behavior, Behavior::Collective(_)) || self.needs.contains(&NewComm)
    }

    /// Whether it matters which communicator it is on. The others take `comm` and ignore it.
    pub fn uses_communicator(&self) -> bool {
        self.is_collective() || self.needs.contains(&Dst) || self.needs.contains(&Src)
    }

    /// How many fields it adds to its state's Paje line: `Size`, then `Comm`, then `Root`.
    pub fn paje_fields(&self) -> usize {
        match self.behavior {
            Behavior::Collective(kind) => 2 + usize::from(kind.has_root()),
            _ => usize::from(self.needs.contains(&Dst) || self.needs.contains(&Src)),
        }
    }

    /// The fields that it needs, then the optional ones.
    pub fn fields(&self) -> impl Iterator<Item = Field> {
        let request = self.nonblocking.then_some(Request);
        self.needs.iter().chain(self.takes).copied().chain(request).chain([Field::Comm])
    }
}
