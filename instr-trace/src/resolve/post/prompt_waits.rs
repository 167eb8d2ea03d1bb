//! Finds the non-blocking collectives that a rank completes right after their start. A replay can
//! take those for blocking ones, whose rounds follow each other.

use std::io;

use rustc_hash::FxHashMap;

use crate::model::{ContainerId, Operation, SHORT_POLL_GAP, Time};
use crate::resolve::step::{Mark, Step, StepId, StepKind, Steps};

#[derive(Clone)]
struct Started {
    collective: StepId,
    returned: Time,
    /// The rank's next call, once it has begun.
    next: Option<StepId>,
}

#[derive(Clone)]
pub(super) struct PromptWaits {
    /// The collective that each rank has started with its last call, or with the one before.
    started: FxHashMap<ContainerId, Started>,
    /// The seconds between the two calls that don't count as work.
    longest_gap: f64,
}

impl PromptWaits {
    pub fn new(is_simulated: bool) -> Self {
        let longest_gap = if is_simulated { 0.0 } else { SHORT_POLL_GAP.as_secs_f64() };
        Self { started: FxHashMap::default(), longest_gap }
    }

    /// An outermost operation begins.
    #[inline]
    pub fn enter(&mut self, id: StepId, call: &Step) {
        let Some(started) = self.started.get_mut(&call.container) else { return };
        let is_late = call.began.since(started.returned) > self.longest_gap;
        if started.next.replace(id).is_some() || is_late {
            self.started.remove(&call.container);
        }
    }

    /// An outermost operation has ended, and has completed its requests.
    #[inline]
    pub fn exit(
        &mut self,
        (id, call): (StepId, &Step),
        operation: &Operation,
        steps: &mut Steps,
    ) -> io::Result<()> {
        if call.is(Mark::Overlapped) {
            return Ok(());
        }
        if operation.nonblocking && call.kind == StepKind::Collective {
            let started = Started { collective: id, returned: call.ended, next: None };
            self.started.insert(call.container, started);
        } else if let Some(started) = self.started.get(&call.container)
            && started.next == Some(id)
        {
            let mark = |it: &mut Step| it.mark(Mark::AwaitedAtOnce, it.is(Mark::Completed));
            steps.update(started.collective, mark)?;
        }
        Ok(())
    }
}
