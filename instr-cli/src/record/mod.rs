//! Starts the command of `instr record`, so that its processes record.

pub mod child;
mod diagnosis;
mod journals;
mod launcher;
mod preload;
mod standstill;

pub use diagnosis::why_nothing;
pub use journals::{runs_in, watching};
pub use launcher::{command_with, is_one_of_many_ranks};
pub use preload::Preload;
pub use standstill::{Change, StandstillDetector};
