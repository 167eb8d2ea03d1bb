//! Follows asynchronous tasks from poll to poll.
//!
//! A task's states stay on one lane, whichever threads poll it. Those of tasks that run on automatic
//! thread rows are in the container `tasks`. Each poll is a state of the type `INSTR_POLL` on the
//! task's *host*: the row of the polling thread or, in a container of the program's own, the lane of
//! the outermost task. Its fields say which states of which lane it runs.

use std::io;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::outlet::Outlet;
use super::polls::{Poll, Polls};
use super::states::{Beginning, Ending, States};
use crate::journal::{Context, Manifest};
use crate::model::{
    Catalog, ContainerDef, ContainerId, Event, SiteId, TaskId, TypeId, ValueId, built_in,
};
use crate::resolve::{Survey, TaskSet};

/// Open calls of one task that lie on top of each other on one lane. A task has several segments
/// only if it makes a call while a suspended task lies on top of it.
#[derive(Clone)]
struct Segment {
    lane: usize,
    /// The state of its first call, and the serial of that frame.
    first: (ValueId, u64),
    calls: u32,
}

/// A task that has open calls.
#[derive(Clone)]
struct Task {
    /// The container whose lanes it is on.
    home: ContainerId,
    /// The container that the records of its current or last poll name.
    place: ContainerId,
    /// `None` while it is suspended.
    host: Option<ContainerId>,
    segments: SmallVec<[Segment; 1]>,
}

#[derive(Clone)]
pub(super) struct Tasks {
    /// The spans that are entered more than once.
    resumed: TaskSet,
    open: FxHashMap<TaskId, Task>,
    polls: Polls,
    thread_type: TypeId,
    shared_type: TypeId,
    /// The container `tasks`, once it exists.
    shared: Option<ContainerId>,
}

impl Tasks {
    /// `None` if the journal has no polls.
    pub fn new(manifest: &Manifest, survey: &Survey) -> Option<Self> {
        let catalog = &manifest.catalog;
        let has_polls = survey.has_polls && !manifest.simulated && !survey.has_migrations;
        Some(Self {
            resumed: has_polls.then(|| survey.resumed_spans.clone())?,
            open: FxHashMap::default(),
            polls: Polls::new(catalog)?,
            thread_type: catalog.built_in_type(built_in::THREAD)?,
            shared_type: catalog.built_in_type(built_in::TASKS)?,
            shared: None,
        })
    }

    fn is_polled(&self, task: TaskId) -> bool {
        task.is_polled() || self.resumed.contains(task)
    }

    /// Whether the calls of this context may be part of a task.
    pub fn concerns(&self, context: Context) -> bool {
        self.is_polled(context.task_id)
            || self.open.contains_key(&context.task_id)
            || self.open.contains_key(&context.parent)
    }

    /// The home and the host of the task's parent, if it is being polled in the same container.
    fn running_parent(&self, context: Context) -> Option<(ContainerId, ContainerId)> {
        let parent = self.open.get(&context.parent).filter(|it| it.place == context.container)?;
        Some((parent.home, parent.host?))
    }

    /// The home of a task that makes its first call, and its host unless that is its own lane.
    /// `None` if it is no task.
    fn first_place(
        &mut self,
        out: &mut Outlet<'_>,
        context: Context,
    ) -> io::Result<Option<(ContainerId, Option<ContainerId>)>> {
        if let Some((home, host)) = self.running_parent(context) {
            return Ok(Some((home, Some(host))));
        }
        let container = &out.catalog.containers[context.container];
        if !self.is_polled(context.task_id) || container.rank.is_some() {
            return Ok(None);
        }
        if container.kind != self.thread_type {
            return Ok(Some((context.container, None)));
        }
        if self.shared.is_none() {
            let (kind, parent, name) = (self.shared_type, ContainerId::ROOT, "tasks".into());
            let shared =
                out.catalog.containers.push(ContainerDef { kind, parent, name, rank: None });
            out.emit(&Event::Create(*self.shared.insert(shared)))?;
        }
        Ok(self.shared.map(|shared| (shared, Some(context.container))))
    }

