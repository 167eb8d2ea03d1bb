//! States that overlap on one container and end in any order: those of `start_state`, and of
//! guards that don't nest. Each is a task of its own, and so gets a free lane.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::io;

use rustc_hash::FxHashMap;

use super::Stream;
use crate::journal::{Context, Flag, Kind, Record};
use crate::model::{ContainerId, Data, SiteId, TaskId, TypeId, ValueId};
use crate::order::lanes::Lanes;
use crate::order::overlaps::{Overlap, Overlaps, state_key};
use crate::order::states::{Beginning, Ending};
use crate::report::ProblemKind;

/// The ids of jobs have this bit, which the tasks of a program only reach after a billion.
const JOB_BIT: u32 = 1 << 30;

/// What the start and the end of a job agree on, besides their container.
#[derive(Clone, PartialEq, Eq, Hash)]
enum JobKey {
    Guard(TaskId, SiteId, Option<u64>),
    Handle(TypeId, u64),
}

#[derive(Clone)]
struct Job {
    task_id: TaskId,
    value: ValueId,
    site: SiteId,
}

#[derive(Clone, Default)]
pub(super) struct Jobs {
    overlaps: Overlaps,
    /// Oldest first, if a key is used again.
    open: FxHashMap<(ContainerId, JobKey), VecDeque<Job>>,
    started: u32,
}

impl Jobs {
    pub fn new(overlaps: Overlaps) -> Self {
        Self { overlaps, ..Self::default() }
    }

    /// Whether the states of all guards nest.
    pub fn all_guards_nest(&self) -> bool {
        self.overlaps.is_empty()
    }

    fn is_independent(&self, record: &Record<'_>) -> bool {
        self.overlaps.get(&record.head.site()) == Some(&Overlap::Independent)
    }

    fn start(&mut self, record: &Record<'_>, key: JobKey) -> TaskId {
        self.started = self.started.wrapping_add(1);
        let task_id = TaskId(JOB_BIT | (self.started % JOB_BIT));
        let job = Job { task_id, value: record.head.value(), site: record.head.site() };
        self.open.entry((record.context.container, key)).or_default().push_back(job);
        task_id
    }

    fn end(&mut self, record: &Record<'_>, key: JobKey) -> Option<Job> {
        let Entry::Occupied(mut jobs) = self.open.entry((record.context.container, key)) else {
            return None;
        };
        if jobs.get().len() == 1 { jobs.remove().pop_front() } else { jobs.get_mut().pop_front() }
    }
}

impl Stream<'_> {
    /// Whether the record begins or ends a state that needs a lane of its own.
    #[inline]
    pub(super) fn is_job(&self, record: &Record<'_>) -> bool {
        match (record.kind, self.jobs.overlaps.get(&record.head.site())) {
            (Kind::PushState | Kind::PopState, _) => state_key(record).is_some(),
            // The states of an asynchronous task stay on the lane that its polls name.
            (Kind::Enter, Some(Overlap::Outlasting)) => !self.is_in_task(record.context),
            (kind, Some(Overlap::Independent)) => kind == Kind::Enter || kind.is_exit(),
            _ => false,
        }
    }

    /// Writes a record for which `is_job` holds. `container` is where its container is now.
    pub(super) fn job(
        &mut self,
        record: &Record<'_>,
        container: ContainerId,
        data: Option<Data<'_>>,
    ) -> io::Result<()> {
        let Record { kind, head, context, .. } = *record;
        let number = state_key(record);
        let key = match kind {
            Kind::PushState => {
                JobKey::Handle(self.out.catalog.values[head.value()].owner, number.unwrap_or(0))
            }
            Kind::PopState => JobKey::Handle(head.type_id(), number.unwrap_or(0)),
            _ => JobKey::Guard(context.task_id, head.site(), number),
        };
        if matches!(kind, Kind::Enter | Kind::PushState) {
            let is_job = kind == Kind::PushState || self.jobs.is_independent(record);
            let task_id = if is_job { self.jobs.start(record, key) } else { context.task_id };
            let state = Beginning { value: head.value(), site: head.site(), operation: None, data };
            if head.has(Flag::Hidden) {
                return Ok(());
            }
            let lane = self.states.lane_by(&mut self.out, container, Lanes::free_lane)?;
            let context = Context { container, task_id, parent: TaskId::NONE };
            return self.states.enter_on(&mut self.out, (context, lane), state);
        }
        if let Some(Job { task_id, value, site }) = self.jobs.end(record, key) {
            let context = Context { container, task_id, parent: TaskId::NONE };
            let ending = Ending { data, ..Ending::default() };
            return self.states.exit(&mut self.out, context, (value, site), ending).map(drop);
        }
        if kind == Kind::PopState {
            let catalog = &*self.out.catalog;
            self.out.findings.add(ProblemKind::EmptyStack, head.site(), || {
                let (name, kind) =
                    (&catalog.containers[container].name, &catalog.types[head.type_id()].name);
                format!("`{name}` had no `{kind}` with the key {} to end", number.unwrap_or(0))
            });
        }
        Ok(())
    }
}
