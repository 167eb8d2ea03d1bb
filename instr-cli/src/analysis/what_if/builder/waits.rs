//! The dependencies that a trace states: the cause arrives at a gate, and the waiter awaits it.

use std::io;

use instr_trace::model::{Behavior, ContainerId, Role, WaitKind, WaitRole};

use super::Builder;
use super::jobs::Jobs;
use super::rows::Open;
use crate::analysis::intake::StateId;
use crate::analysis::what_if::points::Awaited;
use crate::replay::{Edge, GateId, JobId, Step, StretchKind};

/// Among more points of one actor at one instant, the one that explains a wait isn't looked for.
const MOST_SEARCHED: usize = 8;

/// A dependency that the trace gives a state of the row.
#[derive(Clone, Copy)]
pub(super) struct Wait {
    pub awaited: Awaited,
    since: f64,
    gate: GateId,
    /// Whether the cause arrives at that gate. Otherwise a message or a collective says the same.
    is_marked: bool,
}

impl Wait {
    pub fn ends(&self, state: StateId, entered: f64) -> bool {
        (self.awaited.state, self.awaited.entered) == (state, entered)
    }
}

pub(super) enum Timer {
    /// The cause of the row's wait does what it needs.
    Met(ContainerId),
    /// A thread ends, which `parent` has started.
    Ended { child: ContainerId, parent: ContainerId },
    /// `cause` wakes the task on `lane`.
    Woken { lane: ContainerId, cause: ContainerId },
}

/// A row's arrival at a gate that one other waits for.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub row: ContainerId,
    pub gate: GateId,
    /// Whether the other is waiting already.
    pub is_awaited: bool,
    /// The role of its wait.
    pub role: Option<WaitRole>,
}

pub(super) fn wake_up(gate: GateId, arrivals: u32, kind: WaitKind) -> Step {
    Step::Await(Edge::to_wake_up(gate, arrivals, kind))
}

