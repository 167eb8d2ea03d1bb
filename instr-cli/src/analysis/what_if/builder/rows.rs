//! Counts a row's time as work or as a stretch.

use std::collections::VecDeque;
use std::io;

use instr_trace::model::{Behavior, ContainerId, Role, TypeId, WaitRole, built_in};
use smallvec::SmallVec;

use super::Builder;
use super::children::Children;
use super::collectives::Membership;
use super::messages::Request;
use super::waits::{Timer, Wait};
use crate::analysis::intake::{Actors, StateId};
use crate::analysis::what_if::points::LinkEnd;
use crate::analysis::what_if::survey::Survey;
use crate::replay::{Activity, ClassId, GateId, StateSet, Step, StretchKind};

#[derive(Clone, Copy)]
pub(super) struct Open {
    pub kind: TypeId,
    pub state: StateId,
    pub role: Role,
    pub entered: f64,
    /// The gate of the barrier that it is, or of the region that it begins.
    pub gate: Option<GateId>,
}

/// What a row's stretch has done so far.
#[derive(Default)]
pub(super) struct Stretch {
    pub kind: Option<StretchKind>,
    /// The size and the class of its largest message.
    pub class: (u64, ClassId),
    /// The message that was sent last among those that it receives.
    pub last_sent: Option<(f64, ClassId)>,
    /// The time of the states within a call, once it has no more to wait for.
    pub work: f64,
}

#[derive(Default)]
pub(super) struct Row {
    /// How far its time is counted. A stretch begins there.
    pub counted: f64,
    /// Whether anything has happened on it.
    pub has_begun: bool,
    /// Whether it works when it is in no state. Otherwise it is idle then.
    works_outside_states: bool,
    pub is_spawned: bool,
    /// Whether it is in a state when the trace ends.
    pub is_cut_off: bool,
    pub open: SmallVec<[Open; 1]>,
    /// How many of them are calls.
    pub calls: u32,
    pub states: StateSet,
    /// It polls or is idle for a call that begins at this time.
    pub lead: Option<f64>,
    pub stretch: Stretch,
    /// The work since its last step. Its order doesn't matter.
    work: SmallVec<[(Activity, StateSet, f64); 2]>,
    /// The time since then in waits that have timed out. It is blocked time, unless what follows shows
    /// what they were for.
    pub slack: f64,
    /// The lock of the state that has just ended, which it keeps if the next is under it too.
    pub releasing: Option<(u8, StateId)>,
    pub waits: SmallVec<[Wait; 1]>,
    /// The sends and collectives that its call, or a later one, completes.
    pub requests: VecDeque<Request>,
    /// How many non-blocking receives it has posted and not completed.
    pub posted_receives: usize,
    pub has_called: bool,
    pub collective: Option<Membership>,
    /// The messages that came while it was busy, with their time under way.
    pub queued: VecDeque<(LinkEnd, f64)>,
    pub children: Option<Box<Children>>,
    /// The last container that has begun a declared wait which this row ends, and when.
    pub last_client: Option<(ContainerId, f64)>,
}

impl Row {
    pub fn new(id: ContainerId, start: f64, actors: &Actors<'_>, survey: &Survey) -> Self {
        let actor = actors.of(id);
        let is_thread = id == actor || actors.type_name(id) == built_in::THREAD;
        let is_known_to_run = actors.rank(actor).is_some() || actors.spans[actor].is_measured;
        let is_main_row = actors.rank(id).is_some();
        let works = is_main_row || is_thread && is_known_to_run && !survey.team_rows.contains(&id);
        let is_spawned = actors.is_beside_main(id);
        Self { counted: start, works_outside_states: works, is_spawned, ..Self::default() }
    }

    /// The innermost state that is no wait.
    pub fn innermost(&self) -> Option<&Open> {
        self.open.iter().rfind(|open| !matches!(open.role, Role::Wait(_)))
    }

    /// Whether it has been in no state, and so done nothing, for some time before `now`.
    pub fn has_been_idle_until(&self, now: f64) -> bool {
        self.open.is_empty() && !self.works_outside_states && self.counted < now
    }

    pub fn is_in_call(&self) -> bool {
        self.calls > 0 || self.lead.is_some()
    }

    /// Whether it is in a stretch, whatever waits it is in.
    pub fn is_idle_or_in_call(&self) -> bool {
        let is_idle = |open: &Open| matches!(open.role, Role::Idle);
        self.is_in_call() || self.innermost().map_or(!self.works_outside_states, is_idle)
    }

    /// The analysis adds states to a rank between the calls of its threads, even while it is blocked.
    pub fn is_blocked_through(&self, added: Open) -> bool {
        let is_blocked = |open: &Open| matches!(open.role, Role::Wait(WaitRole::Blocked));
        added.kind == TypeId::ROOT && self.open.iter().any(is_blocked)
    }

    /// `None` in a stretch.
    pub fn activity(&self) -> Option<Activity> {
        if !self.has_begun || self.is_idle_or_in_call() {
            return None;
        }
        let wait = self.open.iter().rfind(|open| matches!(open.role, Role::Wait(_)));
        match wait.or(self.open.last()).map(|open| open.role) {
            Some(Role::Wait(WaitRole::Blocked)) => Some(Activity::Blocked),
            Some(Role::Wait(WaitRole::Ready | WaitRole::Yield)) => Some(Activity::Ready),
            Some(Role::Wait(_)) => None,
            Some(role) if role.operation().is_some_and(|it| it.behavior == Behavior::Sleep) => {
                Some(Activity::Blocked)
            }
            _ => Some(Activity::Running),
        }
    }

