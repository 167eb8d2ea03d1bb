//! What is left of a trace when its process dies, its disk fails it, or its journal is damaged.
//!
//! The processes are those of `tests/doomed`.
#![cfg(target_os = "linux")]

mod damage;
mod deaths;
mod disks;
mod doomed;
mod extremes;
mod foreign;
mod memory;
mod neighbours;
mod places;
mod user_files;
mod version_1;
