//! What the states of the type `WAIT` say about threads and tasks.
//!
//! They are in no profile. Their time stays self time of the state around them, of which it is the
//! part that didn't run.

mod contention;
mod overlap;
mod usage;

pub use contention::{ContentionFinder, EndedWait, Group, GroupKey};
pub use usage::{Paused, Usage, UsageFollower};
