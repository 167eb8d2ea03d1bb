//! The records on disk: their format, the writer that threads append to, and the reader.

mod follow;
mod format;
mod read;
mod store;
mod write;

pub use follow::SlowState;
pub use format::entry::{Entry, Output};
pub(crate) use format::fields::{Field, extra_in, fields_in, number_in};
pub use format::fields::{Key, Payload, Value};
pub(crate) use format::file_header::FileHeader;
pub use format::file_identity::FileIdentity;
pub use format::member::{Alignment, ClockId, Member, RunId};
pub use format::moment::Moment;
pub use format::record::{Context, Flag, Head, Kind, Nesting, ShortHead, Stamp};
pub(crate) use format::record::{Record, Subject};
pub use format::wait::{WaitObject, WaitOutcome, WaitRecord};
pub(crate) use read::{
    Batch, Bookmark, Capture, Copies, MAX_RUNS, Manifest, Reader, Timeline, Visitor, WindowMarks,
};
pub use read::{History, Snapshot, Transition};
pub use store::Store;
pub use write::{Journal, Window};
