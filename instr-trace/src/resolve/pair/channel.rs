//! The channel that a message's end belongs to.

use crate::model::{CommunicatorId, WorldRank};
use crate::resolve::step::{Mark, Step, StepKind};

/// Messages that can't overtake each other.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Channel {
    pub communicator: CommunicatorId,
    pub from: WorldRank,
    pub to: WorldRank,
    pub tag: i64,
    /// Messages inside other operations pair only with each other.
    pub inner: bool,
}

impl Channel {
    #[inline]
    pub fn of(step: &Step) -> Self {
        let (from, to) = if step.kind == StepKind::Send {
            (step.rank, step.peer)
        } else {
            (step.peer, step.rank)
        };
        Self {
            communicator: step.communicator,
            from,
            to,
            tag: step.tag,
            inner: step.is(Mark::Inner),
        }
    }
}
