//! What a call waited for.

use std::time::Duration;

use super::{Collective, ContainerId, Time, ValueId};

/// What the actor that is waited for has yet to do. The kinds have Scalasca's names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum WaitKind {
    /// Send the message.
    LateSender,
    /// Post the receive.
    LateReceiver,
    /// Enter a barrier.
    WaitAtBarrier,
    /// Enter a collective in which all members exchange data.
    WaitAtNxn,
    /// Enter a broadcast or a scatter, as its root.
    LateBroadcast,
    /// Enter a reduction or a gather, whose root waits.
    EarlyReduce,
    /// Enter a scan, as a lower rank.
    EarlyScan,
    /// Wake a blocked thread.
    Thread,
    /// Wake a task, or end a declared wait.
    Task,
}

impl WaitKind {
    /// All kinds, in the order of their declaration.
    pub const ALL: [Self; 9] = [
        Self::LateSender,
        Self::LateReceiver,
        Self::WaitAtBarrier,
        Self::WaitAtNxn,
        Self::LateBroadcast,
        Self::EarlyReduce,
        Self::EarlyScan,
        Self::Thread,
        Self::Task,
    ];

    /// The kind of the waits in a collective.
    pub fn in_collective(kind: Collective) -> Self {
        match kind {
            Collective::Barrier => Self::WaitAtBarrier,
            Collective::Scan | Collective::Exscan => Self::EarlyScan,
            _ if kind.is_sized_by_root() => Self::LateBroadcast,
            _ if kind.has_root() => Self::EarlyReduce,
            _ => Self::WaitAtNxn,
        }
    }
}

/// A call could not end before `cause` reached the point at which it was at `until`.
///
/// Of a call's dependencies, this is the one that was met last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dependency {
    /// What `cause` had to do.
    pub kind: WaitKind,
    /// The container that was waited for.
    pub cause: ContainerId,
    /// When the waiting began. That is the call's entry, or earlier: the first poll of a loop that
    /// the call ends, or the time at which an event-driven rank fell idle.
    pub since: Time,
    /// When the waiting ended: not before `since`, and not after the call's exit.
    pub until: Time,
}

/// What is known of a call once it has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallEnd {
    /// Its state.
    pub value: ValueId,
    /// When it began.
    pub entered: Time,
    /// How many calls its state stands for. A run of failed polls is one state.
    pub calls: u64,
    /// What it waited for.
    pub dependency: Option<Dependency>,
}

/// A shorter gap between two failed polls is part of the loop that polls.
pub const SHORT_POLL_GAP: Duration = Duration::from_micros(50);

/// Whether a gap between two polls is work, given for how much of it the thread ran and was blocked.
/// A sleep takes a little CPU time too, and a long one is allowed more.
pub fn is_work_between_polls(gap: Duration, running: Duration, blocked: Duration) -> bool {
    running >= SHORT_POLL_GAP && running >= (gap / 2).min(SHORT_POLL_GAP * 4).max(blocked / 100)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_work(micros: [u64; 3]) -> bool {
        let [gap, running, blocked] = micros.map(Duration::from_micros);
        is_work_between_polls(gap, running, blocked)
    }

    #[test]
    fn the_cpu_time_of_a_sleep_between_polls_is_not_work() {
        assert!(!is_work([1_000, 80, 920]));
        assert!(!is_work([200_000, 600, 199_400]));
    }

    #[test]
    fn work_between_polls_counts_beside_a_sleep_and_on_a_shared_core() {
        assert!(is_work([60, 60, 0]));
        assert!(is_work([1_300, 300, 1_000]));
        assert!(is_work([205_000, 5_000, 200_000]));
        assert!(is_work([200_000, 600, 0]));
    }
}
