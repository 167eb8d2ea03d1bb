//! Writes each row's steps, going through the states and the points in time order.
//!
//! A row's time is either work, which a replay repeats, or a *stretch* in which it may be waiting: a
//! call, a wait or idle time. A stretch that ends with a dependency takes what the replay finds. One
//! that ends without is as long as it was.

mod children;
mod collectives;
mod followers;
mod jobs;
mod messages;
mod rows;
mod states;
mod tasks;
mod teams;
mod waits;

use std::collections::BTreeMap;
use std::io;

use instr_trace::model::{ContainerId, IdVec, Overhead, WorldRank};
use instr_trace::spill::{Items, time_key};
use rustc_hash::{FxHashMap, FxHashSet};

use super::locks::Locking;
use super::points::{Happening, Point, SortedPoints};
use super::queues::Queues;
use super::survey::Survey;
use super::{Groundwork, Request, Source};
use crate::analysis::intake::{Actors, Record, StateId, States, Step as StateStep};
use crate::pipeline::Background;
use crate::replay::{CallSamples, Flow, GateId, Program, Resource, StateSet, Step, StepLists};
use collectives::Collectives;
use followers::Followers;
use jobs::Jobs;
use messages::Pending;
use rows::Row;
use tasks::Tasks;
use teams::Team;
use waits::Timer;

pub(super) struct Builder<'a> {
    states: &'a States,
    actors: &'a Actors<'a>,
    points: &'a SortedPoints,
    survey: &'a Survey,
    locking: Locking,
    /// The bits of the states that a scenario may make faster.
    bits: IdVec<StateId, StateSet>,
    keeps_timeline: bool,
    ranks: FxHashMap<WorldRank, ContainerId>,

    now: f64,
    coming: Items<'a, Point>,
    next_point: Option<Point>,
    timers: BTreeMap<(i64, GateId), (f64, Timer)>,
    rows: IdVec<ContainerId, Row>,
    /// For each actor, the points of this instant that no state has taken yet.
    pending: IdVec<ContainerId, Option<Box<Pending>>>,
    /// The actors that have such points.
    touched: Vec<ContainerId>,
    /// Empty ones, to be used again. Few are in use at a time, so they stay in the cache.
    #[allow(clippy::vec_box, reason = "they move to `pending` as they are")]
    spare: Vec<Box<Pending>>,
    collectives: Collectives,
    teams: FxHashMap<ContainerId, Team>,
    tasks: Tasks,
    /// Those of each server.
    jobs: FxHashMap<ContainerId, Jobs>,
    queues: Queues,
    followers: Followers,
    gates: u64,
    infers_joins: bool,
    fixed_waits: FxHashSet<StateId>,
    cancelled_waits: u64,
    is_real_mpi: bool,

    steps: Background<StepLists>,
    samples: CallSamples,
}

impl<'a> Builder<'a> {
    pub fn build(
        source: &Source<'a>,
        Groundwork { points, survey }: &'a Groundwork,
        request: &Request<'_>,
    ) -> io::Result<Program> {
        let &Source { states, actors, records, start, .. } = source;
        let mut coming = points.tape.items();
        let mut bits = states.defs.map(|_| StateSet::default());
        for (bit, faster) in request.faster.iter().enumerate() {
            faster.iter().for_each(|&state| bits[state].0 |= 1 << bit);
        }
        let queues = if request.reorders { Queues::of(source, points)? } else { Queues::default() };
        let mut builder = Builder {
            states,
            actors,
            points,
            collectives: Collectives::new(survey),
            rows: actors.spans.ids().map(|id| Row::new(id, start, actors, survey)).collect(),
            survey,
            locking: Locking::of(source, request, &queues.resources)?,
            bits,
            keeps_timeline: request.keeps_timeline,
            ranks: actors.active().filter_map(|it| Some((actors.rank(it)?, it))).collect(),
            now: f64::NEG_INFINITY,
            next_point: coming.next()?,
            coming,
            timers: BTreeMap::new(),
            pending: actors.spans.map(|_| None),
            touched: Vec::new(),
            spare: Vec::new(),
            teams: FxHashMap::default(),
            tasks: Tasks::default(),
            jobs: queues.servers.keys().map(|&row| (row, Jobs::default())).collect(),
            queues,
            followers: Followers::new(actors.spans.map(|_| Default::default())),
            gates: 0,
            infers_joins: false,
            fixed_waits: FxHashSet::default(),
            cancelled_waits: 0,
            is_real_mpi: actors.catalog.sites.ids().any(|site| actors.catalog.has_caller(site)),
            steps: Background::new(StepLists::new(actors.spans.len())),
            samples: CallSamples::default(),
        };
        records.for_each(|record| builder.take(record))?;
        builder.advance_to(f64::INFINITY)?;
        builder.finish(start, source.overheads)
    }

