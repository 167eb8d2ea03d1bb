//! What each thread keeps: the containers it is in, and its borrowed window.

mod containers;
mod counters;
mod fast_path;
mod lease;
mod local;
mod meter;
mod open_guards;
mod overhead;
mod perf;
mod polls;
mod real;
mod scopes;
mod stopwatch;
mod task_numbers;
mod tasks;
mod waits;
mod wakeups;

use std::sync::Arc;

use super::containers::rows::RowId;
use super::session::Session;
use super::{Charge, Handle};
use crate::session_id::SessionId;
use counters::Counters;
pub(super) use fast_path::FastCall;
use fast_path::Ready;
use instr_trace::journal::{Context, Kind, Nesting, Window};
use instr_trace::model::{ContainerId, TaskId};
use instr_trace::os::signals;
use instr_trace::sync::holds_lock;
use lease::Lease;
pub(super) use local::with_as_is;
pub(super) use open_guards::GuardKey;
use open_guards::OpenGuards;
#[cfg(feature = "__mpi")]
pub use overhead::OverheadSample;
pub(crate) use perf::Counter;
#[cfg(feature = "__mpi")]
pub(super) use real::EXPLAIN_PAUSE;
use real::Real;
#[cfg(feature = "__mpi")]
pub use real::{ExplainPause, Pause};
pub(super) use scopes::Scopes;
pub(super) use stopwatch::Spent;
use stopwatch::Stopwatch;
use task_numbers::TaskNumbers;
use waits::Watch;
pub(super) use waits::{OpenWait, Spawn};
pub(super) use wakeups::{Suspension, report_wakeup};

thread_local! {
    static EXIT: Exit = const { Exit };
}

/// Runs `work` on this thread's state. Does nothing if the thread is inside instr already, or holds
/// one of its locks, as in an annotated allocator or signal handler.
#[inline(always)]
pub(super) fn with<R>(work: impl FnOnce(&mut Thread) -> R) -> Option<R> {
    with_polls(
        #[inline(always)]
        |thread| {
            thread.end_polls();
            thread.leave_ended_scopes();
            work(thread)
        },
    )
}

/// Like `with`, but lets a run of failed polls go on.
#[inline(always)]
pub(super) fn with_polls<R>(work: impl FnOnce(&mut Thread) -> R) -> Option<R> {
    if holds_lock() {
        return None;
    }
    with_as_is(
        #[inline(always)]
        |thread| {
            thread.ready.clear();
            work(thread)
        },
    )
}

/// Whether the caller has interrupted instr on this thread, or is called by it.
pub(crate) fn is_inside_instr() -> bool {
    holds_lock() || with_as_is(|_| ()).is_none()
}

/// Ends the thread's row and returns its window to the pool when the thread ends.
struct Exit;

impl Drop for Exit {
    fn drop(&mut self) {
        // `exit` runs this too, and in a signal handler nothing may be freed.
        if signals::in_handler() {
            return;
        }
        with(|thread| {
            thread.end_work();
            thread.mark_row(Kind::Destroy);
            thread.release();
            let task = Task { charge: None, scopes: None, ..thread.task };
            let ended_row = thread.row.as_ref().map(RowId::of);
            *thread = Thread { task, ended_row, ..Thread::new() };
        });
    }
}

/// Whether `Exit` will still run on this thread.
fn will_exit() -> bool {
    EXIT.try_with(|_| ()).is_ok()
}

/// The line of execution that the thread runs now: its own, or a task that it polls.
pub(super) struct Task {
    pub lineage: Lineage,
    pub operation: Option<Enclosing>,
    /// The last charge to a category that it, or the code that first polled it, began.
    pub charge: Option<Arc<Charge>>,
    /// Whether it is being dropped before its end.
    pub cancelled: bool,
    is_future: bool,
    /// For a future that is polled in its poller's own list of containers, how many it has put on
    /// top of that. Most futures end in their first poll, and so never need a copy of the list.
    containers_on_top: Option<u32>,
    /// How many of the futures that it has polled during this poll are waiting.
    waiting_children: u32,
    /// The innermost span that it has left, and not closed, during this poll.
    pub left_span: Option<TaskId>,
    /// `None` until it makes a `scope!` that has a container.
    pub scopes: Option<Arc<Scopes>>,
    pub guards: OpenGuards,
}

