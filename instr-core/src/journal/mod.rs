//! The records on disk: their format, the writer that threads append to, and the reader that gives
//! them back in time order. `docs/architecture.md` describes the layout of the file.

mod block;
mod codec;
mod decode;
mod entry;
mod fields;
mod merge;
mod reader;
mod record;
mod store;
mod writer;

pub(crate) use entry::{Entry, Output};
pub use fields::Key;
pub(crate) use fields::{Field, Payload, Value, extra_in, fields_in};
pub(crate) use merge::Timeline;
pub(crate) use reader::{Manifest, Reader, Snapshot};
pub(crate) use record::{
    Context, Flag, Head, Kind, Nesting, Record, Run, ShortHead, Stamp, Visitor,
};
pub(crate) use store::Store;
pub(crate) use writer::{Journal, Window};
