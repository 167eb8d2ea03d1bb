//! The list of operations.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use instr_trace::model::{self, Field};

/// An operation that [`#[mpi_call]`](macro@crate::mpi_call) knows.
#[derive(Clone, Copy, Debug)]
pub struct Operation {
    name: &'static str,
    keys: &'static [&'static str],
}

impl Operation {
    /// What `state` or `op` selects it by, in any letter case.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// The keys that give its fields.
    pub fn keys(self) -> &'static [&'static str] {
        self.keys
    }
}

/// All operations, by name.
///
/// ```
/// let send = instr_core::mpi::operations().find(|operation| operation.name() == "MPI_Send");
/// assert_eq!(send.unwrap().keys(), ["dst", "buf", "bytes", "tag", "message", "comm"]);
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
    static TABLE: LazyLock<BTreeMap<&str, Vec<&str>>> = LazyLock::new(|| {
        let keys = |it: &model::Operation| it.fields().flat_map(Field::keys).copied().collect();
        model::Operation::all().iter().map(|it| (it.name, keys(it))).collect()
    });
    TABLE.iter().map(|(name, keys)| Operation { name, keys })
}
