//! Finds the blocks, whatever the damage, and gives their records back in time order.

mod decode;
mod manifest;
mod merge;
mod reader;
mod scan;
mod stand_ins;

pub use manifest::Manifest;
pub use merge::Timeline;
pub use reader::{Reader, Snapshot};
