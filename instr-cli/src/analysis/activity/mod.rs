//! Follows what each actor does at each instant: whether it works, communicates, waits or is idle.
//!
//! It merges the states with the waits, in time order, and hands each stretch of time to the
//! critical path and to the search for root causes.

mod threads;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::io;

use instr_trace::model::{ContainerId, IdVec, Role, TypeId};
use instr_trace::spill::{Cursor, Tape, time_key};
use smallvec::SmallVec;

use super::by_state::ByState;
use super::critical_path::{Path, PathFollower};
use super::delays::{Costs, DelayFinder};
use super::intake::{Actors, Record, StateId, States, Step, WaitRecord};
use super::threads::{ContentionFinder, Group, GroupKey, Usage, UsageFollower};

/// How an actor spends its time.
#[derive(Clone, Copy, Default)]
pub struct ActorTimes {
    /// In calls that communicate, and between polls or idle until such a call.
    pub communication: f64,
    /// The part of `communication` that is outside all states.
    pub communication_outside_states: f64,
    /// In idle states.
    pub idle: f64,
    /// When its last call that communicates ended, and that call's state.
    pub last_call: Option<(f64, StateId)>,
    /// The innermost state that is open at the end of the trace.
    pub final_state: Option<StateId>,
}

#[derive(Default)]
pub struct Activity {
    pub actors: IdVec<ContainerId, ActorTimes>,
    /// The part of each state's self time that is waiting.
    pub waiting: ByState,
    pub path: Option<Path>,
    pub delays: Costs,
    pub usage: Usage,
    pub contention: BTreeMap<GroupKey, Group>,
}

struct OpenState {
    row: ContainerId,
    kind: TypeId,
    state: StateId,
    entered: f64,
    communicator: Option<u32>,
    /// Whether its type doesn't nest with the others.
    is_apart: bool,
}

#[derive(Default)]
struct Actor {
    /// In the order in which they began.
    open: SmallVec<[OpenState; 1]>,
    /// How many of them communicate.
    open_calls: u32,
    /// The waits that are under way, on its rows.
    waits: SmallVec<[(ContainerId, StateId); 1]>,
    /// The calls that it is polling or idle for.
    coming_calls: SmallVec<[StateId; 1]>,
    /// How far its time has been counted.
    counted: f64,
}

/// What ends for a wait that is under way.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum End {
    Waiting,
    /// The time before its call.
    Lead,
}

struct Follower<'a> {
    states: &'a States,
    actors: &'a Actors<'a>,
    apart: &'a [TypeId],
    at: IdVec<ContainerId, Actor>,
    result: Activity,
    path: Option<PathFollower>,
    delays: DelayFinder,
    /// Whether waits are traced back to their root causes.
    finds_causes: bool,
    /// `None` if all states run throughout.
    usage: Option<UsageFollower<'a>>,
    contention: ContentionFinder,
    has_ranks: bool,
    coming_waits: Cursor<WaitRecord>,
    next_wait: Option<WaitRecord>,
    /// The ends of the waits that have begun, the earliest first, each with its index in `begun`.
    ends: BinaryHeap<Reverse<(i64, End, usize)>>,
    begun: Vec<WaitRecord>,
    free: Vec<usize>,
}

