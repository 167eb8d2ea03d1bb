//! All code that depends on the operating system or the CPU, behind safe functions.

pub mod access;
pub mod copies;
pub mod counter;
#[cfg_attr(not(unix), path = "plain_descriptor.rs")]
mod descriptor;
pub(crate) mod files;
mod mapping;
pub mod process;
pub mod scheduler;
pub(crate) mod shared_buffer;
#[cfg_attr(not(target_os = "linux"), path = "no_signals.rs")]
pub mod signals;
mod stderr;
#[cfg(target_arch = "x86_64")]
mod steady;
#[cfg(target_os = "linux")]
mod termination;
pub mod waker;

// This crate's unit tests run on the fallback, and all other tests on the real thing.
#[cfg_attr(all(target_os = "linux", not(test)), path = "linux.rs")]
#[cfg_attr(any(not(target_os = "linux"), test), path = "portable.rs")]
mod system;

pub(crate) use descriptor::Descriptor;
pub use process::at_exit;
#[cfg(target_os = "linux")]
pub use process::perf_event_id;
#[cfg(unix)]
pub use process::process_cpu_time;
pub use process::thread_cpu_time;
pub use stderr::print_line;
pub(crate) use system::{
    MAPS_FILES, allocate, boot_id, check_size_limit, exchange, free_bytes, identity_if_own,
    is_unshared, monotonic_nanos, release,
};

#[cfg(test)]
mod tests;
