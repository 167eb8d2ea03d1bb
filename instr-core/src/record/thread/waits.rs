//! Records when a thread doesn't run, and when it wakes others.

use std::sync::Arc;

use instr_trace::journal::{Context, Stamp, WaitObject, WaitOutcome, WaitRecord};
use instr_trace::model::{ContainerId, SiteId};
use instr_trace::os::counter::TickSource;

use super::Thread;
use super::meter::{Loss, Meter};
use crate::built_in::WaitState;
use crate::record::Handle;
use crate::record::containers::When;
use crate::registry::value_of;
use crate::session_id::SessionId;

const NOT_WOKEN: WaitRecord = WaitRecord::End { outcome: WaitOutcome::NotWoken };

/// In ticks. A wait that never blocked is hidden, and so counts as running time.
const LONGEST_SKIPPED_WAIT: u64 = 1 << 16;

/// How another thread has started this one.
#[derive(Clone, Copy)]
pub(crate) struct Spawn {
    /// What the other thread has woken.
    pub object: WaitObject,
    /// The ticks before that, and those at which this thread first ran.
    pub requested: u64,
    pub started: u64,
}

/// Where a thread's waits go.
#[derive(Clone, Copy)]
struct Target {
    session: SessionId,
    context: Context,
}

/// A wait whose beginning is recorded.
#[derive(Clone, Copy)]
pub(crate) struct OpenWait {
    target: Target,
    /// The thread's own row, if the wait is in another container.
    own_row: Option<Target>,
    began: u64,
    /// When its state begins, which may be at the yields before it.
    shown_from: u64,
}

pub(super) struct Watch {
    pub meter: Meter,
    /// It is recorded if the thread's own row is its first container.
    spawn: Option<Spawn>,
    /// The container that it has left last.
    left: Option<(SessionId, ContainerId)>,
}

impl Watch {
    pub const fn new() -> Self {
        Self { meter: Meter::new(), spawn: None, left: None }
    }
}

impl Thread {
    /// The current container, if its tracer records waits.
    fn wait_target(&mut self) -> Option<Target> {
        let Handle { node, when } = self.entered.last()?;
        let session = &*node.session;
        let is_shown = session.records_waits() && !session.is_paused() && *when == When::Now;
        if !is_shown || !self.may_begin_in(session.id) {
            return None;
        }
        let (session, container) = (session.id, node.id);
        // A thread's waits are on its own row itself, whichever task it runs.
        let context = match &self.row {
            Some(row) if Arc::ptr_eq(&row.node, node) => {
                Context { container, ..Context::default() }
            }
            _ => self.context(container),
        };
        Some(Target { session, context })
    }

    /// The thread's own row, if it has one and works for another container now. The row must show
    /// when the thread doesn't run there either, or that time would count as its running time.
    fn own_row_beside(&self, current: Target) -> Option<Target> {
        let row = &self.row.as_ref()?.node;
        let is_other = row.session.id == current.session && row.id != current.context.container;
        let context = Context { container: row.id, ..Context::default() };
        (is_other && !row.is_rank).then_some(Target { session: current.session, context })
    }

    fn write_thread_wait(
        &mut self,
        Target { session, context }: Target,
        ticks: u64,
        record: WaitRecord,
    ) {
        let (head, mut payload) = record.encode(SiteId::UNKNOWN);
        crate::record::census::add_fields(record, &mut payload);
        self.write_by_id(session, context, head, Stamp::Ticks(ticks), payload.bytes());
    }

    /// To be called before each record at `now` for a tracer that watches threads.
    #[inline(always)]
    pub(super) fn measure(&mut self, now: u64) {
        if now >= self.watch.meter.deadline {
            if self.real.rank.is_some() { self.find_pause(now) } else { self.write_loss(now) }
        }
        self.watch.meter.last_record = now;
    }

    #[cold]
    fn write_loss(&mut self, now: u64) {
        let loss = self.watch.meter.measure(now);
        self.write_parts(loss, now);
    }

    /// Only the lengths of these times are known, so they are put at the end of the gap.
    fn write_parts(&mut self, Loss { blocked, ready, yielded }: Loss, end: u64) {
        let mut began = end - blocked - ready - yielded;
        let Some(target) = (began < end).then(|| self.wait_target()).flatten() else { return };
        let own_row = self.own_row_beside(target);
        let parts =
            [(WaitState::Blocked, blocked), (WaitState::Ready, ready), (WaitState::Yield, yielded)];
        for (state, ticks) in parts.into_iter().filter(|part| part.1 > 0) {
            let during = [began, began + ticks];
            let value = value_of(&state);
            self.write_thread_wait(target, during[0], WaitRecord::Begin { value, object: None });
            own_row.inspect(|&row| {
                self.write_thread_wait(row, during[0], WaitRecord::Begin { value, object: None });
                self.write_thread_wait(row, during[1], NOT_WOKEN);
            });
            self.write_thread_wait(target, during[1], NOT_WOKEN);
            began += ticks;
        }
    }

