//! Finds the wait states, from the calls and messages in time order.

use std::collections::BTreeSet;
use std::{io, mem};

use instr_trace::model::{Catalog, Completes, ContainerId, IdVec, ValueId, WaitKind};

use super::Guesses;
use super::call_kind::{CallKind, Pattern};
use super::calls::{Calls, Hold};
use super::collectives::{CollectiveCounts, Collectives, Group, Member};
use super::messages::Messages;
use super::record::{Communicator, LinkId};
use super::requests::Requests;

pub struct PendingCall {
    pub call: Hold,
    pub row: ContainerId,
    pub kind: CallKind,
    pub communicator: Option<Communicator>,
    /// Whether it is part of a collective, whose wait counts in its place.
    pub is_internal: bool,
    /// Whether it only wraps other calls, whose waits count in its place.
    pub is_wrapper: bool,
    pub has_sent: bool,
}

#[derive(Default)]
pub struct Actor {
    pub open: Vec<PendingCall>,
    /// The messages that have ended in an open call, with the time.
    pub arrivals: Vec<(LinkId, f64)>,
    pub requests: Requests,
    /// The last call, if a message may still end at its exit.
    pub unserved: Option<(Hold, CallKind)>,
    pub last_send_exit: Option<f64>,
}

pub struct Waits<'a> {
    pub catalog: &'a Catalog,
    pub actors: &'a IdVec<ContainerId, ContainerId>,
    pub at: IdVec<ContainerId, Option<Box<Actor>>>,
    pub calls: Calls,
    pub messages: Messages,
    pub collectives: Collectives,
    /// The states that have turned out to send, to receive or to complete requests.
    pub communicating: BTreeSet<ValueId>,
}

impl<'a> Waits<'a> {
    pub fn new(
        catalog: &'a Catalog,
        actors: &'a IdVec<ContainerId, ContainerId>,
        counts: CollectiveCounts,
    ) -> Self {
        Self {
            catalog,
            actors,
            at: actors.map(|_| None),
            calls: Calls::default(),
            messages: Messages::default(),
            collectives: Collectives::new(counts, actors),
            communicating: BTreeSet::new(),
        }
    }

    #[inline(never)]
    pub fn enter(
        &mut self,
        (time, row): (f64, ContainerId),
        (state, kind): (ValueId, CallKind),
        communicator: Option<Communicator>,
    ) -> io::Result<()> {
        let id = self.actors[row];
        let actor = self.at[id].get_or_insert_default();
        if let Some((call, _)) = actor.unserved.take() {
            self.calls.release(call)?;
        }
        let mut is_internal = false;
        if let Some(outer) = actor.open.iter_mut().rfind(|open| open.row == row) {
            is_internal = outer.is_internal || outer.communicator.is_some();
            outer.is_wrapper = !is_internal;
        }
        let call = self.calls.begin((id, row), state, time);
        if !is_internal && matches!(kind, CallKind::Wait(_)) {
            actor.requests.begin_wait(&call, &mut self.calls)?;
        }
        let (is_wrapper, has_sent) = (false, false);
        actor.open.push(PendingCall {
            call,
            row,
            kind,
            communicator,
            is_internal,
            is_wrapper,
            has_sent,
        });
        Ok(())
    }

    #[inline(never)]
    pub fn exit(&mut self, (time, row): (f64, ContainerId)) -> io::Result<()> {
        let id = self.actors[row];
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
        if received > 0
            || open.has_sent
            || open.communicator.is_some()
            || matches!(open.kind, CallKind::Wait(_))
        {
            self.communicating.insert(state);
        }
        if open.communicator.is_some()
            || matches!(open.kind, CallKind::Collective(_) | CallKind::StartCollective(_))
        {
            return self.leave_collective(id, state, open);
        }
        let (requests, calls) = (&mut actor.requests, &mut self.calls);
        match open.kind {
            _ if open.is_internal || open.is_wrapper => {}
            CallKind::StartSend => requests.start(),
            CallKind::StartReceive => requests.start_receive(calls[&open.call].enter),
            CallKind::Probe { matched } => return requests.add_probe(open.call, matched, calls),
            CallKind::Wait(all) => requests.end_wait((&open.call, all), received, calls)?,
            CallKind::Test => requests.note_received(received),
            CallKind::Send if !open.has_sent => {
                // Some tracers start the arrow just before the call.
                actor.last_send_exit = Some(time);
                requests.begin_wait(&open.call, calls)?;
                requests.end_wait((&open.call, Completes::Oldest), 0, calls)?;
            }
            CallKind::Receive { .. } | CallKind::Sendrecv
                if received == 0 && actor.unserved.is_none() =>
            {
                actor.unserved = Some((open.call, open.kind));
                return Ok(());
            }
            _ => {}
        }
        calls.release(open.call)
    }

    fn leave_collective(
        &mut self,
        id: ContainerId,
        state: ValueId,
        open: PendingCall,
    ) -> io::Result<()> {
        let PendingCall { call, kind, communicator, .. } = open;
        let root = communicator.and_then(|communicator| communicator.root);
        let pattern = match kind {
            CallKind::Collective(pattern) | CallKind::StartCollective(pattern) => pattern,
            _ if root.is_some() => Pattern::Rooted,
            _ if communicator.is_some_and(|it| it.is_empty) => {
                Pattern::Known(WaitKind::WaitAtBarrier)
            }
            _ => Pattern::Known(WaitKind::WaitAtNxn),
        };
        let group = Group::of(communicator, state, self.catalog);
        let is_certain = communicator.is_some() && kind != CallKind::Renamed;
        let (rank, may_wait) =
            (self.catalog.containers[id].rank, !open.is_internal && !open.is_wrapper);
        let mut completions = None;
        if may_wait && matches!(kind, CallKind::StartCollective(_)) {
            let requests = &mut self.at[id].get_or_insert_default().requests;
            completions = requests.send(true, &mut self.calls)?;
            requests.start();
        }
        let member = Member { call, completions, pattern, rank, root, is_certain, may_wait };
        self.collectives.leave(group, member, &mut self.calls)
    }

    pub fn finish(&mut self, guesses: &mut Guesses) -> io::Result<()> {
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
        guesses.unmatched_collectives = self.collectives.unmatched;
        guesses.inferred_collectives = self.collectives.guessed;
        Ok(())
    }
}