impl Activity {
    /// The states of the types that are `apart` count neither on the path nor as root causes.
    pub fn of(
        records: &Tape<Record>,
        waits: Tape<WaitRecord>,
        (path, finds_causes): (Option<PathFollower>, bool),
        (states, actors, apart): (&States, &Actors<'_>, &[TypeId]),
    ) -> io::Result<Self> {
        let result =
            Self { actors: actors.spans.map(|_| ActorTimes::default()), ..Self::default() };
        let is_cut_off = actors.spans.iter().any(|(_, span)| span.is_measured && span.is_cut_off);
        if !is_cut_off && states.defs.iter().all(|(_, def)| matches!(def.role, Role::Ordinary)) {
            return Ok(result);
        }
        let mut coming_waits = waits.forward();
        let mut follower = Follower {
            states,
            actors,
            apart,
            at: actors.spans.map(|span| Actor { counted: span.start, ..Actor::default() }),
            result,
            path,
            delays: DelayFinder::new(actors),
            finds_causes,
            usage: (is_cut_off || states.has_waits()).then(|| UsageFollower::new(states, actors)),
            contention: ContentionFinder::default(),
            has_ranks: actors.active().any(|actor| actors.rank(actor).is_some()),
            next_wait: coming_waits.next()?,
            coming_waits,
            ends: BinaryHeap::new(),
            begun: Vec::new(),
            free: Vec::new(),
        };
        records.for_each(|record| follower.take(record))?;
        follower.pass_waits(f64::INFINITY)?;
        follower.pass_stretches(f64::INFINITY)?;
        let Follower { result, path, delays, usage, contention, .. } = follower;
        let usage = usage.map(UsageFollower::finish).unwrap_or_default();
        let contention = contention.finish();
        Ok(Self {
            path: path.map(PathFollower::finish),
            delays: delays.finish()?,
            usage,
            contention,
            ..result
        })
    }
}

impl Follower<'_> {
    fn take(&mut self, Record { time, row, step }: Record) -> io::Result<()> {
        self.pass_waits(time)?;
        let id = self.actors.of(row);
        self.count_until(id, time)?;
        let (state, communicator) = match step {
            Step::Push(state) => (state, None),
            Step::Join(state, communicator) => (state, Some(communicator)),
            Step::Pop(kind) => {
                self.usage.iter_mut().for_each(|usage| usage.pop(time, row, kind));
                self.pop(id, (row, kind), time);
                return Ok(());
            }
            Step::Repeat(..) | Step::Place { .. } | Step::Poll { .. } | Step::PollEnd => {
                return Ok(());
            }
        };
        let (def, actor) = (&self.states.defs[state], &mut self.at[id]);
        self.usage.iter_mut().for_each(|usage| usage.push(time, row, state));
        if self.states.is_wait_type(def.kind) {
            return Ok(());
        }
        if self.usage.is_some() {
            self.contention.enter(id, state);
        }
        actor.open_calls += u32::from(def.role.communicates());
        let is_apart = self.apart.contains(&def.kind);
        actor.open.push(OpenState {
            row,
            kind: def.kind,
            state,
            entered: time,
            communicator,
            is_apart,
        });
        Ok(())
    }

    fn pop(&mut self, id: ContainerId, stack: (ContainerId, TypeId), time: f64) {
        let (actor, times) = (&mut self.at[id], &mut self.result.actors[id]);
        let Some(index) = actor.open.iter().rposition(|it| (it.row, it.kind) == stack) else {
            return;
        };
        let OpenState { state, entered, communicator, .. } = actor.open.remove(index);
        let role = self.states.defs[state].role;
        if role.communicates() {
            actor.open_calls -= 1;
            times.last_call = Some((time, state));
        } else if time == self.actors.end {
            times.final_state.get_or_insert(state);
        }
        if self.finds_causes && role.synchronises() {
            self.delays.synchronise(id, communicator, state, (entered, time));
        }
    }

    /// Begins and ends the waits up to `time`.
    #[inline]
    fn pass_waits(&mut self, time: f64) -> io::Result<()> {
        loop {
            let start = self.next_wait.filter(|wait| wait.since <= time);
            let limit = time_key(start.map_or(time, |wait| wait.since));
            match self.ends.peek() {
                Some(&Reverse((at, end, index))) if at <= limit => {
                    self.ends.pop();
                    self.free.push(index);
                    self.end_wait(self.begun[index], end)?;
                }
                _ => match start {
                    Some(wait) => self.begin_wait(wait)?,
                    None => return Ok(()),
                },
            }
        }
    }

