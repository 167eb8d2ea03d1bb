//! Finds the wait states, from the calls and messages in time order.

mod calls;
mod collectives;
mod messages;
mod outcome;
mod requests;

use std::{io, mem};

use instr_core::__private::tools::{Completes, ContainerId, IdVec};

use super::actors::Actors;
use super::record::{Communicator, Departure};
use super::role::{Pattern, Role};
use super::states::{StateId, States};
use crate::input::LinkId;
use calls::{Calls, Hold};
pub(super) use collectives::{Attendance, Group};
use collectives::{Collectives, Member};
use messages::{Messages, Received, Sent};
pub(super) use outcome::Communication;
use outcome::Doubts;
use requests::Requests;

struct OpenCall {
    call: Hold,
    row: ContainerId,
    role: Role,
    communicator: Option<Communicator>,
    /// Whether it is part of a collective, whose wait counts in its place.
    is_internal: bool,
    /// Whether it only wraps other calls, whose waits count in its place.
    is_wrapper: bool,
    has_sent: bool,
}

#[derive(Default)]
struct Actor {
    open: Vec<OpenCall>,
    /// The messages that have ended in an open call, with the time.
    arrivals: Vec<(LinkId, f64)>,
    requests: Requests,
    /// Since when a call is open, and whether any has communicated since.
    in_calls: (f64, bool),
    seconds_in_calls: f64,
    /// The last call, if a message may still end at its exit.
    unserved: Option<(Hold, Role)>,
    last_send_exit: Option<f64>,
}

pub(super) struct Waits<'a> {
    actors: &'a Actors<'a>,
    at: IdVec<ContainerId, Option<Box<Actor>>>,
    calls: Calls,
    messages: Messages,
    collectives: Collectives,
    communicates: IdVec<StateId, bool>,
    last_to_finalize: Option<(ContainerId, f64)>,
    nonblocking_collectives: u64,
}

impl<'a> Waits<'a> {
    pub fn new(states: &States, actors: &'a Actors<'a>, attendance: Attendance) -> Self {
        Self {
            actors,
            at: actors.spans.map(|_| None),
            calls: Calls::new(states),
            messages: Messages::default(),
            collectives: Collectives::new(attendance, actors),
            communicates: states.defs.map(|def| def.role.is_some_and(|it| it != Role::Renamed)),
            last_to_finalize: None,
            nonblocking_collectives: 0,
        }
    }

    #[inline(never)]
    pub fn enter(
        &mut self,
        (time, row): (f64, ContainerId),
        (state, role): (StateId, Role),
        communicator: Option<Communicator>,
    ) -> io::Result<()> {
        let id = self.actors.of(row);
        let actor = self.at[id].get_or_insert_default();
        if let Some((call, _)) = actor.unserved.take() {
            self.calls.release(call)?;
        }
        if actor.open.is_empty() {
            actor.in_calls = (time, false);
        }
        let mut is_internal = false;
        if let Some(outer) = actor.open.iter_mut().rfind(|open| open.row == row) {
            is_internal = outer.is_internal || outer.communicator.is_some();
            outer.is_wrapper = !is_internal;
        }
        let call = self.calls.begin(id, state, time);
        match role {
            _ if is_internal => {}

            Role::Wait(_) => actor.requests.begin_wait(&call, &mut self.calls)?,
            Role::Finalize => {
                let is_last = |(other, last)| time > last || id < other;
                if self.last_to_finalize.is_none_or(is_last) {
                    self.last_to_finalize = Some((id, time));
                }
            }
            _ => {}
        }
        let (is_wrapper, has_sent) = (false, false);
        actor.open.push(OpenCall {
            call,
            row,
            role,
            communicator,
            is_internal,
            is_wrapper,
            has_sent,
        });
        Ok(())
    }

