//! The tracer of a whole process: that of `#[instr_core::main]`, or of a rank.

mod main_guard;
#[cfg(feature = "__mpi")]
mod rank;
mod request;

pub use main_guard::MainGuard;
#[cfg(feature = "__mpi")]
pub use rank::{RankPlan, RankTracer, Reach};
