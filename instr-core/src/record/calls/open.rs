//! An annotated call, from its entry to its exit.

use std::mem::ManuallyDrop;
use std::sync::Arc;

use instr_trace::journal::{Context, Flag, Head, Kind, Nesting};

use crate::built_in::Captured;
use crate::record::containers::{Node, When};
use crate::record::session::{ReentrantCalls, allocator};
use crate::record::thread::{self, Enclosing, FastCall, Thread};
use crate::record::{CallClass, Fields, Outcome};
use crate::registry::{Site, Slot, id_of};
use crate::session_id::SessionId;

pub(super) struct OpenCall {
    pub session: SessionId,
    context: Context,
    head: Head,
    /// `None` for a call that began on the fast path, and needs nothing but the CPU's counter.
    node: Option<Arc<Node>>,
    pub when: When,
    stage: Stage,
    /// The operation of another rank that this one is called from.
    interrupted: Option<Enclosing>,
    pub fails_on_drop: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    /// The container is known, and the fields are being worked out.
    Located,
    State,
    /// An operation whose `when` was false at entry.
    Skipped,
    Operation,
    /// An operation that a destructor calls during unwinding, and that has not failed for that.
    OperationInUnwinding,
}

impl Stage {
    #[inline(always)]
    fn of_operation(thread: &Thread) -> Self {
        if thread.task.is_unwinding() { Self::OperationInUnwinding } else { Self::Operation }
    }
}

impl OpenCall {
    /// Gives the call to `keep`, unless it is not to be recorded. Returning it would move it.
    #[inline(always)]
    pub fn locate(
        thread: &mut Thread,
        site: &Site,
        slot: &Slot,
        class: CallClass,
        keep: impl FnOnce(ManuallyDrop<Self>),
    ) {
        if !allocator::is_locked_at(site.id()) {
            thread.enter_own_row();
        } else if !thread.has_window_for_current() {
            return ReentrantCalls::count(site.id());
        }
        let fits = |node: &Node| slot.fits(node.kind) || node.kind == id_of::<Captured>();
        let found = thread.take_current(fits).or_else(|| thread.nearest(fits)).or_else(|| {
            thread.row_after_exit().filter(|row| fits(&row.node)).map(|row| (row.node, row.when))
        });
        let Some((node, when)) = found else { return thread.count_stray(site.id()) };
        let (session, container) = (&*node.session, node.id);
        let hidden = session.hides(Some(site.id()), slot.value());
        let enclosing = thread.task.operation.filter(|outer| outer.rank == (session.id, container));
        let nesting = match (class, enclosing) {
            _ if !session.is_recording() => return,
            (CallClass::State, _) if hidden => return,
            (CallClass::State, _) => Nesting::NoOperation,
            (_, None) => Nesting::Outermost,
            (_, Some(outer)) if session.internals => outer.nesting,
            (_, Some(_)) => return,
        };
        if !thread.may_begin_in(session.id) {
            return ReentrantCalls::count(site.id());
        }
        let head = Head::new(Kind::Exit, site.id(), slot.value().0)
            .with(Flag::Hidden, hidden)
            .with_nesting(nesting);
        keep(Self::located(session.id, thread.context(container), head, Some(node), when));
    }

    #[inline(always)]
    fn located(
        session: SessionId,
        context: Context,
        head: Head,
        node: Option<Arc<Node>>,
        when: When,
    ) -> ManuallyDrop<Self> {
        ManuallyDrop::new(Self {
            session,
            context,
            head,
            node,
            when,
            stage: Stage::Located,
            interrupted: None,
            fails_on_drop: false,
        })
    }

    /// Continues a fast-path call on the slow path.
    pub fn of_fast(fast: &mut FastCall, has_begun: bool) -> ManuallyDrop<Self> {
        let (head, owner, node) = (fast.head, fast.owner, fast.node.take());
        let mut call = Self::located(
            owner.session(),
            owner.context(),
            head.of_exit().widened(),
            node,
            When::Now,
        );
        if has_begun {
            call.stage = if head.is_operation() { Stage::Operation } else { Stage::State };
        }
        call
    }

    /// Begins a state that no attribute declares.
    #[cfg(feature = "tracing")]
    pub fn begin_on(
        thread: &mut Thread,
        container: &crate::record::Handle,
        site: instr_trace::model::SiteId,
        value: instr_trace::model::ValueId,
    ) -> ManuallyDrop<Self> {
        let (node, head) = (Arc::clone(&container.node), Head::new(Kind::Exit, site, value.0));
        let mut call = Self::located(
            node.session.id,
            thread.context(node.id),
            head,
            Some(node),
            container.when,
        );
        call.begin_state(thread);
        call
    }

