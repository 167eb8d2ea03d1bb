//! Asynchronous tasks: when they run, on which thread, and what they wait for.
//!
//! A task's states lie on a lane for its whole life, and each poll is a state on its *host*, which
//! is usually the row of a thread. `follower` replays both. It gives self time only to the state
//! that a host is running, and writes the states down again as each host runs them, for the passes
//! that look at threads. `wakeups` finds the causes of the tasks' waits, `path` the critical
//! path, and `rows` makes the tables.

mod follower;
mod history;
mod intake;
mod path;
mod polls;
mod rows;
mod wakeups;

use instr_trace::model::ContainerId;

use super::intake::StateId;
pub use follower::{Followed, follow};
pub use intake::{TaskIntake, TaskRecords};

/// Who waits, or is waited for. Tasks that run on the rows of threads are grouped by their outermost
/// state, since there may be millions of them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Party {
    Task(StateId),
    Actor(ContainerId),
}
