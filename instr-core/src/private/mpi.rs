//! What `instr-mpi` records with. It is tied to this crate's exact version.

pub use crate::process::{RankPlan, RankTracer, Reach};
pub use crate::record::{OverheadSample, PartSpan, Pause, RealCall, RealThread};
