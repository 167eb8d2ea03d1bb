//! Whole runs: `instr record`, combining the ranks' journals, several hosts, and failures.

mod annotated;
mod command;
mod failures;
mod flight;
mod hangs;
mod hosts;
mod interruptions;
mod library;
mod many;
mod support;
mod tables;
mod two_hosts;
mod user_files;
