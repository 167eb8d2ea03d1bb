//! What instr's macros and its run time both need: the table of operations, and colours.
//!
//! Depend on `instr-core`. This crate's API may change in any release.

mod behavior;
mod color;
mod mpi_colors;
mod operations;
mod resemblance;

pub use behavior::{Behavior, Collective, Completes, SendMode, TransferKind};
pub use color::Color;
pub use operations::{Field, Operation, is_mpi_name};