/// Which calls a task's own nest in.
#[derive(Clone, Copy)]
pub(super) struct Lineage {
    /// A task gets its id when it first records.
    pub task_id: TaskId,
    parent: TaskId,
    is_thread: bool,
    /// Whether its id is to say that its polls are recorded.
    is_polled: bool,
}

impl Lineage {
    /// The lineage of a task that this one starts. A future may outlive the thread's own call that
    /// first polls it, so it only nests in that if `in_thread`.
    pub fn child(self, in_thread: bool) -> Self {
        let parent = match self.task_id {
            _ if self.is_thread && !in_thread => TaskId::NONE,
            TaskId::NONE => self.parent,
            task_id => task_id,
        };
        Self { task_id: TaskId::NONE, parent, is_thread: false, is_polled: false }
    }

    pub fn is(self, task_id: TaskId) -> bool {
        self.task_id == task_id
    }

    /// Whether the calls of `inner` nest in this one's.
    #[cfg(feature = "tracing")]
    pub fn is_parent_of(self, inner: Self) -> bool {
        self.task_id == inner.parent
    }

    fn has_id(self) -> bool {
        self.task_id != TaskId::NONE
    }
}

impl Task {
    /// A thread's own.
    const OWN: Self = Self {
        lineage: Lineage {
            task_id: TaskId::NONE,
            parent: TaskId::NONE,
            is_thread: true,
            is_polled: false,
        },
        operation: None,
        charge: None,
        cancelled: false,
        is_future: false,
        containers_on_top: None,
        waiting_children: 0,
        left_span: None,
        scopes: None,
        guards: OpenGuards::NONE,
    };

    /// Whether the guards that are dropped now belong to calls that never return.
    #[inline]
    pub fn is_unwinding(&self) -> bool {
        self.cancelled || std::thread::panicking()
    }
}

/// The outermost operation that a task is in.
#[derive(Clone, Copy)]
pub(super) struct Enclosing {
    pub rank: (SessionId, ContainerId),
    /// What the operations inside it are.
    pub nesting: Nesting,
}

pub(super) struct Thread {
    /// The containers whose `run` the thread is in, innermost last.
    pub entered: Vec<Handle>,
    task_numbers: TaskNumbers,
    pub task: Task,
    pub real: Real,
    /// The container of its own, where threads get one.
    row: Option<Handle>,
    /// The row that it had when `Exit` ran.
    ended_row: Option<RowId>,
    /// The tracer of `window` and `lease`.
    session: SessionId,
    window: Option<Window>,
    ready: Ready,
    lease: Option<Box<Lease>>,
    /// The running tracers that this thread started. The last hears of calls with no container.
    started: Vec<Arc<Session>>,
    stopwatch: Stopwatch,
    counters: Option<Box<Counters>>,
    watch: Watch,
}

impl Thread {
    const fn new() -> Self {
        Self {
            entered: Vec::new(),
            task_numbers: TaskNumbers::NONE,
            task: Task::OWN,
            real: Real::IDLE,
            row: None,
            ended_row: None,
            session: SessionId::NONE,
            window: None,
            ready: Ready::NOT,
            lease: None,
            started: Vec::new(),
            stopwatch: Stopwatch::new(),
            counters: None,
            watch: Watch::new(),
        }
    }

    #[inline(always)]
    pub fn context(&mut self, container: ContainerId) -> Context {
        let lineage = &mut self.task.lineage;
        if lineage.task_id == TaskId::NONE {
            lineage.task_id = TaskId::new(self.task_numbers.next(), lineage.is_polled);
        }
        Context { container, task_id: lineage.task_id, parent: lineage.parent }
    }

    /// The context of a task that the current one starts, and that is never run.
    pub fn context_of_new_task(&mut self, container: ContainerId) -> Context {
        let own = self.task.lineage;
        self.task.lineage = own.child(true);
        let context = self.context(container);
        self.task.lineage = own;
        context
    }

    pub fn started(&mut self, session: &Arc<Session>) {
        self.started.retain(|session| session.is_recording());
        if will_exit() {
            self.started.push(Arc::clone(session));
        }
    }

    /// Drops what the thread holds of a tracer that has stopped.
    pub fn forget(&mut self, session: SessionId) {
        self.started.retain(|session| session.is_recording());
        if self.session == session {
            self.counters = None;
            self.release();
        }
    }
}