    /// Makes the time since its last step a stretch that a model of the network leaves out. A real
    /// MPI's trace begins once MPI has started, so what comes before is the start of the tracer.
    pub fn take_for_start_up(&mut self) {
        self.counted -= self.work.drain(..).map(|work| work.2).sum::<f64>();
        self.stretch.kind = Some(StretchKind::Network);
    }

    pub fn has_mostly_timed_out(&self) -> bool {
        self.slack > self.unwritten_work()
    }

    /// The work since its last step, without the time in which it had no core.
    pub fn unwritten_work(&self) -> f64 {
        self.work.iter().filter(|work| work.0 != Activity::Ready).map(|work| work.2).sum()
    }

    pub fn add_work(&mut self, activity: Activity, seconds: f64) {
        let states = self.states;
        match self.work.iter_mut().find(|work| (work.0, work.1) == (activity, states)) {
            Some(work) => work.2 += seconds,
            None if seconds > 0.0 => self.work.push((activity, states, seconds)),
            None => {}
        }
    }
}

impl Builder<'_> {
    #[inline]
    pub(super) fn flush(&mut self, id: ContainerId) -> io::Result<()> {
        let row = &mut self.rows[id];
        if let Some((lock, _)) = row.releasing.take() {
            self.steps.push((id, Step::Release(lock)))?;
        }
        if row.slack > 0.0 {
            let slack = std::mem::take(&mut row.slack);
            row.add_work(Activity::Blocked, slack);
        }
        for &(activity, states, seconds) in &row.work {
            self.steps.push((id, Step::Work { seconds, activity, states }))?;
        }
        row.work.clear();
        Ok(())
    }

    /// Counts the row's time up to `time` as work, even if it is a stretch.
    #[inline]
    pub(super) fn count(&mut self, id: ContainerId, time: f64) {
        let row = &mut self.rows[id];
        if time > row.counted {
            let fixed = if row.is_in_call() { Activity::Communicating } else { Activity::Blocked };
            row.add_work(row.activity().unwrap_or(fixed), time - row.counted);
            row.counted = time;
        }
    }

    /// Lets a row begin to work when it is created, unless a wait for its start follows.
    pub(super) fn begin_row(&mut self, id: ContainerId) -> io::Result<()> {
        if self.rows[id].has_begun {
            return Ok(());
        }
        let (actor, created) = (self.actors.of(id), self.actors.spans[id].start.min(self.now));
        if self.rows[id].works_outside_states && id != actor {
            self.follow(id, actor)?;
            let end = self.survey.last_records[id].max(self.now).next_up();
            self.set_timer(end, Timer::Ended { child: id, parent: actor });
        } else if self.rows[id].works_outside_states {
            self.count(id, created);
        }
        self.rows[id].has_begun = true;
        Ok(())
    }

    /// Prepares a step at this instant, and returns how far into its stretch the row then is.
    pub(super) fn reach(&mut self, id: ContainerId) -> io::Result<f64> {
        self.begin_row(id)?;
        if self.rows[id].activity().is_some() {
            self.count(id, self.now);
        }
        Ok((self.now - self.rows[id].counted).max(0.0))
    }

    /// Writes something that the row's stretch waits for.
    pub(super) fn need(
        &mut self,
        id: ContainerId,
        step: Step,
        kind: StretchKind,
    ) -> io::Result<()> {
        self.use_stretch(id, kind);
        self.emit(id, step)
    }

    /// Notes what the row's stretch does. Using the network outweighs all else.
    pub(super) fn use_stretch(&mut self, id: ContainerId, kind: StretchKind) {
        let known = &mut self.rows[id].stretch.kind;
        if *known != Some(StretchKind::Network) {
            *known = Some(kind);
        }
    }

    /// Counts the row's time up to now, and ends its stretch if it is in one.
    pub(super) fn settle(&mut self, id: ContainerId) -> io::Result<()> {
        let row = &mut self.rows[id];
        let Stretch { kind: Some(kind), class, last_sent, work } = std::mem::take(&mut row.stretch)
        else {
            self.count(id, self.now);
            return Ok(());
        };
        let time = (self.now - work).max(row.counted);
        // The network is no faster for a call that is in a faster state.
        let own = row.innermost().filter(|open| open.role.communicates());
        let own = own.map_or(StateSet::default(), |call| self.bits[call.state]);
        let states =
            if matches!(kind, StretchKind::Copy | StretchKind::Local) { row.states } else { own };
        let seconds = time - row.counted;
        row.counted = self.now;
        match last_sent.map(|(sent, class)| (time - sent, class)) {
            Some((age, class)) if (0.0..=seconds).contains(&age) => {
                self.samples.add_flight(class, age)
            }
            Some((age, _)) if age > 2.0 * seconds => self.samples.add_cost(class.1, seconds),
            _ => {}
        }
        self.emit(id, Step::End { time, seconds, kind, class: class.1, states })?;
        self.rows[id].add_work(Activity::Running, self.now - time);
        Ok(())
    }
}
