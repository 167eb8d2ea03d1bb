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
pub(crate) use manifest::Manifest;
pub(crate) use merge::Timeline;
pub(crate) use reader::Reader;
pub use reader::Snapshot;
