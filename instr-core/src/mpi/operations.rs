//! The list of operations.

use crate::model;
use crate::registry::INSTR_OPERATIONS;

/// An operation that [`#[mpi_call]`](macro@crate::mpi_call) knows.
#[derive(Clone, Copy, Debug)]
pub struct Operation(&'static model::Operation);

impl Operation {
    /// What `state` or `op` selects it by, in any letter case.
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// The keys that give its fields.
    pub fn keys(self) -> &'static [&'static str] {
        self.0.keys
    }
}

/// All operations, by name.
///
/// ```
/// let send = instr_core::mpi::operations().find(|operation| operation.name() == "MPI_Send");
/// assert_eq!(send.unwrap().keys(), ["dst", "buf", "bytes", "tag", "comm"]);
/// ```
///
/// | Key | Gives | Its type has |
/// |---|---|---|
/// | `dst`, `src`, `root` | A rank of the communicator | [`ToPeer`](super::ToPeer) |
/// | `tag`, `recv_tag` | The tag, and that of a Sendrecv's receive where it differs | [`ToTag`](super::ToTag) |
/// | `buf`, `bytes` | What this rank sends. For Scatter and Alltoall, the whole buffer | [`Buffer`](super::Buffer), [`ToSize`](super::ToSize) |
/// | `bytes_to` | A size for each member, from anything iterable | [`ToSize`](super::ToSize) |
/// | `request`, `requests` | The request that starts, or those that complete | [`ToRequest`](super::ToRequest) |
/// | `comm`, `new_comm` | The communicator, and the one that is made, which may be `None` | [`Communicator`](super::Communicator) |
/// | `flops`, `seconds` | Declared work, and a declared sleep | [`ToFlops`](super::ToFlops), [`ToSeconds`](super::ToSeconds) |
/// | `action` | A TI line of your own | [`Action`](trait@crate::Action) |
///
#[doc = instr_macros::__operations_table!()]
pub fn operations() -> impl Iterator<Item = Operation> {
    let mut operations: Vec<_> = INSTR_OPERATIONS.iter().map(Operation).collect();
    operations.sort_by_key(|operation| operation.name());
    operations.into_iter()
}
