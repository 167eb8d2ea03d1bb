//! Takes the events as the file lists them. Variables, instants and traffic are summed up at once;
//! states and waits go on tapes, since they can only be understood in time order.

mod actors;
mod communication;
mod open_waits;
mod record;
mod sites;
mod states;
mod variables;
mod wait;

use std::io;

use instr_trace::model::{
    Catalog, Change, ContainerId, Event, IdVec, Role, Time, TypeId, ValueId, WaitRole,
};
use instr_trace::order::Sink;
use rustc_hash::FxHashMap;

pub use actors::{Actors, Life, holds_tasks};
use communication::Collector;
pub use communication::Communication;
pub use record::{Record, Step};
use sites::Sites;
pub use states::{StateId, States};
use variables::Variables;
pub use wait::{Crossing, WaitRecord};

use super::statistics::{Calls, Links};
use super::tasks::TaskIntake;
use super::what_if::Points;
use crate::input::{Timeline, is_wake_up};

/// Takes a trace's events, and makes its [`Summary`](super::Summary).
#[derive(Default)]
pub struct Analysis {
    pub(super) states: States,
    pub(super) lives: IdVec<ContainerId, Life>,
    pub(super) variables: Variables,
    /// How many of each value, and where and when the first was.
    pub(super) events: FxHashMap<ValueId, (u64, ContainerId, f64)>,
    pub(super) communication: Collector,
    pub(super) sites: Sites,
    /// The types of the waits that have been met.
    pub(super) wait_types: Vec<TypeId>,
    pub(super) calls: Calls,
    pub(super) links: Links,
    pub(super) tasks: TaskIntake,
    pub(super) points: Points,
    pub(super) timeline: Timeline<Record>,
}

impl Sink for Analysis {
    /// The fast path is for plain states, which most events are.
    fn event(&mut self, catalog: &Catalog, time: Time, event: &Event<'_>) -> io::Result<()> {
        let time = time.seconds();
        match *event {
            Event::Pop { container, state_type, .. } if self.tasks.is_poll_type(state_type) => {
                self.lives.grow_to(container).last_run = time;
                self.points.add_poll(time, container, None)?;
                self.add_state(time, container, Step::PollEnd)
            }
            Event::Pop { container, state_type, data, call: None, .. } => {
                if !self.wait_types.contains(&state_type) {
                    self.lives.grow_to(container).last_run = time;
                }
                let kind = self.states.kind(state_type);
                self.calls.pop((time, container), (kind, 1), data);
                self.add_state(time, container, Step::Pop(kind))
            }
            Event::Push { container, value, data, .. }
                if matches!(catalog.role(value), Role::Ordinary) =>
            {
                let state = self.states.id(value, catalog);
                self.calls.push((time, container), (state, self.states.defs[state].kind), data);
                self.add_state(time, container, Step::Push(state))
            }
            _ => self.take_other(catalog, time, event),
        }
    }

    fn cut(&mut self, container: ContainerId, state_type: TypeId) {
        self.calls.cut(container, self.states.kind(state_type));
    }
}

