//! Records the time between two polls of a future as a wait, and the wake-up that ends it.

use std::num::NonZeroU64;

use instr_trace::journal::{Context, WaitObject, WaitOutcome, WaitRecord};
use instr_trace::model::{ContainerId, SiteId, TaskId};
use instr_trace::os::waker::Wakers;

use super::{Thread, with};
use crate::built_in::WaitState;
use crate::record::session::running;
use crate::registry::value_of;
use crate::session_id::SessionId;

/// The wait of a suspended future: its tracer, and the context of its records.
#[derive(Clone, Copy)]
pub(crate) struct Suspension(SessionId, Context);

/// What a future's wakers need in order to report a wake-up.
fn token(session: SessionId, task: TaskId) -> Option<NonZeroU64> {
    NonZeroU64::new(u64::from(session.0) << 32 | u64::from(task.0))
}

/// Records that the calling thread wakes the future that has this token.
pub(in crate::record) fn report_wakeup(token: NonZeroU64) {
    let (session, task) = (SessionId((token.get() >> 32) as u32), TaskId(token.get() as u32));
    with(|thread| {
        thread.enter_own_row();
        let current = thread.entered.last().filter(|it| it.session().id == session);
        // The root stands for a waker that is in no container.
        let container = current.filter(|it| it.records_polls()).map(|it| it.node.id);
        let context = thread.context(container.unwrap_or(ContainerId::ROOT));
        thread.write_wait(session, context, wake(task));
    });
}

fn wake(task: TaskId) -> WaitRecord {
    WaitRecord::Wake { object: WaitObject::Task(task.0.into()), count: 1 }
}

impl Thread {
    /// Whether the wake-ups of the future that is being polled may be recorded.
    pub fn wants_wakeups(&self) -> bool {
        match self.entered.last() {
            Some(current) => current.records_polls() && current.session().records_wakeups,
            // The future may yet enter a container.
            None => running::any_records_wakeups(),
        }
    }

    /// Begins the wait of the future that is being polled.
    #[inline(never)]
    pub(super) fn begin_suspension(&mut self, wakers: &Wakers) -> Option<Suspension> {
        let current = self.entered.last().filter(|_| self.wants_wakeups())?;
        let session = current.session().id;
        let own = self.context(current.node.id);
        // The wait of an instrumented future belongs to its innermost span.
        let context = match self.task.left_span {
            Some(span) => Context { task_id: span, parent: own.task_id, ..own },
            None => own,
        };
        let (value, object) =
            (value_of(&WaitState::Suspended), WaitObject::Task(own.task_id.0.into()));
        self.write_wait(session, context, WaitRecord::Begin { value, object: Some(object) });
        if !wakers.arm(token(session, own.task_id)?) {
            let nobody = Context { container: ContainerId::ROOT, ..own };
            self.write_wait(session, nobody, wake(own.task_id));
        }
        Some(Suspension(session, context))
    }

    #[inline(never)]
    pub(super) fn end_suspension(
        &mut self,
        Suspension(session, context): Suspension,
        is_woken: bool,
    ) {
        let outcome = if is_woken { WaitOutcome::Woken } else { WaitOutcome::NotWoken };
        self.write_wait(session, context, WaitRecord::End { outcome });
    }

    #[inline(always)]
    fn write_wait(&mut self, id: SessionId, context: Context, record: WaitRecord) {
        let (head, payload) = record.encode(SiteId::UNKNOWN);
        self.write_on_real_clock(id, context, head, payload.bytes());
    }
}
