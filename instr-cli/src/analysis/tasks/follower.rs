//! Replays the states and the polls of all rows in time order.

use std::io;

use instr_trace::model::{ContainerId, IdVec, Role, TypeId, WaitRole};
use instr_trace::spill::Tape;

use super::history::History;
use super::path::PathRecords;
use super::polls::{OuterPoll, PollSums, Task};
use super::wakeups::{Finished, WaitSums};
use super::{Party, TaskRecords};
use crate::analysis::intake::{Actors, Record, StateId, States, Step};
use crate::analysis::profile::Profile;

/// An open state.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub state: StateId,
    pub began: f64,
    /// Unique among all frames.
    serial: u64,
    /// The row that runs it, and since when. `None` while it is suspended.
    host: Option<(ContainerId, f64)>,
}

#[derive(Default)]
pub(super) struct Row {
    /// The states that lie on it.
    pub frames: Vec<Frame>,
    /// The states that it runs, each with the row that it lies on. The last has the self time.
    pub running: Vec<(ContainerId, Frame)>,
    /// The polls that it is in, each with its lane and the depth of its first state there.
    pub polls: Vec<(ContainerId, usize)>,
    /// The hosts of the polls of its states that are under way.
    pub polled_by: Vec<ContainerId>,
    /// The roles of its open waits.
    pub waits: Vec<WaitRole>,
    /// When it was last blocked.
    pub unblocked: Option<f64>,
    counted: f64,
    pub history: History,
    /// The task whose outermost state lies on it.
    pub task: Option<Task>,
    /// The row and the outermost state of the task that its states are part of.
    pub part_of: Option<(ContainerId, StateId)>,
    /// The time for which it has been suspended since its last wake-up.
    pub unexplained: f64,
    pub outer_poll: Option<OuterPoll>,
    /// When it last began a poll.
    pub last_poll: Option<f64>,
    pub finished: Option<Finished>,
}

/// What [`follow`] finds.
pub struct Followed {
    /// The states as their hosts run them.
    pub hosted: Tape<Record>,
    /// For each state, the time for which it is the innermost of a suspended task.
    pub(super) suspended: IdVec<StateId, f64>,
    pub(super) polls: PollSums,
    pub(super) waits: WaitSums,
    pub(super) path: PathRecords,
}

pub(super) struct Follower<'a, 'p> {
    pub states: &'a States,
    pub actors: &'a Actors<'a>,
    pub tasks: &'a TaskRecords,
    apart: &'a [TypeId],
    profile: &'a mut Profile<'p>,
    pub rows: IdVec<ContainerId, Row>,
    serial: u64,
    pub result: Followed,
}

