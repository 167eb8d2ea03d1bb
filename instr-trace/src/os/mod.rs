//! All code that depends on the operating system or the CPU, behind safe functions.

pub mod counter;
pub(crate) mod files;
mod mapping;
pub mod process;
pub(crate) mod shared_buffer;

// This crate's unit tests run on the fallback, and all other tests on the real thing.
#[cfg_attr(all(target_os = "linux", not(test)), path = "linux.rs")]
#[cfg_attr(any(not(target_os = "linux"), test), path = "portable.rs")]
mod system;

pub use process::at_exit;
pub use process::thread_cpu_time;
pub(crate) use system::{allocate, exchange, identity_if_own, release};

#[cfg(test)]
mod tests;
