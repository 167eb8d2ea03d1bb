//! The rows about asynchronous tasks.

use serde::Serialize;

use super::names::{Container, Place, State, state_keys};
use super::{Delay, Summary, Wait};

/// All tasks whose outermost state is the same.
#[derive(Clone, Debug, Serialize)]
pub struct TaskTimes {
    #[serde(flatten, serialize_with = "state_keys")]
    pub state: State,
    pub tasks: u64,
    pub polls: u64,
    /// The time inside polls, in whichever states.
    pub poll_seconds: f64,
    /// The time between polls.
    pub suspended_seconds: f64,
    /// How many polls follow a wake-up that the trace has.
    pub wakeups: u64,
    /// The part of the suspended time from wake-ups to polls. `None` if no wake-up is known.
    pub ready_seconds: Option<f64>,
    pub longest_poll: Place,
    pub longest_ready: Option<Place>,
}

/// The polls of one kind of task that hold up their thread, and spend most time in one state.
#[derive(Clone, Debug, Serialize)]
pub struct LongPolls {
    /// The name of the task's outermost state.
    pub task: String,
    #[serde(flatten, serialize_with = "state_keys")]
    pub state: State,
    pub polls: u64,
    /// Without the time for which the thread is known to have had no core.
    pub seconds: f64,
    /// The part of that for which the thread is known to have been blocked.
    pub blocked_seconds: f64,
    pub longest: Place,
}

/// A root cause of the waits of tasks.
pub struct TaskDelay {
    pub delay: Delay,
    /// Who waits most for it, and how many others do too, counting each kind of task once.
    pub waiter: Container,
    pub waiters: usize,
}

/// The waits of tasks. Tasks overlap, so these are no share of any container's time, and have
/// findings of their own.
#[derive(Default)]
pub struct TaskWaits {
    pub waits: Vec<Wait>,
    /// The greatest first.
    pub causes: Vec<TaskDelay>,
}

impl TaskWaits {
    pub fn add_to(self, summary: &mut Summary) {
        summary.waits.extend(self.waits);
        summary.waits.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        let of_threads = summary.delays.len();
        for TaskDelay { delay, .. } in self.causes {
            let is_same =
                |it: &&mut Delay| (&it.container, &it.state) == (&delay.container, &delay.state);
            match summary.delays[..of_threads].iter_mut().find(is_same) {
                Some(same) => {
                    same.seconds += delay.seconds;
                    same.direct_seconds += delay.direct_seconds;
                }
                None => summary.delays.push(delay),
            }
        }
        summary.delays.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    }
}