    #[inline(never)]
    pub fn depart(
        &mut self,
        (time, row): (f64, ContainerId),
        link: LinkId,
        departure: Departure,
    ) -> io::Result<()> {
        let from = self.actors.of(row);
        let mut sent = Sent { from, time, departure, call: None, completions: None };
        if let Some(actor) = &mut self.at[from] {
            let may_wait = departure.posted.is_none_or(|posted| posted > time);
            let sender = actor.open.last_mut().map(|open| {
                open.has_sent = true;
                &*open
            });
            let (blocks, starts_request) = match sender {
                Some(open) if open.is_internal || open.communicator.is_some() => (false, false),
                Some(OpenCall { role: Role::Send | Role::Sendrecv, .. }) => (true, false),
                Some(OpenCall { role: Role::Renamed, .. }) => (true, true),
                Some(OpenCall { role: Role::StartSend, .. }) => (false, true),
                Some(OpenCall { role: Role::Collective(_) | Role::Local, .. }) => (false, false),
                // Its call took no time, and is over.
                _ => (false, actor.last_send_exit != Some(time)),
            };
            sent.call = sender.filter(|_| blocks && may_wait).map(|it| self.calls.share(&it.call));
            if starts_request {
                sent.completions = actor.requests.send(may_wait, &mut self.calls)?;
            }
        }
        self.messages.send(link, sent, &mut self.calls)
    }

    /// A message is left to the next call that returns: with lanes, several may be open.
    #[inline(never)]
    pub fn arrive(&mut self, (time, row): (f64, ContainerId), link: LinkId) -> io::Result<()> {
        let id = self.actors.of(row);
        let Some(actor) = &mut self.at[id] else { return self.receive(id, link, None) };
        if !actor.open.is_empty() {
            actor.arrivals.push((link, time));
            return Ok(());
        }
        let Some((call, role)) = actor.unserved.take() else { return self.receive(id, link, None) };
        self.receive(id, link, (self.calls[&call].exit == time).then_some((&call, role)))?;
        self.calls.release(call)
    }

    /// Completes a message that ends in the call `within`.
    fn receive(
        &mut self,
        to: ContainerId,
        link: LinkId,
        within: Option<(&Hold, Role)>,
    ) -> io::Result<()> {
        let sent = self.messages.take(link);
        let mut received = Received { to, posted: None, call: None };
        if let (Some((call, role)), Some(actor)) = (within, &mut self.at[to]) {
            let (posted, matched) = match role {
                Role::Receive { matched } => (Some(self.calls[call].enter), Some(matched)),
                Role::Sendrecv => (Some(self.calls[call].enter), Some(false)),
                Role::Wait(_) | Role::Test => (actor.requests.first_posted(), None),
                _ => (None, None),
            };
            received.posted = posted;
            if actor.requests.has_probes() {
                let time = sent.as_ref().map_or(f64::INFINITY, |sent| sent.time);
                received.call = actor.requests.take_probe(time, matched, &self.calls);
            }
            if received.call.is_none() && role != Role::Test {
                received.call = Some(self.calls.share(call));
            }
        }
        match sent {
            Some(sent) => self.messages.deliver(sent, received, &mut self.calls)?,
            None => self.messages.receive_early(link, received),
        }
        Ok(())
    }

    /// Gives a call that returns its messages, and tells how many.
    fn receive_in(&mut self, id: ContainerId, open: &OpenCall) -> io::Result<usize> {
        let Some(actor) = &mut self.at[id] else { return Ok(0) };
        let (mut arrivals, is_last) = (mem::take(&mut actor.arrivals), actor.open.is_empty());
        let room = match open.role {
            _ if open.is_internal || open.communicator.is_some() => 0,
            Role::Receive { .. } | Role::Sendrecv => 1,
            Role::Wait(_) | Role::Test | Role::Renamed => usize::MAX,
            _ => 0,
        };
        let (enter, exit) = (self.calls[&open.call].enter, self.calls[&open.call].exit);
        let (mut received, mut left) = (0, 0);
        for index in 0..arrivals.len() {
            let (link, time) = arrivals[index];
            if received < room && time >= enter {
                received += 1;
                self.receive(id, link, Some((&open.call, open.role)))?;
            } else if !is_last || room == 1 && time == exit {
                arrivals[left] = (link, time);
                left += 1;
            } else {
                self.receive(id, link, None)?;
            }
        }
        arrivals.truncate(left);
        self.at[id].get_or_insert_default().arrivals = arrivals;
        Ok(received)
    }

