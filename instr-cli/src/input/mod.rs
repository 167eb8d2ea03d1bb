//! Reads a trace in one pass, repairs it, and hands its items to a [`Consumer`].

mod item;

pub use item::{Consumer, Item, LinkEnd, LinkId};