/// Makes the profile of a trace that has tasks.
pub fn follow(
    (records, tasks): (&Tape<Record>, &TaskRecords),
    (states, actors, apart): (&States, &Actors<'_>, &[TypeId]),
    profile: &mut Profile<'_>,
) -> io::Result<Followed> {
    let result = Followed {
        hosted: Tape::default(),
        suspended: states.defs.map(|_| 0.0),
        polls: PollSums::default(),
        path: PathRecords::default(),
        waits: WaitSums::new(tasks, actors),
    };
    let rows = actors.spans.map(|span| Row { counted: span.start, ..Row::default() });
    let mut follower = Follower { states, actors, tasks, apart, profile, rows, serial: 0, result };
    let mut wakeups = tasks.wakeups.items();
    let mut next = wakeups.next()?;
    records.for_each(|record| {
        while let Some(wakeup) = next.filter(|next| next.time <= record.time) {
            follower.wake(wakeup)?;
            next = wakeups.next()?;
        }
        follower.take(record)
    })?;
    Ok(follower.result)
}

impl Follower<'_, '_> {
    fn take(&mut self, record: Record) -> io::Result<()> {
        let Record { time, row, step } = record;
        self.count(time, row);
        match step {
            Step::Push(state) | Step::Join(state, _) => match self.states.defs[state].role {
                Role::Wait(role) => self.begin_wait(record, role),
                _ => self.push(record, state),
            },
            Step::Pop(kind) if self.states.is_wait_type(kind) => self.end_wait(record),
            Step::Pop(kind) => self.pop(time, row, kind),
            Step::Poll { lane, depth, states } => {
                self.begin_poll((time, row), (lane, depth as usize), states as usize)
            }
            Step::PollEnd => self.end_poll(time, row),
            Step::Repeat(kind, calls) => {
                self.profile.repeat(row, kind, calls);
                Ok(())
            }
            Step::Place { .. } => Ok(()),
        }
    }

    fn begin_wait(&mut self, record: Record, role: WaitRole) -> io::Result<()> {
        let row = &mut self.rows[record.row];
        row.waits.push(role);
        row.finished.take_if(|_| role != WaitRole::Ready);
        if role == WaitRole::Suspended { Ok(()) } else { self.result.hosted.push(&record) }
    }

    fn end_wait(&mut self, record: Record) -> io::Result<()> {
        let row = &mut self.rows[record.row];
        match row.waits.pop() {
            Some(WaitRole::Suspended) => return Ok(()),
            Some(WaitRole::Ready | WaitRole::Start) => {}
            _ => row.unblocked = Some(record.time),
        }
        self.result.hosted.push(&record)
    }

    /// Whether only tasks have states on the row.
    pub fn is_shared(&self, row: ContainerId) -> bool {
        Some(self.actors.of(row)) == self.tasks.shared
    }

    pub fn party(&self, row: ContainerId) -> Party {
        let at = &self.rows[row];
        let outermost = at.part_of.map(|task| task.1).or(at.frames.first().map(|it| it.state));
        outermost
            .filter(|_| self.is_shared(row))
            .map_or(Party::Actor(self.actors.of(row)), Party::Task)
    }

    /// Counts a row's time, up to a change of its states or of what it runs.
    pub fn count(&mut self, time: f64, id: ContainerId) {
        let seconds = time - self.rows[id].counted;
        if seconds <= 0.0 {
            return;
        }
        self.rows[id].counted = time;
        let (row, is_apart) =
            (&self.rows[id], |it: &Frame| self.apart.contains(&self.states.defs[it.state].kind));
        let suspended = row.frames.iter().rfind(|it| !is_apart(it)).filter(|it| it.host.is_none());
        let suspended = suspended.map(|frame| frame.state);
        let running = row.running.iter().rfind(|it| !is_apart(&it.1)).copied();
        if let Some(state) = suspended {
            let cause = (self.party(id), Some(state));
            self.result.suspended[state] += seconds;
            self.rows[id].unexplained += seconds;
            self.rows[id].history.add(cause, seconds);
        }
        if let Some((lane, Frame { state, began, .. })) = running {
            let cause = (self.party(lane), Some(state));
            self.profile.add_self_time((lane, state, began), id, seconds);
            // The lane's history has this time already if a suspended state lies on top of it.
            if self.rows[lane].frames.last().is_some_and(|top| top.host.is_some()) {
                self.rows[lane].history.add(cause, seconds);
            }
            self.rows[id].count_in_poll(state, seconds);
        } else if self.rows[id].frames.is_empty() && !self.is_shared(id) {
            let cause = (self.party(id), None);
            self.rows[id].history.add(cause, seconds);
        }
    }

    fn push(&mut self, Record { time, row, step }: Record, state: StateId) -> io::Result<()> {
        self.serial += 1;
        let own = (!self.is_shared(row)).then_some(row);
        let host = self.rows[row].polled_by.last().copied().or(own);
        host.into_iter().for_each(|host| self.count(time, host));
        self.profile.skip_to(time, row);
        self.profile.push(time, row, state, self.states.defs[state].kind);
        let frames = &mut self.rows[row].frames;
        frames.push(Frame { state, began: time, serial: self.serial, host: None });
        let index = frames.len() - 1;
        if self.is_shared(row) {
            self.note_innermost(time, row)?;
            host.filter(|_| index == 0).map_or(Ok(()), |host| self.cross(time, row, host))?;
        }
        host.map_or(Ok(()), |host| self.run((time, host), (row, index), step))
    }

    fn pop(&mut self, time: f64, row: ContainerId, kind: TypeId) -> io::Result<()> {
        let is_it = |frame: &Frame| self.states.defs[frame.state].kind == kind;
        let Some(index) = self.rows[row].frames.iter().rposition(is_it) else { return Ok(()) };
        let host = self.rows[row].frames[index].host.map(|(host, _)| host);
        self.stop(time, row, index)?;
        self.profile.skip_to(time, row);
        self.profile.pop(time, row, kind);
        self.end_task((time, host), row, index);
        let is_shared = self.is_shared(row);
        let at = &mut self.rows[row];
        at.frames.remove(index);
        at.unexplained = 0.0;
        let task = at.part_of.take_if(|_| at.frames.is_empty());
        if !is_shared {
            return Ok(());
        }
        if let Some((outer, _)) = task {
            at.history = History::default();
            // The last of the futures that a task joins lets it go on.
            self.cross(time, outer, row)?;
        }
        self.note_innermost(time, row)
    }

    /// Has `host` run a frame from now on. `step` is the frame's push.
    fn run(
        &mut self,
        (time, host): (f64, ContainerId),
        (row, index): (ContainerId, usize),
        step: Step,
    ) -> io::Result<()> {
        let frame = &mut self.rows[row].frames[index];
        frame.host = Some((host, time));
        let frame = *frame;
        self.rows[host].running.push((row, frame));
        if !self.rows[row].polled_by.is_empty() {
            self.join_task((time, host), row, index)?;
        }
        self.note_innermost(time, host)?;
        self.result.hosted.push(&Record { time, row: host, step })
    }

    /// Has a frame no longer run.
    fn stop(&mut self, time: f64, row: ContainerId, index: usize) -> io::Result<()> {
        let Frame { state, serial, host, .. } = self.rows[row].frames[index];
        let Some((host, since)) = host else { return Ok(()) };
        self.count(time, host);
        self.rows[row].frames[index].host = None;
        let running = &mut self.rows[host].running;
        running.iter().rposition(|it| it.1.serial == serial).map(|index| running.remove(index));
        if host != row {
            self.profile.offer_longest(host, state, (since, time));
        }
        self.note_innermost(time, host)?;
        let step = Step::Pop(self.states.defs[state].kind);
        self.result.hosted.push(&Record { time, row: host, step })
    }

    fn begin_poll(
        &mut self,
        (time, host): (f64, ContainerId),
        (lane, depth): (ContainerId, usize),
        states: usize,
    ) -> io::Result<()> {
        self.count(time, lane);
        self.rows[lane].polled_by.push(host);
        let at = &mut self.rows[host];
        if at.polls.is_empty() {
            (at.outer_poll, at.last_poll, at.finished) =
                (Some(OuterPoll::new(time)), Some(time), None);
        }
        at.polls.push((lane, depth));
        for index in depth..self.rows[lane].frames.len().min(depth.saturating_add(states)) {
            let Frame { state, host: runs_on, .. } = self.rows[lane].frames[index];
            if runs_on.is_none() {
                self.run((time, host), (lane, index), Step::Push(state))?;
            }
        }
        Ok(())
    }

    fn end_poll(&mut self, time: f64, host: ContainerId) -> io::Result<()> {
        let Some((lane, depth)) = self.rows[host].polls.pop() else { return Ok(()) };
        self.count(time, lane);
        for index in (depth..self.rows[lane].frames.len()).rev() {
            self.stop(time, lane, index)?;
        }
        self.rows[lane].polled_by.pop();
        if self.rows[host].polls.is_empty() {
            self.end_outer_poll(time, host);
        }
        Ok(())
    }
}
