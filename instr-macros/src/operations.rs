//! The operations. Each row is the one declaration of an operation: `#[mpi_call]` checks keys
//! against it, and `instr-core` registers its behaviour from it.

use proc_macro2::TokenStream;
use quote::quote;

use crate::errors::one_of;

macro_rules! fields {
    ($($field:ident: $keys:expr;)*) => {
        /// What an operation can be told.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Field {
            $($field,)*
        }

        impl Field {
            /// The keys that give it. Parameters of these names give it too.
            pub fn keys(self) -> &'static [&'static str] {
                match self {
                    $(Self::$field => &$keys,)*
                }
            }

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
    Action, BytesTo, Dst, Flops, NewComm, RecvTag, Request, Requests, Root, Seconds, Size, Src, Tag,
};

pub struct Operation {
    pub name: &'static str,
    pub needs: &'static [Field],
    /// Besides `comm`, and `request` for a non-blocking form.
    takes: &'static [Field],
    nonblocking: bool,
    /// An expression of `instr-core`'s `Behavior`.
    behavior: &'static str,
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
        Operation { name: $name, needs: &$needs, takes: &$takes, nonblocking: $nonblocking, behavior: stringify!($behavior) }
    };
}

operations! {
    "MPI_Init": [] [] => Init;
    "MPI_Init_thread": [] [] => Init;
    "MPI_Finalize": [] [] => Finalize;
    "MPI_Send" / "MPI_Isend": [Dst, Size] [Tag] => Send(SendMode::Standard);
    "MPI_Ssend" / "MPI_Issend": [Dst, Size] [Tag] => Send(SendMode::Standard);
    "MPI_Rsend" / "MPI_Irsend": [Dst, Size] [Tag] => Send(SendMode::Standard);
    "MPI_Bsend" / "MPI_Ibsend": [Dst, Size] [Tag] => Send(SendMode::Buffered);
    "MPI_Recv" / "MPI_Irecv": [Src] [Tag] => Recv;
    "MPI_Mrecv" / "MPI_Imrecv": [Src] [Tag] => Recv;
    "MPI_Sendrecv": [Dst, Src, Size] [Tag, RecvTag] => Sendrecv;
    "MPI_Sendrecv_replace": [Dst, Src, Size] [Tag, RecvTag] => Sendrecv;
    "MPI_Probe": [] [] => Probe;
    "MPI_Iprobe": [] [] => Probe;
    "MPI_Mprobe": [] [] => Probe;
    "MPI_Improbe": [] [] => Probe;
    "MPI_Wait": [] [Request, Src, Tag] => Wait(Completes::Oldest);
    "MPI_Waitany": [] [Request, Src, Tag] => Wait(Completes::Oldest);
    "MPI_Waitall": [] [Requests] => Wait(Completes::All);
    "MPI_Waitsome": [] [Requests] => Wait(Completes::All);
    "MPI_Test": [] [Request, Src, Tag] => Test(Completes::Oldest);
    "MPI_Testany": [] [Request, Src, Tag] => Test(Completes::Oldest);
    "MPI_Testall": [] [Requests] => Test(Completes::All);
    "MPI_Testsome": [] [Requests] => Test(Completes::All);
    "MPI_Cancel": [] [Request] => Cancel;
    "MPI_Request_free": [] [Request] => FreeRequest;
    "MPI_Barrier" / "MPI_Ibarrier": [] [] => Collective(Collective::Barrier);
    "MPI_Bcast" / "MPI_Ibcast": [Size] [Root] => Collective(Collective::Bcast);
    "MPI_Scatter" / "MPI_Iscatter": [Size] [Root] => Collective(Collective::Scatter);
    "MPI_Scatterv" / "MPI_Iscatterv": [BytesTo] [Root] => Collective(Collective::Scatterv);
    "MPI_Gather" / "MPI_Igather": [Size] [Root] => Collective(Collective::Gather);
    "MPI_Gatherv" / "MPI_Igatherv": [Size] [Root] => Collective(Collective::Gatherv);
    "MPI_Reduce" / "MPI_Ireduce": [Size] [Root, Flops] => Collective(Collective::Reduce);
    "MPI_Allreduce" / "MPI_Iallreduce": [Size] [Flops] => Collective(Collective::Allreduce);
    "MPI_Allgather" / "MPI_Iallgather": [Size] [] => Collective(Collective::Allgather);
    "MPI_Allgatherv" / "MPI_Iallgatherv": [Size] [] => Collective(Collective::Allgatherv);
    "MPI_Alltoall" / "MPI_Ialltoall": [Size] [] => Collective(Collective::Alltoall);
    "MPI_Alltoallv" / "MPI_Ialltoallv": [BytesTo] [] => Collective(Collective::Alltoallv);
    "MPI_Alltoallw" / "MPI_Ialltoallw": [BytesTo] [] => Collective(Collective::Alltoallv);
    "MPI_Reduce_scatter" / "MPI_Ireduce_scatter": [BytesTo] [Flops] => Collective(Collective::ReduceScatter);
    "MPI_Reduce_scatter_block" / "MPI_Ireduce_scatter_block": [BytesTo] [Flops] => Collective(Collective::ReduceScatter);
    "MPI_Scan" / "MPI_Iscan": [Size] [Flops] => Collective(Collective::Scan);
    "MPI_Exscan" / "MPI_Iexscan": [Size] [Flops] => Collective(Collective::Exscan);
    "MPI_Comm_dup": [NewComm] [] => NewCommunicator;
    "MPI_Comm_create": [NewComm] [] => NewCommunicator;
    "MPI_Cart_create": [NewComm] [] => NewCommunicator;
    "MPI_Comm_split": [NewComm] [] => SplitCommunicator;
    "MPI_Comm_split_type": [NewComm] [] => SplitCommunicator;
    "MPI_Cart_sub": [NewComm] [] => SplitCommunicator;
    "compute": [] [Flops] => Compute;
    "sleep": [] [Seconds] => Sleep;
    "action": [Action] [] => Action;
}

