//! Divides a server's steps into jobs, and has its clients ask for them.

use std::collections::BTreeSet;
use std::io;

use instr_trace::model::{ContainerId, Role};

use super::Builder;
use super::rows::Open;
use crate::analysis::what_if::points::Awaited;
use crate::replay::{JobId, Step};

#[derive(Default)]
pub(super) struct Jobs {
    /// Those that clients have asked for, and the server hasn't begun.
    queued: BTreeSet<JobId>,
    current: Option<JobId>,
}

impl Jobs {
    pub fn expect(&mut self, job: JobId) {
        self.queued.insert(job);
    }

    pub fn is_idle(&self) -> bool {
        self.current.is_none()
    }
}

impl Builder<'_> {
    pub(super) fn is_for_job(&self, wait: Awaited) -> bool {
        self.jobs.contains_key(&wait.cause) && !self.queues.idle_waits.contains(&wait.state)
    }

    /// Precedes a state, which may begin a server's job, or be a client's wait for one.
    pub(super) fn before_push(&mut self, id: ContainerId, open: Open) -> io::Result<()> {
        let row = &self.rows[id];
        let wait = row.waits.iter().find(|wait| wait.ends(open.state, open.entered));
        if let Some(wait) = wait.map(|it| it.awaited).filter(|&it| self.is_for_job(it)) {
            self.settle(id)?;
            return self.emit(id, Step::Ask { server: wait.cause.0, job: JobId::of(wait.until) });
        }
        let begins_job = |jobs: &&mut Jobs| jobs.is_idle() && matches!(open.role, Role::Ordinary);
        let Some(jobs) = self.jobs.get_mut(&id).filter(begins_job) else { return Ok(()) };
        let Some(job) = jobs.queued.pop_first() else { return Ok(()) };
        jobs.current = Some(job);
        self.settle(id)?;
        self.emit(id, Step::BeginJob(job))
    }

    /// Follows a state, which may end a server's job.
    pub(super) fn after_pop(&mut self, id: ContainerId) -> io::Result<()> {
        let is_over =
            |job: &mut JobId| *job == JobId::of(self.now) && self.rows[id].open.is_empty();
        if self.jobs.get_mut(&id).and_then(|jobs| jobs.current.take_if(is_over)).is_some() {
            self.give_out(id, Some(id))?;
            self.emit(id, Step::EndJob)?;
        }
        Ok(())
    }
}
