//! The parts of the `instr` command. This library serves its tests and fuzzing, and is not stable.
#![doc(hidden)]

pub mod analysis;
pub mod convert;
pub mod input;
pub mod page;
pub mod terminal;

mod commands;

mod predict;
mod record;

pub use commands::{command_line, run};
