//! What a record says, and how it is stored.

mod framing;
mod head;
mod short;

pub(crate) use framing::{MAX_FRAME, RawRecord, RecordCursor, append_to, frame};
pub(crate) use head::Subject;
pub use head::{Flag, Head, Kind, Nesting};
pub(crate) use short::Epoch;
pub use short::ShortHead;

use crate::model::{ContainerId, TaskId, Time};

/// When a record was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stamp {
    /// A reading of the tracer's counter.
    Ticks(u64),
    /// A time that the program gave, and the record's sequence number within its container.
    Given(Time, u64),
}

/// The container and the task that a record belongs to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Context {
    /// The container.
    pub container: ContainerId,
    /// The thread or the asynchronous task.
    pub task_id: TaskId,
    /// For a task, the task that first polled it.
    pub parent: TaskId,
}

/// A record as it is read back.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Record<'a> {
    pub kind: Kind,
    pub head: Head,
    pub time: Time,
    pub context: Context,
    pub payload: &'a [u8],
}