impl Analysis {
    #[inline(never)]
    fn take_other(&mut self, catalog: &Catalog, time: f64, event: &Event<'_>) -> io::Result<()> {
        let is_suspension = |value| matches!(catalog.role(value), Role::Wait(WaitRole::Suspended));
        match *event {
            Event::Push { container, value, data, .. }
                if matches!(catalog.role(value), Role::Poll) =>
            {
                let step = self.tasks.poll((container, catalog.values[value].owner), data, catalog);
                if let Step::Poll { lane, .. } = step {
                    self.points.add_poll(time, container, Some(lane))?;
                }
                return self.add_state(time, container, step);
            }
            Event::Pop { container, state_type, site, data, call: Some(call) }
                if is_suspension(call.value) =>
            {
                call.dependency.map_or(Ok(()), |wait| self.tasks.add_wakeup(container, wait))?;
                self.points.add_wait(
                    (container, StateId::default()),
                    call,
                    catalog.role(call.value),
                )?;
                let pop = Event::Pop { container, state_type, site, data, call: None };
                return self.event(catalog, Time::from_finite(time), &pop);
            }
            Event::Wait { call, .. } if is_suspension(call.value) => {}
            Event::Push { container, value, operation, data, .. } => {
                let state = self.states.id(value, catalog);
                let owner = catalog.values[value].owner;
                if matches!(catalog.role(value), Role::Wait(_)) && !self.wait_types.contains(&owner)
                {
                    self.wait_types.push(owner);
                }
                self.calls.push((time, container), (state, self.states.defs[state].kind), data);
                self.communication.add_call(
                    (time, container),
                    catalog.role(value),
                    operation,
                    catalog,
                );
                self.points.add_call((time, container), catalog.role(value), operation)?;
                let communicator = operation.and_then(|fields| fields.communicator);
                let step = communicator.map_or(Step::Push(state), |it| Step::Join(state, it));
                return self.add_state(time, container, step);
            }
            Event::Pop { container, state_type, site, data, call } => {
                let kind = self.states.kind(state_type);
                self.calls.pop((time, container), (kind, call.map_or(1, |it| it.calls)), data);
                if let Some(call) = call {
                    let state = self.states.id(call.value, catalog);
                    self.communication.add_wait((container, state), call, false)?;
                    self.points.add_wait((container, state), call, catalog.role(call.value))?;
                    self.lives.grow_to(container).last_run = time;
                    if let (Some(wait), Role::Wait(_)) = (call.dependency, catalog.role(call.value))
                        && wait.until > wait.since
                    {
                        let waker = self.lives.grow_to(wait.cause);
                        waker.last_link = waker.last_link.max(wait.until.seconds());
                    }
                    if catalog.has_caller(site) {
                        self.sites.add((state, site), call, time);
                        let ends_wait = call.dependency.is_some_and(|it| it.since < call.entered);
                        self.add_state(time, container, Step::Place { site, ends_wait })?;
                    }
                    if call.calls > 1 {
                        self.add_state(time, container, Step::Repeat(kind, call.calls - 1))?;
                    }
                }
                return self.add_state(time, container, Step::Pop(kind));
            }
            Event::Wait { container, call, is_inferred } => {
                let state = self.states.id(call.value, catalog);
                // A window may end between the start of a wait and its call.
                let life = self.lives.grow_to(container);
                life.last_link = life.last_link.max(call.entered.seconds());
                self.points.add_wait((container, state), call, catalog.role(call.value))?;
                return self.communication.add_wait((container, state), call, is_inferred);
            }
            Event::LinkEnd(arrow, records)
                if !matches!(catalog.role(arrow.value), Role::Structure) =>
            {
                for (container, time) in [arrow.from, arrow.to].into_iter().zip(arrow.times) {
                    let life = self.lives.grow_to(container);
                    life.last_link = life.last_link.max(time.seconds());
                }
                self.links.add(arrow, catalog);
                self.communication.add_message(arrow);
                self.points.add_link(arrow, records, catalog)?;
            }
            Event::LinkEnd(arrow, _) if is_wake_up(arrow, catalog) => {
                self.links.add(arrow, catalog)
            }
            Event::Variable { container, variable, change, value, .. } => {
                // A variable that is added to before it has a value was 0 from the start.
                let zero_since =
                    (change != Change::Set).then(|| self.lives.grow_to(container).created);
                self.variables.set((container, variable), time, value, zero_since);
            }
            Event::Instant { container, value, .. } => self.add_event(time, container, value),
            Event::Create(container) => {
                self.lives.grow_to(container).created = time;
                self.tasks.add_container(container, catalog);
                self.points.expect_containers(catalog.containers.len());
                self.communication.expect_containers(catalog.containers.len());
            }
            Event::Destroy(container) => self.lives.grow_to(container).destroyed = time,
            _ => {}
        }
        Ok(())
    }

    #[inline(always)]
    fn add_state(&mut self, time: f64, row: ContainerId, step: Step) -> io::Result<()> {
        let life = self.lives.grow_to(row);
        if time > life.last_state {
            life.last_state = time;
        }
        self.timeline.add(time, &Record { time, row, step })
    }

    fn add_event(&mut self, time: f64, container: ContainerId, value: ValueId) {
        let (count, place, first) = self.events.entry(value).or_insert((0, container, time));
        *count += 1;
        if time < *first {
            (*place, *first) = (container, time);
        }
    }
}
