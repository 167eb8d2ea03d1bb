//! What is left of a trace when its process dies, its disk fails it, or its journal is damaged.
//!
//! The processes are those of `tests/doomed`.
#![cfg(target_os = "linux")]

mod clocks;
mod damage;
mod deaths;
mod descriptors;
mod disks;
mod doomed;
mod extremes;
mod foreign;
mod handlers;
mod memory;
mod neighbours;
mod places;
mod user_files;
mod version_1;
mod version_2;
mod waits;
