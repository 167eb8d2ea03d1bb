//! Starts the command of `instr record`, so that its processes record.

pub mod child;
mod forward;
mod preload;

pub use forward::command_with;
pub use preload::Preload;
