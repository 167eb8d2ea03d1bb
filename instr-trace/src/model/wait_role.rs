//! Why a thread or a task doesn't run, during a state of the type `WAIT`.

use super::WaitKind;

/// What a state of the type `WAIT` says about its actor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum WaitRole {
    /// It waits for a lock: an object that its waiters take and release in turn.
    Lock,
    /// It is parked until another thread wakes it, as in a channel, a barrier, `epoll` or an idle pool.
    Wait,
    /// It waits for a thread to end.
    Join,
    /// It is a thread that another is starting.
    Start,
    /// It is an asynchronous task between two polls. Its thread may run other tasks.
    Suspended,
    /// The program has declared the wait.
    Declared,
    /// It sleeps, does I/O, or is blocked for an unknown reason.
    Blocked,
    /// It could run, but has no core.
    Ready,
    /// It has given its core away, as one does that has nothing to do.
    Yield,
}

impl WaitRole {
    /// The name of the value whose role is [`Self::Wait`].
    pub(crate) const WAIT_NAME: &str = "wait";

    /// The role of the value of `WAIT` that has this name.
    pub fn of_value(name: &str) -> Self {
        match name {
            "lock" => Self::Lock,
            Self::WAIT_NAME | "poll" => Self::Wait,
            "join" => Self::Join,
            "start" => Self::Start,
            "suspended" => Self::Suspended,
            "sleep" | "blocked" => Self::Blocked,
            "yield" => Self::Yield,
            "ready" => Self::Ready,
            _ => Self::Declared,
        }
    }

    /// The kind of the dependencies of such waits.
    pub fn kind(self) -> WaitKind {
        match self {
            Self::Suspended | Self::Declared => WaitKind::Task,
            _ => WaitKind::Thread,
        }
    }
}
