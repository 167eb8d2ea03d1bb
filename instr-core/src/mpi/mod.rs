//! What [`#[mpi_call]`](macro@crate::mpi_call) needs to know about your types.
//!
//! A parameter gives a field of an operation only if its type implements that field's trait. The
//! traits are implemented for the standard types and for references to them. Implement them for
//! your own:
//!
//! ```
//! use instr_core::mpi::{Peer, ToPeer};
//!
//! struct NodeId(u16);
//!
//! impl ToPeer for NodeId {
//!     fn to_peer(&self) -> Peer {
//!         Peer::Rank(self.0.into())
//!     }
//! }
//!
//! #[instr_core::mpi_call(state = "MPI_SEND")]
//! fn send(dst: NodeId, buf: &[f64]) {}
//! ```

mod buffer;
pub(crate) mod communicator;
mod numbers;
mod operations;

pub use buffer::{Buffer, Plain};
pub use communicator::Communicator;
pub use instr_macros::Plain;
pub use numbers::{Peer, ToFlops, ToMessage, ToPeer, ToRequest, ToSeconds, ToSize, ToTag};
pub use operations::{Operation, operations};

pub use crate::built_in::Rank;
