//! What the records that begin and end one thing have in common.

use crate::journal::format::entry::Tag;
use crate::journal::format::record::StampedRecord;
use crate::journal::{Key, Kind, Nesting, WaitObject, number_in};
use crate::model::{ContainerId, TaskId, TypeId, ValueId};

/// What an item of the table is about.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::journal) enum Topic {
    /// An entry of the catalog, by its tag and its number.
    Entry(u8, u32),
    Creation(ContainerId),
    Destruction(ContainerId),
    Migration(ContainerId),
    /// The open calls of a task, and the polls in which they began. A guard may have a key.
    Calls(TaskId, Option<u64>),
    /// The open states that handles have begun.
    States(ContainerId, TypeId, Option<u64>),
    Waits(ContainerId, TaskId),
    /// The open waits on an object that no wake-up has reached. The note names the waiter.
    Sleepers(WaitObject),
    /// The wake-ups whose waits are still open. The note names the waiter.
    Wakeups(WaitObject),
    /// The open `run`s of a simulated rank.
    Runs(ContainerId),
    Variable(ContainerId, TypeId),
    /// The starts or the ends of links that lack their other end.
    Link {
        kind: TypeId,
        key: u64,
        is_end: bool,
    },
    /// The pending requests that have this id.
    Requests {
        rank: ContainerId,
        is_inner: bool,
        id: Option<u64>,
    },
    /// A probe that has claimed a message.
    Probe(ContainerId, u64),
    /// The sends or the receives of messages with this id that lack their other end.
    Message {
        communicator: u32,
        id: u64,
        is_send: bool,
    },
    /// The count of a rank's calls on a channel.
    Channel(ContainerId, Channel),
}

/// Calls of one rank that are matched in the order in which they begin.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::journal) struct Channel {
    pub direction: Direction,
    pub is_inner: bool,
    pub communicator: u32,
    /// A local rank. `None` is a wildcard that was never settled.
    pub peer: Option<u32>,
    pub tag: Option<i64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::journal) enum Direction {
    Send,
    Receive,
    Collective,
}

impl Topic {
    pub(super) fn of_entry(tag: Tag, number: u32) -> Self {
        Self::Entry(tag as u8, number)
    }

    /// The definition of a container other than the root.
    pub(super) fn of_container(container: ContainerId) -> Self {
        Self::of_entry(Tag::Container, container.0.wrapping_sub(1))
    }

    /// The definition of a communicator other than the world, by its number in records.
    pub(super) fn of_communicator(communicator: u32) -> Self {
        Self::of_entry(Tag::Communicator, communicator.wrapping_sub(1))
    }

    /// The topic of a record that begins or ends a state. `owner` gives the type of a value.
    #[inline(always)]
    pub fn of_state(
        record: &StampedRecord<'_>,
        owner: impl FnOnce(ValueId) -> Option<TypeId>,
    ) -> Option<Self> {
        let (context, head) = (record.context, record.head);
        let key = || match record.payload {
            _ if head.nesting() != Nesting::NoOperation => None,
            [] => None,
            fields => number_in(fields, Key::StateKey),
        };
        Some(match record.kind {
            Kind::Enter | Kind::Exit | Kind::ExitEmpty | Kind::ExitFailed => {
                Self::Calls(context.task_id, key())
            }
            Kind::PushState | Kind::SetState => {
                Self::States(context.container, owner(head.value())?, key())
            }
            Kind::PopState | Kind::ResetState => {
                Self::States(context.container, head.type_id(), key())
            }
            Kind::BeginWait | Kind::EndWait => Self::Waits(context.container, context.task_id),
            _ => return None,
        })
    }
}
