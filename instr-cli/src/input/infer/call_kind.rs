//! The part that a state of another writer plays in communication.

use instr_trace::model::{
    Behavior, Catalog, Completes, Operation, Role, SendMode, ValueId, WaitKind,
};

use crate::input::dialect::{may_be_renamed, mpi_function};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallKind {
    Send,
    /// `matched` if a probe has already claimed its message.
    Receive {
        matched: bool,
    },
    Sendrecv,
    /// Blocks until a message is there.
    Probe {
        matched: bool,
    },
    StartSend,
    StartReceive,
    StartCollective(Pattern),
    Wait(Completes),
    Test,
    Collective(Pattern),
    /// Any other call of MPI. It has no wait state.
    Local,
    /// An operation under a name of the user's own, which only its arrows and fields give away.
    Renamed,
}

/// Who waits for whom in a collective.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    Known(WaitKind),
    /// Data goes from the root or to it.
    Rooted,
}

impl CallKind {
    /// `None` for a state that has no waits, or whose waits the file states.
    pub fn of(role: Role, value: ValueId, catalog: &Catalog) -> Option<Self> {
        let name = &catalog.values[value].name;
        Some(match role {
            Role::InferredOperation(operation) => Self::of_operation(operation),
            Role::Communication => match mpi_function(name).as_deref() {
                Some("start" | "startall") => Self::StartSend,
                _ => Self::Local,
            },
            Role::Ordinary if may_be_renamed(value, catalog) => {
                let words = name.to_ascii_lowercase();
                let mut words = words.split(|letter: char| !letter.is_alphabetic());
                if words.any(|word| word.starts_with("wait")) {
                    Self::Wait(Completes::All)
                } else {
                    Self::Renamed
                }
            }
            _ => return None,
        })
    }

    pub fn may_be_collective(self) -> bool {
        matches!(self, Self::Collective(_) | Self::StartCollective(_) | Self::Renamed)
    }

    fn of_operation(operation: &Operation) -> Self {
        match (operation.behavior, operation.nonblocking) {
            (Behavior::Send(_), true) => Self::StartSend,
            (Behavior::Send(SendMode::Standard | SendMode::Synchronous), false) => Self::Send,
            (Behavior::Recv, true) => Self::StartReceive,
            (Behavior::Recv, false) => Self::Receive { matched: operation.is_matched_receive() },
            (Behavior::Sendrecv, _) => Self::Sendrecv,
            (Behavior::Probe { blocks: true, claims }, _) => Self::Probe { matched: claims },
            (Behavior::Wait(completes), _) => Self::Wait(completes),
            (Behavior::Test(_), _) => Self::Test,
            (Behavior::Collective(kind), true) => {
                Self::StartCollective(Pattern::Known(WaitKind::in_collective(kind)))
            }
            (Behavior::Collective(kind), false) => {
                Self::Collective(Pattern::Known(WaitKind::in_collective(kind)))
            }
            _ => Self::Local,
        }
    }
}
