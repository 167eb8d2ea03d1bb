//! The records on disk: their format, the writer that threads append to, and the reader.

mod format;
mod read;
mod store;
mod write;

pub(crate) use format::birthplace::Birthplace;
pub(crate) use format::entry::{Entry, Output};
pub use format::fields::Key;
pub(crate) use format::fields::{Field, Payload, Value, extra_in, fields_in};
pub(crate) use format::file_header::FileHeader;
pub use format::member::{Alignment, ClockId, Member, RunId};
pub(crate) use format::record::{
    Context, Flag, Head, Kind, Nesting, Record, Run, ShortHead, Stamp, Subject, Visitor,
};
pub(crate) use read::{Manifest, Reader, Snapshot, Timeline};
pub(crate) use store::Store;
pub(crate) use write::{Journal, Window};
