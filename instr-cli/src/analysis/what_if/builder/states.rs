//! What the beginning and the end of a state mean for its row.

use std::io;

use instr_trace::model::{Behavior, ContainerId, Role, TypeId, WaitRole};

use super::Builder;
use super::rows::Open;
use crate::analysis::intake::StateId;
use crate::analysis::what_if::queues::is_simulated;
use crate::replay::{StateSet, Step};

/// In seconds.
const LONGEST_GAP_UNDER_LOCK: f64 = 500e-6;

impl Builder<'_> {
    pub(super) fn push(
        &mut self,
        id: ContainerId,
        state: StateId,
        communicator: Option<u32>,
    ) -> io::Result<()> {
        let (def, now) = (&self.states.defs[state], self.now);
        let mut open = Open { kind: def.kind, state, role: def.role, entered: now, gate: None };
        if matches!(def.role, Role::Wait(WaitRole::Start)) {
            // All that came before is part of the wait.
            let row = &mut self.rows[id];
            row.is_spawned = true;
            if !std::mem::replace(&mut row.has_begun, true) {
                row.open.push(open);
                return Ok(());
            }
        }
        self.begin_row(id)?;
        if !self.jobs.is_empty() {
            self.before_push(id, open)?;
        }
        if self.rows[id].has_been_idle_until(now) {
            self.followers.note_idle_time(self.actors.of(id));
        }
        if matches!(def.role, Role::Wait(WaitRole::Declared)) {
            self.followers.note_dependency(self.actors.of(id));
        }
        if self.is_real_mpi && def.role.operation().is_some_and(|it| it.behavior == Behavior::Init)
        {
            self.rows[id].take_for_start_up();
        }
        let (row, is_call) = (&mut self.rows[id], def.role.communicates());
        let is_awaited = |row: &super::Row| row.waits.iter().any(|it| it.ends(state, now));
        let ends_lead = row.lead.is_some_and(|lead| lead < now || lead == now && is_awaited(row));
        let is_within = match def.role {
            _ if row.lead.is_some() => true,
            // The idle time before it is a pause of its own, as until a job arrives.
            Role::Wait(_) if row.open.is_empty() && is_simulated(id, self.actors) => false,
            Role::Wait(_) => row.is_idle_or_in_call(),
            _ if row.is_blocked_through(open) => true,
            _ => !is_call && row.calls > 0,
        };
        if !is_within {
            if !is_call && !matches!(def.role, Role::Wait(_)) {
                self.begin_work(id, &mut open)?;
            }
            self.settle(id)?;
        }
        self.rows[id].open.push(open);
        self.acquire(id, state)?;
        if !is_within {
            self.note_time(id, def.kind)?;
        }
        let row = &mut self.rows[id];
        row.lead.take_if(|_| ends_lead);
        row.calls += u32::from(is_call);
        row.has_called |= is_call;
        row.states.0 |= self.bits[state].0;
        if is_call && row.lead.is_none() {
            self.begin_call(id, open, communicator)?;
        }
        Ok(())
    }

    /// What a state needs before it can begin, if it is no call.
    fn begin_work(&mut self, id: ContainerId, open: &mut Open) -> io::Result<()> {
        self.take_arrivals_for_state(id)?;
        self.await_client(id)?;
        self.enter_team_state(id, open)?;
        self.before_state(id, open.state)
    }

    pub(super) fn pop(&mut self, id: ContainerId, kind: TypeId) -> io::Result<()> {
        let Some(index) = self.rows[id].open.iter().rposition(|open| open.kind == kind) else {
            return Ok(());
        };
        let (row, now) = (&mut self.rows[id], self.now);
        let open = row.open[index];
        row.is_cut_off = now == self.actors.end;
        let is_call = open.role.communicates();
        let is_within = match open.role {
            Role::Wait(role) => !self.end_wait(id, open, role)?,
            _ if row.lead.is_some() => true,
            _ if row.is_blocked_through(open) => true,
            _ if is_call => {
                self.end_call(id, open)?;
                false
            }
            _ if row.calls > 0 => {
                let is_outermost = index > 0 && row.open[index - 1].role.communicates();
                let met = row.waits.iter().map(|it| it.awaited.until).fold(open.entered, f64::max);
                if is_outermost && matches!(open.role, Role::Ordinary) {
                    row.stretch.work += (now - met.max(row.counted)).max(0.0);
                }
                true
            }
            _ => {
                self.end_work(id, open, index)?;
                // Nothing waits for the end of an idle state that only the end of the trace closes.
                let row = &self.rows[id];
                row.is_cut_off && row.activity().is_none() && row.stretch.kind.is_none()
            }
        };
        if !is_within {
            self.settle(id)?;
            self.note_time(id, kind)?;
        }
        if let Some(lock) = self.own_lock(id, open.state) {
            self.flush(id)?;
            self.rows[id].releasing = Some((lock, open.state));
        }
        let row = &mut self.rows[id];
        row.open.remove(index);
        row.calls -= u32::from(is_call);
        if self.bits[open.state] != StateSet::default() {
            row.states.0 = row.open.iter().fold(0, |bits, open| bits | self.bits[open.state].0);
        }
        // What a state has made leaves before anything else happens at this instant.
        if !is_within && !is_call && open.entered < now && matches!(open.role, Role::Ordinary) {
            let actor = self.actors.of(id);
            if self.take_pending(actor, |_| Some(())).is_some() && !self.survey.is_caller[actor] {
                self.give_out(actor, Some(id))?;
            }
        }
        if self.jobs.is_empty() { Ok(()) } else { self.after_pop(id) }
    }

    fn end_work(&mut self, id: ContainerId, open: Open, depth: usize) -> io::Result<()> {
        if matches!(open.role, Role::Idle) {
            self.take_arrivals_for_state(id)?;
        }
        // Another writer's state may turn out to have waited.
        self.need_awaited(id, open)?;
        self.leave_team_state(id, open)?;
        self.after_state(id, depth)
    }

    /// The lock that an open state runs under, unless one around it has that.
    fn own_lock(&self, id: ContainerId, state: StateId) -> Option<u8> {
        let (locks, open) = (&self.locking.locks, self.rows[id].open.iter());
        let lock = locks.get(&state)?;
        (open.filter(|it| locks.get(&it.state) == Some(lock)).count() == 1).then_some(*lock)
    }

    /// Two different states under one lock that directly follow each other are one critical section.
    fn acquire(&mut self, id: ContainerId, state: StateId) -> io::Result<()> {
        let (own, row) = (self.own_lock(id, state), &mut self.rows[id]);
        let Some(lock) = own else {
            let is_wait = matches!(self.states.defs[state].role, Role::Wait(WaitRole::Ready));
            return if row.releasing.is_some() && !is_wait { self.flush(id) } else { Ok(()) };
        };
        let goes_on = row.releasing.is_some_and(|last| last.0 == lock && last.1 != state);
        if goes_on && row.unwritten_work() < LONGEST_GAP_UNDER_LOCK {
            row.releasing = None;
            return Ok(());
        }
        self.emit(id, Step::Acquire { lock, time: self.now })
    }

    /// The states that the analysis has added have the root's type, and are in no timeline. A step
    /// would turn slack into blocked time, release a lock, and make work of a real MPI's start.
    fn note_time(&mut self, id: ContainerId, kind: TypeId) -> io::Result<()> {
        let row = &self.rows[id];
        if self.keeps_timeline
            && kind != TypeId::ROOT
            && (row.has_called || !self.is_real_mpi || self.actors.rank(id).is_none())
            && row.slack == 0.0
            && row.releasing.is_none()
        {
            self.emit(id, Step::Time(self.now))?;
        }
        Ok(())
    }
}