impl Field {
    /// The names of the parameters that give it, the most telling first.
    pub fn parameters(self) -> &'static [&'static str] {
        match self {
            Dst => &["dst", "dest"],
            Src => &["src", "source"],
            Size => &["bytes", "buf", "data"],
            Self::Comm => &["comm", "self"],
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
        OPERATIONS.iter().find(|operation| operation.name.eq_ignore_ascii_case(&name))
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        OPERATIONS.iter().map(|operation| operation.name)
    }

    pub fn is_mpi(&self) -> bool {
        self.name.starts_with("MPI_")
    }

    pub fn is_test(&self) -> bool {
        self.behavior.starts_with("Test")
    }

    /// Whether all members of a communicator take part.
    pub fn is_collective(&self) -> bool {
        self.behavior.starts_with("Collective") || self.needs.contains(&NewComm)
    }

    /// Whether it matters which communicator it is on. The others take `comm` and ignore it.
    pub fn uses_communicator(&self) -> bool {
        self.is_collective() || self.needs.contains(&Dst) || self.needs.contains(&Src)
    }

    /// How many fields it adds to its state's Paje line: `Size`, then `Comm`, then `Root`.
    pub fn paje_fields(&self) -> usize {
        match self.behavior.starts_with("Collective") {
            true => 2 + usize::from(self.takes.contains(&Root)),
            false => usize::from(self.needs.contains(&Dst) || self.needs.contains(&Src)),
        }
    }

    pub fn fields(&self) -> impl Iterator<Item = Field> {
        let request = self.nonblocking.then_some(Request);
        self.needs.iter().chain(self.takes).copied().chain(request).chain([Field::Comm])
    }
}

/// The entries of `instr-core`'s registry.
pub fn register() -> syn::Result<TokenStream> {
    let entry = |operation: &Operation| {
        let Operation { name, nonblocking, .. } = operation;
        let behavior: syn::Expr = syn::parse_str(operation.behavior)?;
        let keys = operation.fields().flat_map(Field::keys);
        Ok(quote! {
            const _: () = {
                #[distributed_slice(INSTR_OPERATIONS)]
                static OPERATION: Operation = Operation {
                    name: #name,
                    behavior: Behavior::#behavior,
                    nonblocking: #nonblocking,
                    keys: &[#(#keys),*],
                };
            };
        })
    };
    OPERATIONS.iter().map(entry).collect()
}

/// The operations as a table in Markdown.
pub fn table() -> String {
    let listed = |fields: &mut dyn Iterator<Item = Field>| {
        fields.map(|field| one_of(field.keys().iter().copied())).collect::<Vec<_>>().join(", ")
    };
    let row = |operation: &Operation| {
        let needs = listed(&mut operation.needs.iter().copied());
        let takes = listed(&mut operation.fields().skip(operation.needs.len()));
        format!("| `{}` | {needs} | {takes} |\n", operation.name)
    };
    let rows: String = OPERATIONS.iter().map(row).collect();
    format!("| Operation | Needs | Also takes |\n|---|---|---|\n{rows}")
}
