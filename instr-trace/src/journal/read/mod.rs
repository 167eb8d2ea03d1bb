//! Finds the blocks, whatever the damage, and gives their records back in time order.

mod batch;
mod decode;
mod manifest;
mod merge;
mod reader;
mod scan;
mod stand_ins;

pub use batch::Transition;
pub(crate) use batch::{Batch, Visitor};
pub use manifest::Manifest;
pub use merge::Timeline;
pub use reader::{Reader, Snapshot};