    /// Counts the time since `began`, which the thread has spent in `sched_yield`.
    pub fn note_yield(&mut self, began: u64) {
        self.watch.meter.add_yield(TickSource::best().ticks().saturating_sub(began));
    }

    /// Records what the thread has lost since its last record, as its tracer is about to end.
    pub fn measure_at_end(&mut self) {
        if self.wait_target().is_some() {
            self.measure(TickSource::best().ticks());
        }
    }

    /// To be called before `next` becomes the current container.
    pub(super) fn watch_entry(&mut self, next: &Handle) {
        self.watch.spawn = None;
        if next.session().watches_threads() {
            self.measure(TickSource::best().ticks());
        }
    }

    /// To be called before the thread leaves its current container.
    pub(super) fn watch_exit(&mut self) {
        let current = self.entered.last().filter(|it| it.session().watches_threads());
        if let Some(current) = current {
            self.watch.left = Some((current.session().id, current.node.id));
            self.measure(TickSource::best().ticks());
        }
    }

    /// Lets the thread's new row begin when the thread was started. Returns the ticks at which it
    /// first ran, if they are known. What it has lost since is left for its next record to measure.
    pub(super) fn write_start(&mut self, row: &Handle) -> Option<u64> {
        let session = &row.node.session;
        let is_shown = |_: &Spawn| session.watches_threads() && !session.is_paused();
        let Spawn { object, requested, started } = self.watch.spawn.take().filter(is_shown)?;
        self.begin_block(session);
        let context = Context { container: row.node.id, ..Context::default() };
        let target = Target { session: session.id, context };
        let begin = WaitRecord::Begin { value: value_of(&WaitState::Start), object: Some(object) };
        self.write_thread_wait(target, requested, begin);
        self.write_thread_wait(target, started, WaitRecord::End { outcome: WaitOutcome::Woken });
        self.watch.meter.last_record = started;
        Some(started)
    }

    pub fn note_spawn(&mut self, spawn: Spawn) {
        self.watch.spawn = Some(spawn);
        self.measure(spawn.started);
    }

    /// A thread that has no container gets its row here, if `may_get_row`.
    pub fn begin_wait(
        &mut self,
        state: WaitState,
        object: Option<WaitObject>,
        may_get_row: bool,
    ) -> Option<OpenWait> {
        if may_get_row {
            self.enter_own_row();
        }
        let (target, now) = (self.wait_target()?, TickSource::best().ticks());
        let mut began = now;
        if now >= self.watch.meter.deadline {
            let loss = self.watch.meter.measure(now);
            // Channels and pools yield several times before they park, which is part of the wait.
            let lead = if matches!(state, WaitState::Wait) { loss.yielded } else { 0 };
            began -= lead;
            self.write_parts(Loss { yielded: loss.yielded - lead, ..loss }, began);
        }
        let (own_row, value) = (self.own_row_beside(target), value_of(&state));
        self.write_thread_wait(target, began, WaitRecord::Begin { value, object });
        if let Some(row) = own_row {
            let value = value_of(&WaitState::Blocked);
            self.write_thread_wait(row, began, WaitRecord::Begin { value, object: None });
        }
        self.watch.meter.last_record = now;
        Some(OpenWait { target, own_row, began: now, shown_from: began })
    }

    pub fn end_wait(&mut self, wait: OpenWait, outcome: WaitOutcome) {
        let ended = TickSource::best().ticks();
        // The thread was woken before it reached the kernel, but has lost its core on the way.
        let is_long = ended.saturating_sub(wait.shown_from) >= LONGEST_SKIPPED_WAIT;
        let outcome =
            if outcome == WaitOutcome::Skipped && is_long { WaitOutcome::Woken } else { outcome };
        wait.own_row.inspect(|&row| self.write_thread_wait(row, ended, NOT_WOKEN));
        self.write_thread_wait(wait.target, ended, WaitRecord::End { outcome });
        self.watch.meter.skip_wait(wait.began, ended);
    }

    /// A thread that has only worked in other containers than a row of its own still speaks for
    /// the last of them, as when it ends.
    pub fn wake(&mut self, object: WaitObject, count: u32, may_get_row: bool) {
        let left = self.watch.left.filter(|_| self.entered.is_empty() && self.row.is_none());
        let target = match left {
            Some((session, container)) => self
                .may_begin_in(session)
                .then(|| Target { session, context: self.context(container) }),
            None => {
                if may_get_row {
                    self.enter_own_row();
                }
                self.wait_target()
            }
        };
        if let Some(target) = target {
            let now = TickSource::best().ticks();
            self.measure(now);
            self.write_thread_wait(target, now, WaitRecord::Wake { object, count });
        }
    }
}
