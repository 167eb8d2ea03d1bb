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
pub fn operations() -> impl Iterator<Item = Operation> {
    let mut operations: Vec<_> = INSTR_OPERATIONS.iter().map(Operation).collect();
    operations.sort_by_key(|operation| operation.name());
    operations.into_iter()
}
