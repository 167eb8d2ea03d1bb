//! The harness that instr's tests share. It hands trace files to the real outside readers, and
//! gives back what they understood.
//!
//! | Item | Judge |
//! |---|---|
//! | [`PajeDump`] | `pj_dump`, which checks the meaning of a Paje file |
//! | [`draw_with_vite`] | ViTE, which checks its syntax and draws it |
//! | [`Replay`] | SimGrid, which replays a TI trace |
//! | [`TiTrace`] | A reader of our own, for what SimGrid lets pass in silence |
//!
//! ```
//! use instr_tests::{Replay, Scratch, TiTrace};
//!
//! let scratch = Scratch::new();
//! scratch.write("ranks.txt", "0 init\n0 send 1 7 1000 6\n1 init\n1 recv 0 7 1000 6\n");
//! let index = scratch.write("app.ti", "ranks.txt\n");
//!
//! assert_eq!(TiTrace::read(&index).paired_messages()[0].bytes, 1000);
//! assert!(Replay::of(&index).seconds() > 0.0);
//! ```
//!
//! [`Traced`] records a program for them to judge, and [`calls`] are operations to make one from.
//!
//! Whatever is wrong panics, and so fails the test. That includes a missing tool: no test is
//! ever skipped.

pub mod calls;
#[cfg(test)]
mod faulty_files;
mod own_process;
mod paje_dump;
mod paje_rows;
mod random;
mod replay;
mod scratch;
mod summaries;
mod ti_trace;
mod tool;
mod traced;
mod vite;

pub use own_process::{in_own_process, in_own_process_until_exit};
pub use paje_dump::PajeDump;
pub use paje_rows::{ContainerRow, EventRow, LinkRow, StateRow, VariableRow};
pub use random::for_random;
pub use replay::{Replay, ReplayFailure};
pub use scratch::Scratch;
pub use summaries::assert_same_summary;
pub use ti_trace::{Action, Message, TiTrace};
pub use tool::{Tool, ToolOutput};
pub use traced::Traced;
pub use vite::draw_with_vite;
