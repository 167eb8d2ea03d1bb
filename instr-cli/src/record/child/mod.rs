//! Stands in for the command: passes signals on to it, and ends as it did.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(not(unix), path = "portable.rs")]
mod system;

pub use system::{Signals, end_like};
