//! The records on disk: their format, the writer that threads append to, and the reader that gives
//! them back in time order. `docs/journal.md` describes the format.

mod birthplace;
mod block;
mod codec;
mod decode;
mod entry;
mod entry_frame;
mod fields;
mod file_header;
mod manifest;
mod member;
mod merge;
mod reader;
mod record;
mod scan;
mod stand_ins;
mod store;
mod window;
mod writer;

pub(crate) use birthplace::Birthplace;
pub(crate) use entry::{Entry, Output};
pub use fields::Key;
pub(crate) use fields::{Field, Payload, Value, extra_in, fields_in};
pub(crate) use file_header::FileHeader;
pub(crate) use manifest::Manifest;
pub use member::{Alignment, ClockId, Member, RunId};
pub(crate) use merge::Timeline;
pub(crate) use reader::{Reader, Snapshot};
pub(crate) use record::{
    Context, Flag, Head, Kind, Nesting, Record, Run, ShortHead, Stamp, Subject, Visitor,
};
pub(crate) use store::Store;
pub(crate) use window::Window;
pub(crate) use writer::Journal;