    #[inline(never)]
    pub fn exit(&mut self, (time, row): (f64, ContainerId)) -> io::Result<()> {
        let id = self.actors.of(row);
        let Some(actor) = &mut self.at[id] else { return Ok(()) };
        let open = match actor.open.iter().rposition(|open| open.row == row) {
            Some(index) if index + 1 < actor.open.len() => Some(actor.open.remove(index)),
            Some(_) => actor.open.pop(),
            None => None,
        };
        let Some(open) = open else { return Ok(()) };
        let has_arrivals = !actor.arrivals.is_empty();
        self.calls[&open.call].exit = time;
        let received = if has_arrivals { self.receive_in(id, &open)? } else { 0 };

        let actor = self.at[id].get_or_insert_default();
        let state = self.calls[&open.call].state;
        let communicates = &mut self.communicates[state];
        *communicates |= received > 0 || open.has_sent || open.communicator.is_some();
        actor.in_calls.1 |= *communicates;
        if actor.open.is_empty() && actor.in_calls.1 {
            actor.seconds_in_calls += time - actor.in_calls.0;
        }
        if open.communicator.is_some() || matches!(open.role, Role::Collective(_)) {
            return self.leave_collective(id, state, open);
        }
        let (requests, calls) = (&mut actor.requests, &mut self.calls);
        match open.role {
            _ if open.is_internal || open.is_wrapper => {}
            Role::StartSend => requests.start(),
            Role::StartReceive => requests.start_receive(calls[&open.call].enter),
            Role::StartCollective => {
                self.nonblocking_collectives += 1;
                requests.start();
            }
            Role::Probe { matched } => return requests.add_probe(open.call, matched, calls),
            Role::Wait(all) => requests.end_wait((&open.call, all), received, calls)?,
            Role::Test => requests.note_received(received),
            Role::Send if !open.has_sent => {
                // Some tracers start the arrow just before the call.
                actor.last_send_exit = Some(time);
                requests.begin_wait(&open.call, calls)?;
                requests.end_wait((&open.call, Completes::Oldest), 0, calls)?;
            }
            Role::Receive { .. } | Role::Sendrecv if received == 0 && actor.unserved.is_none() => {
                actor.unserved = Some((open.call, open.role));
                return Ok(());
            }
            _ => {}
        }
        calls.release(open.call)
    }

    fn leave_collective(
        &mut self,
        id: ContainerId,
        state: StateId,
        open: OpenCall,
    ) -> io::Result<()> {
        let OpenCall { call, role, communicator, .. } = open;
        let root = communicator.and_then(|communicator| communicator.root);
        let pattern = match role {
            Role::Collective(pattern) => pattern,
            _ if root.is_some() => Pattern::Rooted,
            _ if communicator.is_some_and(|it| it.is_empty) => Pattern::Barrier,
            _ => Pattern::AllToAll,
        };
        let group = communicator.map_or(Group::AllThatCall(state), |it| Group::Numbered(it.number));
        let is_certain = communicator.is_some() && role != Role::Renamed;
        let (rank, may_wait) = (self.actors.rank(id), !open.is_internal && !open.is_wrapper);
        let member = Member { call, pattern, rank, root, is_certain, may_wait };
        self.collectives.leave(group, member, &mut self.calls)
    }

    pub fn finish(mut self) -> io::Result<Communication> {
        for id in self.at.ids() {
            let Some(actor) = &mut self.at[id] else { continue };
            actor.requests.finish(&mut self.calls)?;
            actor.unserved.take().map_or(Ok(()), |(call, _)| self.calls.release(call))?;
            for (link, _) in mem::take(&mut actor.arrivals) {
                self.receive(id, link, None)?;
            }
        }
        self.messages.finish(&mut self.calls)?;
        self.collectives.finish(&mut self.calls)?;
        Ok(Communication {
            has_collectives: self.collectives.matched > 0,
            waits: self.calls.sums,
            crossings: self.calls.crossings,
            traffic: self.messages.traffic,
            seconds_in_calls: self.at.map(|actor| Some(actor.as_ref()?.seconds_in_calls)),
            communicates: self.communicates,
            last_to_finalize: self.last_to_finalize,
            doubts: Doubts {
                backward_messages: self.messages.backward,
                nonblocking_collectives: self.nonblocking_collectives,
                unmatched_collectives: self.collectives.unmatched,
                guessed_collectives: self.collectives.guessed,
            },
        })
    }
}
