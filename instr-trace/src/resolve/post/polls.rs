//! Finds the loops in which a thread polls until it succeeds.

use std::io;
use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::journal::Record;
use crate::model::{ContainerId, TaskId, Time, is_work_between_polls};
use crate::resolve::step::{Detail, Step, StepId, Steps};

/// Failed polls with nothing but short gaps and sleeps between them.
#[derive(Clone, Copy)]
pub(super) struct PollLoop {
    pub since: Time,
    pub until: Time,
    /// Its last poll.
    pub last: StepId,
}

#[derive(Clone)]
pub(super) struct PollLoops {
    open: FxHashMap<(ContainerId, TaskId), PollLoop>,
    is_simulated: bool,
}

fn caller(record: &Record<'_>) -> (ContainerId, TaskId) {
    (record.context.container, record.context.task_id)
}

/// How a thread spent the time before a call, as far as that was measured.
#[derive(Clone, Copy, Default)]
pub(super) struct MeasuredGap {
    pub running: Option<Duration>,
    pub blocked: Option<Duration>,
}

impl PollLoops {
    pub fn new(is_simulated: bool) -> Self {
        Self { open: FxHashMap::default(), is_simulated }
    }

    /// Ends the loop of the thread that made `exit`, and returns it if no work lies between it and
    /// `call`.
    #[inline]
    pub fn take(
        &mut self,
        exit: &Record<'_>,
        call: &Step,
        measured: MeasuredGap,
    ) -> Option<PollLoop> {
        if self.open.is_empty() {
            return None;
        }
        let earlier = self.open.remove(&caller(exit))?;
        let gap = Duration::try_from_secs_f64(call.began.since(earlier.until)).ok()?;
        let is_work = match self.is_simulated {
            true => call.began > earlier.until,
            false => {
                let running = measured.running.map_or(gap, |used| used.min(gap));
                is_work_between_polls(gap, running, measured.blocked.unwrap_or_default())
            }
        };
        (!is_work).then_some(earlier)
    }

    /// Lets a loop go on up to `exit`.
    pub fn extend(&mut self, exit: &Record<'_>, since: Time, last: StepId) {
        self.open.insert(caller(exit), PollLoop { since, until: exit.time, last });
    }

    /// Notes how many polls the thread's last failed one stands for.
    pub fn count(&self, record: &Record<'_>, calls: u64, steps: &mut Steps) -> io::Result<()> {
        let Some(open) = self.open.get(&caller(record)) else { return Ok(()) };
        steps.update(open.last, |poll| poll.detail = Detail::Polls(calls)).map(drop)
    }

    /// The loops that nothing has ended, in no order.
    pub fn unfinished(&self) -> impl Iterator<Item = PollLoop> {
        self.open.values().copied()
    }
}