    /// Like [`States::enter`], for a call that may be part of a task.
    pub fn enter(
        &mut self,
        (states, out): (&mut States, &mut Outlet<'_>),
        context: Context,
        state: Beginning<'_>,
    ) -> io::Result<()> {
        let place = match self.open.get(&context.task_id) {
            // The call is in another container, or a second thread is in the same span.
            Some(task) if task.place != context.container || task.host.is_none() => None,
            Some(task) => Some((task.home, task.host)),
            None => self.first_place(out, context)?,
        };
        let Some((home, host)) = place else { return states.enter(out, context, state) };
        let at_home = Context { container: home, ..context };
        let lane = states.choose_lane(out, at_home)?;
        let host = host.unwrap_or_else(|| states.row(home, lane));
        let task = self.open.entry(context.task_id).or_insert_with(|| Task {
            home,
            place: context.container,
            host: Some(host),
            segments: SmallVec::new(),
        });
        match task.segments.last_mut().filter(|last| last.lane == lane) {
            Some(last) => last.calls += 1,
            None => {
                let segment =
                    Segment { lane, first: (state.value, states.next_serial()), calls: 0 };
                // A future that is awaited where it is made is part of its parent's poll.
                if !self.polls.runs(host, (home, lane)) {
                    self.polls.begin(out, host, segment.poll(home, states))?;
                }
                task.segments.push(Segment { calls: 1, ..segment });
            }
        }
        states.enter_on(out, (at_home, lane), state)
    }

    /// Like [`States::exit`], for a call that may be part of a task.
    pub fn exit(
        &mut self,
        (states, out): (&mut States, &mut Outlet<'_>),
        context: Context,
        call: (ValueId, SiteId),
        ending: Ending<'_>,
    ) -> io::Result<()> {
        let is_on_thread = out.catalog.containers[context.container].kind == self.thread_type;
        let is_at_home = |task: &&mut Task| {
            task.home == context.container || is_on_thread && Some(task.home) == self.shared
        };
        let task = self.open.get_mut(&context.task_id).filter(is_at_home);
        let ended = match &task {
            Some(task) => {
                states.exit(out, Context { container: task.home, ..context }, call, ending)?
            }
            None => None,
        };
        let Some((task, lane)) = task.zip(ended) else {
            return states.exit(out, context, call, ending).map(drop);
        };
        let Some(index) = task.segments.iter().rposition(|it| it.lane == lane) else {
            return Ok(());
        };
        task.segments[index].calls -= 1;
        if task.segments[index].calls == 0 {
            let (segment, host) = (task.segments.remove(index), task.host);
            if task.segments.is_empty() {
                self.open.remove(&context.task_id);
            }
            if let Some(host) = host {
                self.polls.end(out, host, segment.first.1)?;
            }
        }
        Ok(())
    }

    /// Begins a poll of a suspended task.
    pub fn resume(
        &mut self,
        (states, out): (&mut States, &mut Outlet<'_>),
        context: Context,
    ) -> io::Result<()> {
        let parent = self.running_parent(context);
        let task = self.open.get_mut(&context.task_id).filter(|task| task.host.is_none());
        let Some(task) = task else { return Ok(()) };
        let is_on_thread = out.catalog.containers[context.container].kind == self.thread_type;
        let host = match parent {
            _ if is_on_thread && Some(task.home) == self.shared => context.container,
            Some((home, host)) if home == task.home => host,
            _ => states.row(task.home, task.segments[0].lane),
        };
        (task.place, task.host) = (context.container, Some(host));
        task.segments
            .iter()
            .try_for_each(|segment| self.polls.begin(out, host, segment.poll(task.home, states)))
    }

    /// Ends the poll of a task that has yet to finish.
    pub fn suspend(
        &mut self,
        (states, out): (&mut States, &mut Outlet<'_>),
        task_id: TaskId,
    ) -> io::Result<()> {
        let is_polled = self.is_polled(task_id);
        let Some(task) = self.open.get_mut(&task_id).filter(|_| is_polled) else { return Ok(()) };
        let Some(host) = task.host.take() else { return Ok(()) };
        for segment in task.segments.iter().rev() {
            // One that began in its parent's poll needs an empty poll, to show where it stops.
            if !self.polls.end(out, host, segment.first.1)? {
                self.polls.begin(out, host, segment.poll(task.home, states))?;
                self.polls.end(out, host, segment.first.1)?;
            }
        }
        Ok(())
    }

    /// Where the wait of a suspended task goes: its context at home, and its lane. `None` if it has
    /// no state, or lies under another task, whose wait then stands for both.
    pub fn place_of_wait(&self, states: &States, context: Context) -> Option<(Context, usize)> {
        let open = |task_id| Some((task_id, self.open.get(&task_id)?));
        // The record may name a span that has not become a task.
        let (task_id, task) = open(context.task_id).or_else(|| open(context.parent))?;
        let lane = task.segments.last()?.lane;
        (states.is_on_top(task.home, lane, task_id))
            .then_some((Context { container: task.home, task_id, ..context }, lane))
    }

    /// The lane of the task that runs in this context.
    pub fn row_of(&self, states: &States, context: Context) -> Option<ContainerId> {
        let task = self.open.get(&context.task_id).or_else(|| self.open.get(&context.parent));
        let task = task.filter(|task| task.host.is_some() && task.place == context.container)?;
        Some(states.row(task.home, task.segments.last()?.lane))
    }

    /// Whether the context is that of a task that runs on an automatic thread row.
    pub fn is_on_thread(&self, catalog: &Catalog, context: Context) -> bool {
        self.concerns(context) && catalog.containers[context.container].kind == self.thread_type
    }

    /// Ends what is open in a container that is about to be destroyed.
    pub fn leave(&mut self, out: &mut Outlet<'_>, container: ContainerId) -> io::Result<()> {
        self.polls.end_all_in(out, container)
    }

    /// Ends the container `tasks`.
    pub fn finish(&mut self, states: &mut States, out: &mut Outlet<'_>) -> io::Result<()> {
        let Some(shared) = self.shared else { return Ok(()) };
        self.leave(out, shared)?;
        states.destroy(out, shared)
    }
}

impl Segment {
    fn poll(&self, home: ContainerId, states: &mut States) -> Poll {
        let (value, serial) = self.first;
        let depth = states.depth_below(home, self.lane, serial);
        Poll { value, serial, lane: (home, self.lane), depth, states: self.calls }
    }
}
