//! Starts the command of `instr record`, so that its processes record.

pub mod child;
mod launcher;
mod preload;

pub use launcher::{command_with, is_one_of_many_ranks};
pub use preload::Preload;
