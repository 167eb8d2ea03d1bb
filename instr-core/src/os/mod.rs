//! All code that depends on the operating system or the CPU, behind safe functions.

pub(crate) mod counter;
pub(crate) mod files;
pub(crate) mod perf;
pub(crate) mod shared_buffer;

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "portable.rs")]
mod system;

pub(crate) use system::{allocate, at_exit, on_fork_in_child, release, thread_cpu_time};