    fn finish(mut self, start: f64, overheads: &[Overhead]) -> io::Result<Program> {
        let overheads: FxHashMap<_, _> =
            overheads.iter().map(|it| (it.container, it.outside)).collect();
        let (mut flows, mut last_end) = (IdVec::default(), start);
        self.rows.ids().try_for_each(|id| self.flush(id))?;
        let steps = self.steps.join()?;
        for id in self.rows.ids() {
            let (actor, row) = (self.actors.of(id), &self.rows[id]);
            let is_follower = self.followers.contains(actor);
            // A process doesn't wait for the threads that are still there when it ends.
            let is_background =
                row.is_spawned && row.is_cut_off || is_follower || self.jobs.contains_key(&id);
            if !is_background && steps.has_any(id) {
                last_end = last_end.max(row.counted);
            }
            flows.push(Flow {
                actor,
                rank: self.actors.rank(actor),
                is_background,
                is_follower,
                overhead: overheads.get(&actor).copied().unwrap_or(0.0),
            });
        }
        let (groups, uneven_blocks) = self.collectives.finish();
        let name = |&state: &StateId| self.states.defs[state].state.name.clone();
        let resources = self.queues.resources.iter().map(|it| Resource {
            name: name(&it.wait),
            capacity: it.capacity,
            is_first_come_first_served: it.is_first_come_first_served,
        });
        Ok(Program {
            flows,
            steps,
            groups,
            uneven_blocks,
            call_times: self.samples.finish(),
            infers_joins: self.infers_joins,
            fixed_waits: self.fixed_waits.iter().map(name).collect(),
            cancelled_waits: self.cancelled_waits,
            is_real_mpi: self.is_real_mpi,
            has_locks: !self.locking.locks.is_empty(),
            resources: resources.collect(),
            servers: self.queues.servers,
            correction: 1.0,
            hosts: self.tasks.history,
            keeps_timeline: self.keeps_timeline,
            start,
            end: self.actors.end,
            tail: self.actors.end - last_end,
        })
    }

    #[inline]
    fn take(&mut self, Record { time, row, step }: Record) -> io::Result<()> {
        if time > self.now {
            self.advance_to(time)?;
        }
        if matches!(step, StateStep::Push(_) | StateStep::Join(..) | StateStep::Pop(_)) {
            self.followers.note_change(self.actors.of(row));
        }
        match step {
            StateStep::Push(state) => self.push(row, state, None),
            StateStep::Join(state, communicator) => self.push(row, state, Some(communicator)),
            StateStep::Pop(kind) => self.pop(row, kind),
            _ => Ok(()),
        }
    }

    /// Goes through the instants up to `time`, and begins that one.
    fn advance_to(&mut self, time: f64) -> io::Result<()> {
        while self.now < time {
            self.end_instant()?;
            self.followers.end_instant();
            let next_timer = self.timers.first_key_value().map(|(_, timer)| timer.0);
            let next = [self.next_point.map(|point| point.time), next_timer];
            self.now = next.into_iter().flatten().fold(time, f64::min).max(self.now);
            while let Some(point) = self.next_point.filter(|point| point.time <= self.now) {
                self.next_point = self.coming.next()?;
                self.take_point(point)?;
            }
            while let Some(first) = self.timers.first_entry().filter(|it| it.get().0 <= self.now) {
                let ((_, gate), (_, timer)) = first.remove_entry();
                self.fire(gate, timer)?;
            }
        }
        Ok(())
    }

