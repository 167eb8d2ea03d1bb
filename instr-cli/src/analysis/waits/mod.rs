//! Finds the wait states, from the calls and messages in time order.

mod calls;
mod collectives;
mod crossing;
mod link_ends;
mod messages;
mod outcome;
mod requests;

use std::{io, mem};

use instr_trace::model::{Completes, ContainerId, IdVec};

use super::intake::{Actors, Attendance, Communicator, Group, Pattern, Role, StateId, States};
use crate::input::LinkId;
use calls::{Calls, Hold};
use collectives::{Collectives, Member};
pub use crossing::Crossing;
use instr_trace::spill::Tape;
use messages::Messages;
pub use outcome::{Communication, Doubts};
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

pub struct Waits<'a> {
    actors: &'a Actors<'a>,
    at: IdVec<ContainerId, Option<Box<Actor>>>,
    calls: Calls,
    messages: Messages,
    collectives: Collectives,
    communicates: IdVec<StateId, bool>,
    last_to_finalize: Option<(ContainerId, f64)>,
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
        if open.communicator.is_some()
            || matches!(open.role, Role::Collective(_) | Role::StartCollective(_))
        {
            return self.leave_collective(id, state, open);
        }
        let (requests, calls) = (&mut actor.requests, &mut self.calls);
        match open.role {
            _ if open.is_internal || open.is_wrapper => {}
            Role::StartSend => requests.start(),
            Role::StartReceive => requests.start_receive(calls[&open.call].enter),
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
            Role::Collective(pattern) | Role::StartCollective(pattern) => pattern,
            _ if root.is_some() => Pattern::Rooted,
            _ if communicator.is_some_and(|it| it.is_empty) => Pattern::Barrier,
            _ => Pattern::AllToAll,
        };
        let group = communicator.map_or(Group::AllThatCall(state), |it| Group::Numbered(it.number));
        let is_certain = communicator.is_some() && role != Role::Renamed;
        let (rank, may_wait) = (self.actors.rank(id), !open.is_internal && !open.is_wrapper);
        let mut completions = None;
        if may_wait && matches!(role, Role::StartCollective(_)) {
            let requests = &mut self.at[id].get_or_insert_default().requests;
            completions = requests.send(true, &mut self.calls)?;
            requests.start();
        }
        let member = Member { call, completions, pattern, rank, root, is_certain, may_wait };
        self.collectives.leave(group, member, &mut self.calls)
    }

    /// Also returns the ends of the waits, in time order.
    pub fn finish(mut self) -> io::Result<(Communication, Tape<Crossing>)> {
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
        let communication = Communication {
            has_collectives: self.collectives.matched > 0,
            waits: self.calls.sums,
            traffic: self.messages.traffic,
            seconds_in_calls: self.at.map(|actor| Some(actor.as_ref()?.seconds_in_calls)),
            communicates: self.communicates,
            last_to_finalize: self.last_to_finalize,
            doubts: Doubts {
                backward_messages: self.messages.backward,
                unmatched_collectives: self.collectives.unmatched,
                guessed_collectives: self.collectives.guessed,
            },
        };
        Ok((communication, self.calls.crossings.finish()?))
    }
}
