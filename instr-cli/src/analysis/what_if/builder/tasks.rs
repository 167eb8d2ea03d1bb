//! Asynchronous tasks run on the threads that ran them, in the same order. A poll comes after the
//! task's last one, and after its wake-up.

use std::io;

use instr_trace::model::{ContainerId, WaitKind};
use rustc_hash::FxHashMap;

use super::Builder;
use super::waits::{Mark, Timer};
use crate::replay::{Edge, GateId, StateSet, Step, StretchKind};

/// An executor wakes the task that awaits another within this time after that one has finished.
const JOIN_SECONDS: f64 = 0.0005;

#[derive(Default)]
struct Host {
    /// How many polls it is in.
    polls: u32,
    /// When its last poll ended, unless that task was suspended.
    finished: Option<f64>,
    has_suspended: bool,
    /// The states that it was in as its last poll ended.
    states: StateSet,
}

/// A task between two polls.
#[derive(Clone, Copy)]
struct Suspended {
    /// The gate at which its thread arrived when it was suspended, and the time of that.
    since: (GateId, f64),
    states: StateSet,
    woken: Option<Woken>,
}

#[derive(Clone, Copy)]
enum Woken {
    /// By the flow that arrives at this gate.
    By(GateId),
    /// By a timer or by I/O, at this time.
    At(f64),
}

#[derive(Default)]
pub(super) struct Tasks {
    hosts: FxHashMap<ContainerId, Host>,
    /// The thread that polled each lane last.
    polled_by: FxHashMap<ContainerId, ContainerId>,
    suspended: FxHashMap<ContainerId, Suspended>,
    /// For a timeline, all changes of `polled_by`.
    pub history: FxHashMap<ContainerId, Vec<(f64, ContainerId)>>,
}

impl Tasks {
    /// The row whose flow does what a trace shows on this one.
    pub fn host_of(&self, row: ContainerId) -> ContainerId {
        self.polled_by.get(&row).copied().unwrap_or(row)
    }
}

impl Builder<'_> {
    pub(super) fn begin_poll(&mut self, id: ContainerId, lane: ContainerId) -> io::Result<()> {
        let host = self.tasks.hosts.entry(id).or_default();
        *host = Host { polls: host.polls + 1, ..Host::default() };
        if self.tasks.polled_by.insert(lane, id) != Some(id) && self.keeps_timeline {
            self.tasks.history.entry(lane).or_default().push((self.now, id));
        }
        let Some(Suspended { since: (gate, since), states, woken }) =
            self.tasks.suspended.remove(&lane)
        else {
            return Ok(());
        };
        self.reach(id)?;
        let mut delay = 0.0;
        if let Some(Woken::At(time)) = woken {
            // The executor's wait was for this task, whose pause is as long as it was.
            let row = &mut self.rows[id];
            row.counted -= std::mem::take(&mut row.slack);
            delay = time - since;
        }
        let edge = Edge::to_wake_up(gate, 1, WaitKind::Task);
        self.need(id, Step::Await(Edge { delay: (delay, states), ..edge }), StretchKind::Wait)?;
        if let Some(Woken::By(gate)) = woken {
            self.need(id, Step::Await(Edge { gate, ..edge }), StretchKind::Wait)?;
        }
        self.settle(id)
    }

    pub(super) fn end_poll(&mut self, id: ContainerId) {
        let host = self.tasks.hosts.entry(id).or_default();
        host.polls = host.polls.saturating_sub(1);
        host.states = self.rows[id].states;
        host.finished = (!host.has_suspended).then_some(self.now);
    }

    pub(super) fn suspend(
        &mut self,
        lane: ContainerId,
        until: f64,
        cause: ContainerId,
    ) -> io::Result<()> {
        let Some(&id) = self.tasks.polled_by.get(&lane) else { return Ok(()) };
        let host = self.tasks.hosts.entry(id).or_default();
        let states = StateSet(self.rows[id].states.0 | host.states.0);
        (host.has_suspended, host.finished) = (true, None);
        let (gate, offset) = (self.new_gate(), self.reach(id)?);
        self.emit(id, Step::Arrive { gate, time: self.now, offset, single: true })?;
        self.tasks
            .suspended
            .insert(lane, Suspended { since: (gate, self.now), states, woken: None });
        if cause != lane {
            self.set_timer(until, Timer::Woken { lane, cause });
        }
        Ok(())
    }

    pub(super) fn wake_task(
        &mut self,
        lane: ContainerId,
        cause: ContainerId,
        gate: GateId,
    ) -> io::Result<()> {
        let now = self.now;
        let is_timed = self.tasks.hosts.get_mut(&cause).is_some_and(|host| {
            host.polls == 0 && host.finished.take().is_none_or(|at| now - at > JOIN_SECONDS)
        });
        let mark = Mark { row: self.tasks.host_of(cause), gate, is_awaited: true, role: None };
        let Some(task) = self.tasks.suspended.get_mut(&lane) else { return Ok(()) };
        task.woken = Some(if is_timed { Woken::At(now) } else { Woken::By(gate) });
        if !is_timed {
            return self.mark(mark);
        }
        if self.rows[cause].slack > 0.0 {
            // The executor's wait was for this task's timer, whichever thread polls the task next.
            let (suspension, since) = std::mem::replace(&mut task.since, (gate, now));
            let edge = Edge::to_wake_up(suspension, 1, WaitKind::Task);
            let timer = Step::Await(Edge { delay: (now - since, task.states), ..edge });
            self.reach(cause)?;
            let row = &mut self.rows[cause];
            row.counted -= std::mem::take(&mut row.slack);
            self.need(cause, timer, StretchKind::Wait)?;
            self.settle(cause)?;
            self.mark(mark)?;
        }
        Ok(())
    }
}
