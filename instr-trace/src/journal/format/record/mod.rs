//! What a record says, and how it is stored.

mod framing;
mod head;
mod short;

pub(crate) use framing::{MAX_FRAME, RawRecord, RecordCursor, append_to, frame, without_context};
pub(crate) use head::Subject;
pub use head::{Flag, Head, Kind, Nesting};
pub(crate) use short::Epoch;
pub use short::ShortHead;

use super::fields::unpadded;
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

/// A record whose time is still as it was stored.
#[derive(Clone, Copy)]
pub(crate) struct StampedRecord<'a> {
    pub kind: Kind,
    pub head: Head,
    pub stamp: Stamp,
    pub context: Context,
    pub payload: &'a [u8],
}

impl<'a> StampedRecord<'a> {
    /// `bytes` are those that `raw` was read from.
    #[inline(always)]
    pub fn new(raw: &RawRecord, bytes: &'a [u8]) -> Self {
        let RawRecord { kind, head, stamp, context, .. } = *raw;
        Self { kind, head, stamp, context, payload: &bytes[raw.payload.clone()] }
    }

    /// The records in `bytes`, which start with a context.
    pub fn all_in(bytes: &'a [u8]) -> impl Iterator<Item = Self> {
        let mut cursor = RecordCursor::default();
        std::iter::from_fn(move || Some(Self::new(&cursor.next(bytes)?, bytes)))
    }

    /// The most bytes that [`append_to`](Self::append_to) takes with `more` bytes of fields.
    pub fn max_bytes(&self, more: usize) -> usize {
        (2 + MAX_FRAME + 1) * 8 + self.payload.len() + more
    }

    /// Appends its context, and then itself with `more` fields. It may be older than the records
    /// that are before it.
    #[inline]
    pub fn append_to(&self, bytes: &mut Vec<u8>, more: &[u8]) {
        let own = if more.is_empty() { self.payload } else { unpadded(self.payload) };
        let head = match self.stamp {
            Stamp::Ticks(_) => self.head.backdated(),
            Stamp::Given(..) => self.head,
        };
        bytes.extend_from_slice(self.context.words().map(u64::to_le_bytes).as_flattened());
        frame(head, self.stamp, own.len() + more.len(), |words| {
            words.iter().for_each(|word| bytes.extend_from_slice(&word.to_le_bytes()));
        });
        bytes.extend_from_slice(own);
        append_to(bytes, &[], more);
    }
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
