//! What the beginning and the end of a wait mean, if it is in a state of the type `WAIT`.

use std::io;

use instr_trace::model::{Role, WaitKind, WaitRole};

use super::Follower;
use crate::analysis::intake::WaitRecord;
use crate::analysis::threads::EndedWait;

fn may_contend(role: WaitRole) -> bool {
    role.kind() == WaitKind::Thread && role != WaitRole::Start
}

impl Follower<'_> {
    pub(super) fn begin_thread_wait(&mut self, wait: &WaitRecord) -> io::Result<()> {
        let Role::Wait(role) = self.states.defs[wait.state].role else { return Ok(()) };
        let [id, cause] = [wait.row, wait.cause].map(|row| self.actors.of(row));
        if wait.until == wait.since {
            self.usage.iter_mut().for_each(|usage| usage.wake_early(wait.since, wait.row));
        } else if may_contend(role) {
            self.count_until(cause, wait.since)?;
            self.contention.begin(wait.row, self.delays.work_of(cause));
            // Only what the holder of a lock does from now on delays this thread.
            if role == WaitRole::Lock && id != cause {
                self.delays.bring_in_step([id, cause], wait.since);
            }
        }
        Ok(())
    }

    /// Returns whether the wait has root causes. That of a thread which only waits for the ranks
    /// to finish would hide those of the ranks.
    pub(super) fn end_thread_wait(&mut self, wait: &WaitRecord) -> bool {
        let (Role::Wait(role), Some(usage)) = (self.states.defs[wait.state].role, &mut self.usage)
        else {
            return true;
        };
        usage.wake(wait.until, wait.row);
        let [waiter, cause] = [wait.row, wait.cause].map(|row| self.actors.of(row));
        let is_main = usage.is_main(waiter);
        if may_contend(role) {
            let (state, during) = (usage.state_of(wait.row), (wait.since, wait.until));
            let ended = EndedWait { waiter, cause, role, is_main, state, during };
            self.contention.end(wait.row, &ended, self.delays.work_of(cause), self.actors);
        }
        !(self.has_ranks && is_main)
    }
}
