//! The tracer of a whole process: that of `#[instr_core::main]` or of a rank, and what `instr record`
//! asks of either.

mod main_guard;
mod rank;
mod recording;

pub use main_guard::MainGuard;
pub use rank::{RankPlan, RankTracer, Reach, journal_name, with_infix};
pub use recording::Recording;