impl Builder<'_> {
    pub(super) fn begin_awaiting(&mut self, id: ContainerId, awaited: Awaited) {
        let (role, since) = (self.states.defs[awaited.state].role, self.now);
        let place = self.rows[id].innermost().map(|open| open.state);
        let is_for_lock = |role| self.locking.lock_waits.contains(&(role, place));
        let is_marked = !matches!(role, Role::Wait(role) if is_for_lock(role))
            && !self.queues.is_for_resource(awaited.state);
        let gate = self.set_timer(awaited.until, Timer::Met(id));
        self.rows[id].waits.push(Wait { awaited, since, gate, is_marked });
        if awaited.kind == WaitKind::Task && awaited.cause != id {
            self.rows[awaited.cause].last_client = Some((id, since));
        }
        if self.is_for_job(awaited) {
            self.jobs.entry(awaited.cause).or_default().expect(JobId::of(awaited.until));
        }
        if since < awaited.entered {
            self.pending_of(id).leads.push((id, awaited.entered));
        }
    }

    /// A container that has been idle without saying why, and starts to work at the very instant at
    /// which another begins to wait for it, is a server. It has waited for that client.
    pub(super) fn await_client(&mut self, id: ContainerId) -> io::Result<()> {
        let (row, now) = (&self.rows[id], self.now);
        let is_unexplained = row.has_been_idle_until(now) && row.stretch.kind.is_none();
        let Some((client, _)) = row.last_client.filter(|it| it.1 == now && is_unexplained) else {
            return Ok(());
        };
        let gate = self.new_gate();
        self.pending_of(client).marks.push(Mark {
            row: client,
            gate,
            is_awaited: true,
            role: None,
        });
        self.need(id, wake_up(gate, 1, WaitKind::Task), StretchKind::Wait)
    }

    /// Begins the stretch of a call that the row polls or is idle for until it is `entered`.
    pub(super) fn begin_lead(&mut self, id: ContainerId, entered: f64) {
        let row = &mut self.rows[id];
        row.has_begun = true;
        if row.calls == 0 {
            self.count(id, self.now);
        }
        self.rows[id].lead = Some(entered);
    }

    pub(super) fn fire(&mut self, gate: GateId, timer: Timer) -> io::Result<()> {
        match timer {
            Timer::Met(id) => return self.meet(id, gate),
            Timer::Ended { child, parent } => {
                self.mark(Mark { row: child, gate, is_awaited: false, role: None })?;
                self.rows[parent].children.get_or_insert_default().ended.push(gate);
            }
            Timer::Woken { lane, cause } => return self.wake_task(lane, cause, gate),
        }
        Ok(())
    }

    fn meet(&mut self, id: ContainerId, gate: GateId) -> io::Result<()> {
        let Some(index) = self.rows[id].waits.iter().position(|wait| wait.gate == gate) else {
            return Ok(());
        };
        let wait = self.rows[id].waits[index];
        let cause = self.tasks.host_of(wait.awaited.cause);
        let is_idle_server = self.jobs.get(&id).is_some_and(Jobs::is_idle);
        if !wait.is_marked || cause == id || is_idle_server || self.is_explained(id, wait.awaited) {
            self.rows[id].waits[index].is_marked = false;
            return Ok(());
        }
        let role = match self.states.defs[wait.awaited.state].role {
            Role::Wait(role) => Some(role),
            _ => None,
        };
        if role == Some(WaitRole::Start) && !self.points.joined.contains(&id) {
            let end = self.actors.spans[id].end.max(self.now.next_up());
            self.set_timer(end, Timer::Ended { child: id, parent: cause });
        }
        let place = self.rows[id].innermost().map(|open| open.state);
        let is_at_barrier = |row| self.locking.barriers.contains(&(row, place));
        let is_barrier = role == Some(WaitRole::Wait) && is_at_barrier(id) && is_at_barrier(cause)
            || self.queues.barriers.contains(&wait.awaited.state);
        if role == Some(WaitRole::Declared) && !is_barrier && !self.is_for_job(wait.awaited) {
            self.fixed_waits.insert(wait.awaited.state);
        }
        if is_barrier && wait.since < self.now {
            // The waiter has been there since its stretch began.
            let (arrival, time) = (self.new_gate(), self.rows[id].counted);
            self.emit(id, Step::Arrive { gate: arrival, time, offset: 0.0, single: true })?;
            self.reach(cause)?;
            self.need(cause, wake_up(arrival, 1, WaitKind::Thread), StretchKind::Wait)?;
            self.settle(cause)?;
        }
        let is_awaited = wait.since < self.now;
        self.pending_of(cause).marks.push(Mark { row: cause, gate, is_awaited, role });
        Ok(())
    }

    /// Whether a message or a collective that the row is in gives it this dependency too.
    fn is_explained(&mut self, id: ContainerId, awaited: Awaited) -> bool {
        let (waiter, actors) = (self.actors.of(id), self.actors);
        let behavior = self.states.defs[awaited.state].role.operation().map(|it| it.behavior);
        let has_link = |builder: &mut Self, is_send: bool| {
            let found = builder.take_pending(awaited.cause, |pending| {
                let ends = if is_send { &pending.departures } else { &pending.posts };
                Some(
                    ends.len() > MOST_SEARCHED
                        || ends.iter().any(|it| actors.of(it.1.peer) == waiter),
                )
            });
            found == Some(true)
        };
        match (awaited.kind, behavior) {
            (WaitKind::Thread | WaitKind::Task, _) | (_, None) => false,
            _ if self.rows[id].collective.is_some_and(|it| self.collectives.explains_wait(&it)) => {
                true
            }
            (_, Some(Behavior::Probe { .. })) => false,
            (WaitKind::LateSender, _) => self.rows[id].is_in_call() && has_link(self, true),
            (WaitKind::LateReceiver, _) => has_link(self, false),
            _ => false,
        }
    }

    pub(super) fn mark(
        &mut self,
        Mark { row: id, gate, is_awaited, role }: Mark,
    ) -> io::Result<()> {
        if role == Some(WaitRole::Start) {
            self.start_child(id)?;
        }
        let (mut time, mut offset) = (self.now, 0.0);
        if is_awaited {
            offset = self.reach(id)?;
        } else {
            // It may have ended, or have begun to wait, since it did what is needed.
            self.begin_row(id)?;
            if self.rows[id].activity().is_some() {
                self.count(id, self.now.min(self.actors.spans[self.actors.of(id)].end));
            }
            time = self.rows[id].counted;
        }
        self.emit(id, Step::Arrive { gate, time, offset, single: true })
    }

    /// Has the row's stretch wait for what the trace says that a state waited for, and returns that.
    pub(super) fn need_awaited(
        &mut self,
        id: ContainerId,
        open: Open,
    ) -> io::Result<Option<(WaitKind, f64)>> {
        let (row, now) = (&mut self.rows[id], self.now);
        if row.waits.is_empty() {
            return Ok(None);
        }
        let is_own = |wait: &Wait| wait.ends(open.state, open.entered) && wait.awaited.until <= now;
        let index = row.waits.iter().position(is_own);
        let wait = index.map(|index| row.waits.remove(index));
        // The state of any other may run on another row.
        let is_open = |wait: &Wait| row.open.iter().any(|it| wait.ends(it.state, it.entered));
        row.waits.retain(|wait| wait.awaited.entered >= now || is_open(wait));
        let Some(Wait { awaited: Awaited { kind, until, .. }, gate, is_marked, .. }) = wait else {
            return Ok(None);
        };
        let is_wake_up = matches!(kind, WaitKind::Thread | WaitKind::Task);
        if is_marked && is_wake_up {
            self.need(id, wake_up(gate, 1, kind), StretchKind::Wait)?;
        } else if is_marked {
            let edge = Edge { hops: 1, ..Edge::to_wake_up(gate, 1, kind) };
            let is_file =
                matches!(open.role.operation().map(|it| it.behavior), Some(Behavior::Transfer(_)))
                    && self.rows[id].stretch.kind.is_none();
            self.need(
                id,
                Step::Await(edge),
                if is_file { StretchKind::Local } else { StretchKind::Network },
            )?;
        }
        Ok(Some((kind, until)))
    }

    /// Ends a state of the type `WAIT`, and returns whether the row's time is to be counted now.
    pub(super) fn end_wait(
        &mut self,
        id: ContainerId,
        open: Open,
        role: WaitRole,
    ) -> io::Result<bool> {
        let is_own_stretch =
            self.rows[id].activity().is_none() && !self.rows[id].is_idle_or_in_call();
        // A rank's waits have no causes. It is taken to have joined the threads that have ended meanwhile.
        let has_joined = self.rows[id].children.as_ref().is_some_and(|it| !it.ended.is_empty());
        if role == WaitRole::Blocked && has_joined && self.actors.rank(id).is_some() {
            for gate in self.rows[id].children.take().into_iter().flat_map(|it| it.ended) {
                self.need(id, wake_up(gate, 1, WaitKind::Thread), StretchKind::Wait)?;
            }
        }
        let row = &mut self.rows[id];
        // A loop of timeouts would have ended as soon as its wake-up came.
        if is_own_stretch
            && role == WaitRole::Wait
            && !row.waits.is_empty()
            && row.has_mostly_timed_out()
        {
            row.counted -= std::mem::take(&mut row.slack);
        }
        let waited = self.need_awaited(id, open)?;
        let row = &mut self.rows[id];
        let is_cancelled = waited.is_none() && !row.is_cut_off && open.entered < self.now;
        self.cancelled_waits += u64::from(role == WaitRole::Declared && is_cancelled);
        let is_for_lock =
            self.locking.lock_waits.contains(&(role, row.innermost().map(|it| it.state)));
        if waited.is_some() && self.queues.is_for_resource(open.state) {
            row.counted = self.now;
        } else if is_own_stretch && row.stretch.kind.is_none() {
            // A wait for a lock is decided anew, and one that lasts until the end is for nothing.
            if is_for_lock && (waited.is_some() || role == WaitRole::Lock) {
                row.counted = self.now;
            } else if row.is_cut_off && waited.is_none() {
                return Ok(false);
            } else if role == WaitRole::Wait && waited.is_none() {
                row.slack += self.now - std::mem::replace(&mut row.counted, self.now);
            }
        }
        let Some((_, until)) = waited else { return Ok(!row.is_idle_or_in_call()) };
        if until > open.entered && role.kind() == WaitKind::Thread {
            self.samples.add_wake_up(self.now - until);
        }
        if matches!(role, WaitRole::Wait | WaitRole::Join) {
            self.join_children(id)?;
        }
        Ok(true)
    }

    /// Has a row's stretch end when `leader` is where it is now.
    pub(super) fn follow(&mut self, id: ContainerId, leader: ContainerId) -> io::Result<()> {
        let gate = self.new_gate();
        self.mark(Mark { row: leader, gate, is_awaited: true, role: None })?;
        self.need(id, wake_up(gate, 1, WaitKind::Thread), StretchKind::Wait)?;
        self.settle(id)
    }
}
