//! The rows of a real MPI rank's threads. Their calls are recorded on the rank, and shown on these.

use rustc_hash::FxHashMap;

use super::states::States;
use crate::journal::Context;
use crate::model::{ContainerId, TaskId};

/// By a rank and the task of one of its threads.
#[derive(Clone, Default)]
pub(super) struct ThreadRows(FxHashMap<(ContainerId, TaskId), ContainerId>);

impl ThreadRows {
    /// From now on, `row` shows the calls that a thread's task makes on `rank`.
    pub fn add(&mut self, rank: ContainerId, task_id: TaskId, row: ContainerId) {
        self.0.insert((rank, task_id), row);
    }

    #[inline(always)]
    pub fn of(&self, context: Context) -> Option<ContainerId> {
        if self.0.is_empty() {
            return None;
        }
        self.0.get(&(context.container, context.task_id)).copied()
    }

    /// Where the context's calls are shown now. One that began before its thread got a row stays on
    /// the rank, and so do those inside it.
    #[inline(always)]
    pub fn place(&self, context: Context, states: &States) -> Context {
        match self.of(context) {
            Some(row) if !states.has_call_of(context) => Context { container: row, ..context },
            _ => context,
        }
    }
}