    /// Ends a state that `begin_on` began, at a time that has passed.
    #[cfg(feature = "tracing")]
    pub fn exit_earlier(&mut self, stamp: instr_trace::journal::Stamp, payload: &[u8]) {
        let has_ticks = matches!(stamp, instr_trace::journal::Stamp::Ticks(_));
        let head = if has_ticks { self.head.backdated() } else { self.head };
        if let Some(node) = self.node.take() {
            thread::with(|thread| thread.write_stamped(&node, self.context, head, stamp, payload));
        }
    }

    pub fn task_id(&self) -> instr_trace::model::TaskId {
        self.context.task_id
    }

    pub fn is_skipped(&self) -> bool {
        self.stage == Stage::Skipped
    }

    #[inline(always)]
    pub fn begin_state(&mut self, thread: &mut Thread) {
        self.stage = Stage::State;
        self.write(thread, Kind::Enter, &[]);
    }

    #[inline(always)]
    fn become_enclosing(&mut self, thread: &mut Thread, class: CallClass) {
        let nesting = if class == CallClass::Collective {
            Nesting::InsideCollective
        } else {
            Nesting::InsideOther
        };
        let own = Enclosing { rank: (self.session, self.context.container), nesting };
        self.interrupted = thread.task.operation.replace(own);
    }

    pub fn enter(&mut self, class: CallClass, fields: &mut Fields) {
        if let Some(seconds) = fields.time {
            self.when = When::At(seconds);
        }
        thread::with(
            #[inline(always)]
            |thread| {
                self.stage = match class {
                    _ if fields.skipped => Stage::Skipped,
                    CallClass::State => Stage::State,
                    _ if fields.lacks_peer => Stage::State,
                    _ => Stage::of_operation(thread),
                };
                if self.is_outermost_operation() {
                    self.become_enclosing(thread, class);
                    if let Some(spent) = self.sample(thread) {
                        spent.put_into(&mut fields.payload);
                    }
                }
                self.write(thread, Kind::Enter, fields.payload.bytes());
            },
        );
        if fields.time.is_some() {
            // An exit that a panic takes can't evaluate the time again.
            self.when = When::Latest;
        }
    }

    #[inline(always)]
    fn is_outermost_operation(&self) -> bool {
        matches!(self.stage, Stage::Operation | Stage::OperationInUnwinding)
            && self.head.nesting() == Nesting::Outermost
    }

    #[inline(always)]
    fn sample(&self, thread: &mut Thread) -> Option<thread::Spent> {
        thread.sample(self.node.as_ref()?, self.when)
    }

    /// With no `outcome`, the call didn't return through the generated code.
    #[inline(always)]
    pub fn exit(&mut self, outcome: Option<Outcome>, payload: &[u8]) {
        thread::with(
            #[inline(always)]
            |thread| {
                let kind = match outcome {
                    _ if self.stage == Stage::Located => return,
                    Some(outcome) => outcome.exit_kind(),
                    None if self.fails_on_drop => Kind::ExitFailed,
                    None if self.stage == Stage::Operation && thread.task.is_unwinding() => {
                        Kind::ExitFailed
                    }
                    None => Kind::Exit,
                };
                self.write(thread, kind, payload);
                if self.is_outermost_operation() {
                    // A task that is cancelled may be dropped by another, whose nesting must stay.
                    if thread.task.lineage.is(self.context.task_id) {
                        thread.task.operation = self.interrupted;
                    }
                    // What it has done since its last real MPI call is work.
                    if !std::mem::take(&mut thread.real.has_superseded) {
                        self.sample(thread);
                    }
                }
                self.node.take().into_iter().for_each(|node| thread.give_back(node));
            },
        );
        self.node = None;
    }

    #[inline(always)]
    fn write(&self, thread: &mut Thread, kind: Kind, payload: &[u8]) {
        let head = self.head.with_kind(kind);
        let Context { container, task_id, parent } = self.context;
        let context = || Context { container, task_id, parent };
        match &self.node {
            None => thread.write_now(self.session, context(), head, payload),
            Some(node) => thread.write_inline(node, context(), head, self.when, payload),
        }
    }
}
