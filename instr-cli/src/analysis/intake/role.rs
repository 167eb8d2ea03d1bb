//! Tells from a state's name what part it plays in communication.

use instr_trace::model::{Behavior, Collective, Completes, Operation, SendMode};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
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
    Finalize,
    /// Any other call of MPI. It has no wait state.
    Local,
    /// An operation under a name of the user's own, which only its arrows and fields give away.
    Renamed,
}

/// Who waits for whom in a collective.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    Barrier,
    AllToAll,
    FromRoot,
    ToRoot,
    /// From the root or to it.
    Rooted,
    Scan,
}

/// What follows `MPI_` in `PMPI_Send`, `mpi_send` or `STV_MPI_SEND`.
fn function(name: &str) -> Option<String> {
    // In small letters, another prefix makes it a function of the user's, such as `setup_mpi_barrier`.
    let lower = name.rfind("MPI_").map_or(name, |start| &name[start..]).to_ascii_lowercase();
    Some(lower.strip_prefix('p').unwrap_or(&lower).strip_prefix("mpi_")?.to_owned())
}

/// The standard operation that a state is named after.
pub fn operation_named(name: &str) -> Option<&'static Operation> {
    let name = format!("mpi_{}", function(name)?);
    Operation::all().iter().find(|operation| operation.name.eq_ignore_ascii_case(&name))
}

impl Role {
    pub fn of(name: &str, state_type: &str) -> Option<Self> {
        if let Some(operation) = operation_named(name) {
            return Some(Self::of_operation(operation));
        }
        let lower = name.to_ascii_lowercase();
        match (lower.strip_prefix('p').unwrap_or(&lower).strip_prefix("mpi_"), state_type) {
            (Some("start" | "startall"), _) => Some(Self::StartSend),
            (Some(_), _) => Some(Self::Local),
            (None, "MPI_STATE") if matches!(name, "computing" | "sleeping") => None,
            (None, "MPI_STATE") if lower.contains("wait") => Some(Self::Wait(Completes::All)),
            (None, "MPI_STATE") => Some(Self::Renamed),
            (None, "ACTOR_STATE") if name == "send" => Some(Self::Send),
            (None, "ACTOR_STATE") if name == "receive" => Some(Self::Receive { matched: false }),
            _ => None,
        }
    }

    pub fn may_be_collective(self) -> bool {
        matches!(self, Self::Collective(_) | Self::StartCollective(_) | Self::Renamed)
    }

    fn of_operation(operation: &Operation) -> Self {
        match (operation.behavior, operation.nonblocking) {
            (Behavior::Send(_), true) => Self::StartSend,
            (Behavior::Send(SendMode::Standard), false) => Self::Send,
            (Behavior::Recv, true) => Self::StartReceive,
            (Behavior::Recv, false) => Self::Receive { matched: operation.name == "MPI_Mrecv" },
            (Behavior::Sendrecv, _) => Self::Sendrecv,
            _ if operation.name == "MPI_Probe" => Self::Probe { matched: false },
            _ if operation.name == "MPI_Mprobe" => Self::Probe { matched: true },
            (Behavior::Wait(completes), _) => Self::Wait(completes),
            (Behavior::Test(_), _) => Self::Test,
            (Behavior::Collective(kind), true) => Self::StartCollective(Pattern::of(kind)),
            (Behavior::Collective(kind), false) => Self::Collective(Pattern::of(kind)),
            (Behavior::Finalize, _) => Self::Finalize,
            _ => Self::Local,
        }
    }
}

impl Pattern {
    fn of(kind: Collective) -> Self {
        match kind {
            Collective::Barrier => Self::Barrier,
            Collective::Scan | Collective::Exscan => Self::Scan,
            _ if kind.is_sized_by_root() => Self::FromRoot,
            _ if kind.has_root() => Self::ToRoot,
            _ => Self::AllToAll,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_in_capitals_may_have_any_prefix() {
        for name in ["MPI_Send", "mpi_send", "PMPI_Send", "pmpi_send", "STV_MPI_SEND"] {
            assert_eq!(operation_named(name).map(|found| found.name), Some("MPI_Send"));
        }
        assert!(operation_named("compute_mpi_send").is_none());
    }
}
