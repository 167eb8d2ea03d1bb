//! The tracer of a whole process: that of `#[instr_core::main]` or of a rank, and what `instr record`
//! asks of either.

mod folder;
mod main_guard;
mod rank;
mod recording;
pub(crate) mod watch;

pub(crate) use folder::journals_in;
pub use folder::{journal_name, with_infix};
pub use main_guard::MainGuard;
pub use rank::{RankPlan, RankTracer, Reach};
pub use recording::Recording;
pub use watch::Watch;
