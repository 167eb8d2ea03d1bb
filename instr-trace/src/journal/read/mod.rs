//! Finds the blocks, whatever the damage, and gives their records back in time order.

mod batch;
mod bookmark;
mod decode;
mod live;
mod manifest;
mod merge;
mod quiet;
mod reader;
mod renumber;
mod scan;
mod source;
mod splice;
mod stand_ins;
mod stretch;

pub use batch::Transition;
pub(crate) use batch::{Batch, MAX_RUNS, Visitor};
pub(crate) use bookmark::Bookmark;
pub(crate) use live::{Capture, WindowMarks};
pub(crate) use manifest::Manifest;
pub(crate) use merge::Timeline;
pub(crate) use reader::Reader;
pub use reader::Snapshot;
pub(crate) use source::Copies;
pub use stretch::History;
