//! The options: what each does, where they come from, how they mix, and what is said of them.

mod comments;
mod effects;
mod help;
mod mistakes;
#[allow(dead_code, reason = "the tests of recording use the rest")]
#[path = "../recording/own_process.rs"]
mod own_process;
mod pairwise;
mod run;
mod selection;
mod sources;