    fn take_point(&mut self, Point { row, what, .. }: Point) -> io::Result<()> {
        self.followers.note_dependency(self.actors.of(row));
        match what {
            Happening::Depart(end) => self.pending_of(row).departures.push_back((row, end)),
            Happening::Post(end) => self.pending_of(row).posts.push_back((row, end)),
            Happening::Arrive(end) => self.pending_of(row).arrivals.push_back((row, end)),
            Happening::Fields { bytes, root } => {
                self.pending_of(row).fields.push((row, bytes, root))
            }
            Happening::Wait(awaited) => self.begin_awaiting(row, awaited),
            Happening::Poll(lane) => return self.begin_poll(row, lane),
            Happening::PollEnd => self.end_poll(row),
            Happening::Suspend { until, cause } => return self.suspend(row, until, cause),
        }
        Ok(())
    }

    /// The points of this instant on the row's actor, for adding one.
    fn pending_of(&mut self, row: ContainerId) -> &mut Pending {
        let actor = self.actors.of(row);
        self.pending[actor].get_or_insert_with(|| {
            self.touched.push(actor);
            self.spare.pop().unwrap_or_default()
        })
    }

    /// Takes something out of those points.
    #[inline]
    fn take_pending<T>(
        &mut self,
        row: ContainerId,
        take: impl FnOnce(&mut Pending) -> Option<T>,
    ) -> Option<T> {
        take(self.pending[self.actors.of(row)].as_mut()?)
    }

    /// What no state has taken happens after all states of the instant, causes before effects.
    fn end_instant(&mut self) -> io::Result<()> {
        while let Some(actor) = self.touched.pop() {
            while let Some((row, end)) = self.take_pending(actor, |it| it.posts.pop_front()) {
                self.post(row, end)?;
            }
            while let Some((row, end)) = self.take_pending(actor, |it| it.arrivals.pop_front()) {
                self.arrive_between_states(row, end)?;
            }
            self.give_out(actor, None)?;
            while let Some((row, until)) = self.take_pending(actor, |it| it.leads.pop()) {
                self.begin_lead(row, until);
            }
            if let Some(mut pending) = self.pending[actor].take() {
                pending.fields.clear();
                self.spare.push(pending);
            }
        }
        Ok(())
    }

    /// Has an actor, or only one of its rows, do what others depend on at this instant.
    fn give_out(&mut self, actor: ContainerId, only: Option<ContainerId>) -> io::Result<()> {
        let fits = |row: ContainerId| only.is_none_or(|only| only == row);
        while let Some(mark) = self.take_pending(actor, |it| it.marks.pop_if(|mark| fits(mark.row)))
        {
            self.mark(mark)?;
        }
        while let Some((row, end)) = self.take_pending(actor, |it| {
            it.departures.front().filter(|first| fits(first.0))?;
            it.departures.pop_front()
        }) {
            self.depart(row, end)?;
        }
        Ok(())
    }

    fn new_gate(&mut self) -> GateId {
        self.gates += 1;
        GateId(self.gates)
    }

    fn set_timer(&mut self, time: f64, timer: Timer) -> GateId {
        let gate = self.new_gate();
        self.timers.insert((time_key(time), gate), (time, timer));
        gate
    }

    /// Writes a step, after the work that the row has done before it.
    #[inline]
    fn emit(&mut self, row: ContainerId, step: Step) -> io::Result<()> {
        self.flush(row)?;
        if !matches!(step, Step::Time(_) | Step::End { .. }) {
            self.followers.note_dependency(self.actors.of(row));
        }
        self.steps.push((row, step))
    }
}
