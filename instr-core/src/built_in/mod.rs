//! The trace types that instr itself declares, with the derives that users have.
#![allow(
    unsafe_code,
    reason = "the link sections of linkme, in the crate that declares the slices"
)]

pub(crate) mod platform;

use instr_macros::{ContainerType, LinkType, StateType};

/// The container type of a rank, which [`Tracer::rank`](crate::Tracer::rank) creates. Its name in
/// a trace is `MPI`, as in SimGrid. One that `create` makes has no number, and so no messages.
#[derive(Clone, Copy, Debug, ContainerType)]
#[instr(name = "MPI")]
#[non_exhaustive]
pub struct Rank;

/// The states of `#[mpi_call]`. Each call site adds its name as a value.
#[derive(StateType)]
#[instr(name = "MPI_STATE", on = Rank)]
pub enum MpiState {
    /// Between operations, or in declared work.
    #[instr(name = "computing", color = "#00ffff")]
    Computing,
    /// In a declared sleep.
    #[instr(name = "sleeping", color = "0 0.5 0.5")]
    Sleeping,
}

/// The arrows of messages.
#[derive(LinkType)]
#[instr(name = "MPI_LINK", from = Rank, to = Rank)]
enum MpiLink {
    #[instr(name = "PTP", color = "#ffffff")]
    PointToPoint,
}

/// The states that `#[state]` gives by name. Each call site adds its name as a value.
#[derive(StateType)]
#[instr(name = "STATE")]
pub enum NamedStates {}

/// The times in which a thread or a task doesn't run. `WaitRole` says what each name means.
#[derive(Clone, Copy, PartialEq, Eq, StateType)]
#[instr(name = "WAIT")]
pub(crate) enum WaitState {
    #[instr(name = "lock", color = "#d62728")]
    Lock,
    #[instr(name = "wait", color = "#c7c7c7")]
    Wait,
    #[instr(name = "join", color = "#a8a8c0")]
    Join,
    #[instr(name = "start", color = "#a8c0a8")]
    Start,
    #[instr(name = "suspended", color = "#dddddd")]
    Suspended,
    #[instr(name = "sleep", color = "#9fb8c8")]
    Sleep,
    #[instr(name = "poll", color = "#b8c8d8")]
    Poll,
    #[instr(name = "blocked", color = "#7f7f7f")]
    Blocked,
    #[instr(name = "ready", color = "#ffbf00")]
    Ready,
    #[instr(name = "yield", color = "#d7d7c0")]
    Yield,
}

/// The arrows from wake-ups to the ends of waits.
#[derive(LinkType)]
#[instr(name = "WAIT_LINK")]
enum WaitLink {
    #[instr(name = "wake", color = "#7f7f7f")]
    Wake,
}

/// A row under a container, for a call that overlaps another there.
#[derive(ContainerType)]
#[instr(name = "LANE")]
pub(crate) struct Lane;

/// The row of a thread that has no container.
#[derive(ContainerType)]
#[instr(name = "THREAD")]
pub(crate) struct ThreadRow;

/// The container for the states of the tasks that run on the rows of threads.
#[derive(ContainerType)]
#[instr(name = "INSTR_TASKS")]
#[allow(dead_code, reason = "readers of the journal use it")]
struct Tasks;

/// The polls of tasks. The values are added when the trace is written.
#[derive(StateType)]
#[instr(name = "INSTR_POLL")]
#[allow(dead_code, reason = "readers of the journal use it")]
enum PollState {}

/// The container of `capture`.
#[derive(ContainerType)]
#[instr(name = "CAPTURE")]
pub(crate) struct Captured;

#[cfg(test)]
mod tests {
    use instr_trace::model::built_in::*;

    use super::platform::*;
    use super::*;
    use crate::registry::name_of;

    #[test]
    fn the_types_have_the_names_that_readers_look_for() {
        assert_eq!(name_of::<Rank>(), RANK);
        assert_eq!(name_of::<MpiState>(), MPI_STATE);
        assert_eq!(name_of::<MpiLink>(), MPI_LINK);
        assert_eq!(name_of::<WaitState>(), WAIT);
        assert_eq!(name_of::<WaitLink>(), WAIT_LINK);
        assert_eq!(name_of::<Lane>(), LANE);
        assert_eq!(name_of::<ThreadRow>(), THREAD);
        assert_eq!(name_of::<Tasks>(), TASKS);
        assert_eq!(name_of::<PollState>(), POLL);
        assert_eq!(name_of::<Zone>(), ZONE);
        assert_eq!(name_of::<Host>(), HOST);
        assert_eq!(name_of::<Router>(), ROUTER);
        assert_eq!(name_of::<NetLink>(), NET_LINK);
        assert_eq!(name_of::<Vm>(), VM);
        assert_eq!(name_of::<Actor>(), ACTOR);
        assert_eq!(name_of::<Task>(), TASK);
        assert_eq!(name_of::<Speed>(), SPEED);
        assert_eq!(name_of::<CoreCount>(), CORE_COUNT);
        assert_eq!(name_of::<SpeedUsed>(), SPEED_USED);
        assert_eq!(name_of::<Bandwidth>(), BANDWIDTH);
        assert_eq!(name_of::<Latency>(), LATENCY);
        assert_eq!(name_of::<BandwidthUsed>(), BANDWIDTH_USED);
        assert_eq!(name_of::<Topology>(), TOPOLOGY);
        assert_eq!(name_of::<Transfer>(), TRANSFER);
    }
}