    fn begin_wait(&mut self, wait: WaitRecord) -> io::Result<()> {
        self.next_wait = self.coming_waits.next()?;
        let id = self.actors.of(wait.row);
        self.count_until(id, wait.since)?;
        self.begin_thread_wait(&wait)?;
        for (end, time) in [(End::Waiting, wait.until), (End::Lead, wait.entered)] {
            if time > wait.since {
                match end {
                    End::Waiting => self.at[id].waits.push((wait.row, wait.state)),
                    End::Lead => self.at[id].coming_calls.push(wait.state),
                }
                let index = self.free.pop().unwrap_or(self.begun.len());
                self.begun.resize(self.begun.len().max(index + 1), wait);
                self.begun[index] = wait;
                self.ends.push(Reverse((time_key(time), end, index)));
            }
        }
        Ok(())
    }

    fn end_wait(&mut self, wait: WaitRecord, end: End) -> io::Result<()> {
        let [id, cause] = [wait.row, wait.cause].map(|row| self.actors.of(row));
        if end == End::Lead {
            self.count_until(id, wait.entered)?;
            remove_one(&mut self.at[id].coming_calls, wait.state);
            return Ok(());
        }
        self.count_until(id, wait.until)?;
        self.count_until(cause, wait.until)?;
        remove_one(&mut self.at[id].waits, (wait.row, wait.state));
        if !self.end_thread_wait(&wait) || !self.finds_causes {
            return Ok(());
        }
        // A collective does that itself, and the waits of other threads have the same causes.
        let brings_in_step =
            !self.states.defs[wait.state].role.synchronises() && self.at[id].waits.is_empty();
        self.delays.explain([id, cause], (wait.since, wait.until), brings_in_step)
    }

    /// Counts an actor's time as far as it must be before what the actor does changes.
    #[inline]
    fn count_until(&mut self, id: ContainerId, time: f64) -> io::Result<()> {
        self.pass_stretches(time)?;
        self.count(id, time);
        Ok(())
    }

    #[inline]
    fn pass_stretches(&mut self, time: f64) -> io::Result<()> {
        while let Some(stretch) = self.path.as_ref().and_then(|path| path.current)
            && stretch.end <= time
        {
            self.count(stretch.actor, stretch.end);
            self.path.iter_mut().try_for_each(PathFollower::advance)?;
        }
        Ok(())
    }

    fn count(&mut self, id: ContainerId, time: f64) {
        let (actor, times) = (&mut self.at[id], &mut self.result.actors[id]);
        let since = actor.counted;
        if time <= since {
            return;
        }
        actor.counted = time;
        let seconds = time - since;
        let mut nested = actor.open.iter().filter(|open| !open.is_apart);
        let is_idle = |open: &OpenState| matches!(self.states.defs[open.state].role, Role::Idle);
        // While one of a rank's threads is idle, another has the work.
        let innermost = match nested.next_back() {
            Some(last) if is_idle(last) && nested.clone().any(|open| open.row != last.row) => {
                nested.rfind(|open| !is_idle(open)).or(Some(last))
            }
            last => last,
        };
        let innermost = innermost.map(|open| open.state);
        if actor.open_calls > 0 || !actor.coming_calls.is_empty() {
            times.communication += seconds;
            times.communication_outside_states += if innermost.is_none() { seconds } else { 0.0 };
        } else if innermost.is_some_and(|it| matches!(self.states.defs[it].role, Role::Idle)) {
            times.idle += seconds;
        }
        for &(row, state) in &actor.waits {
            let is_apart = self.apart.contains(&self.states.defs[state].kind);
            let open = actor.open.iter().rfind(|it| it.row == row && it.is_apart == is_apart);
            self.result.waiting[open.map(|open| open.state)] += seconds;
        }
        // An idle rank's message is on its way, which is time of the receive.
        let state = innermost.or(actor.coming_calls.last().copied());
        match actor.waits.is_empty() {
            true => self.delays.add_work(id, state, seconds),
            false => self.delays.add_waiting(id, seconds),
        }
        if let Some(PathFollower { current: Some(stretch), path, .. }) = &mut self.path
            && stretch.actor == id
            && stretch.start < time
        {
            path.by_state[state] += time - since.max(stretch.start);
        }
    }
}

fn remove_one<T: PartialEq>(items: &mut SmallVec<[T; 1]>, item: T) {
    if let Some(index) = items.iter().position(|other| *other == item) {
        items.remove(index);
    }
}
