//! What a record says, and how it is stored.

mod framing;
mod head;
mod short;

use std::io;

pub use framing::{Framed, MAX_FRAME, Unframer, append_to, frame};
pub use head::{Flag, Head, Kind, Nesting, Subject};
pub use short::Epoch;
pub use short::ShortHead;

use crate::model::{ContainerId, Edge, Strand, Time};

/// When a record was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stamp {
    Ticks(u64),
    /// A time of the program's, and the record's place among its container's.
    Given(Time, u64),
}

/// Whose a record is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Context {
    pub container: ContainerId,
    pub strand: Strand,
    /// For a task, the task that first polled it.
    pub parent: Strand,
}

/// A record as it is read back.
#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    pub kind: Kind,
    pub head: Head,
    pub time: Time,
    pub context: Context,
    pub payload: &'a [u8],
}

/// Records that follow each other in one context, each a state's entry or exit and nothing more.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub context: Context,
    /// Whether the times are the program's.
    pub is_given: bool,
    /// At least one, in time order.
    pub edges: &'a [Edge],
}

impl Run<'_> {
    pub fn record(&self, edge: &Edge) -> Record<'static> {
        let kind = if edge.is_end { Kind::Exit } else { Kind::Enter };
        let head = Head::new(kind, edge.site, edge.value.0).with(Flag::Given, self.is_given);
        Record { kind, head, time: edge.time, context: self.context, payload: &[] }
    }
}

/// Takes records, singly or in runs.
pub trait Visitor {
    fn record(&mut self, record: &Record<'_>) -> io::Result<()>;
    fn run(&mut self, run: Run<'_>) -> io::Result<()>;
}
