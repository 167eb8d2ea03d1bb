//! Finds the blocks, whatever the damage, and gives their records back in time order.

mod decode;
mod manifest;
mod merge;
mod reader;
mod scan;
mod stand_ins;

pub(crate) use manifest::Manifest;
pub(crate) use merge::Timeline;
pub(crate) use reader::{Reader, Snapshot};
