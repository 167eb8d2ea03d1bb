//! Finds the call in which a message leaves, and the one in which it arrives.

use std::{io, mem};

use instr_trace::model::ContainerId;

use super::call_kind::CallKind;
use super::calls::Hold;
use super::messages::{Received, Sent};
use super::record::LinkId;
use super::waits::{PendingCall, Waits};

impl Waits<'_> {
    #[inline(never)]
    pub fn depart(
        &mut self,
        (time, row): (f64, ContainerId),
        link: LinkId,
        posted: Option<f64>,
    ) -> io::Result<()> {
        let from = self.actors[row];
        let mut sent = Sent { from, time, posted, call: None, completions: None };
        if let Some(actor) = &mut self.at[from] {
            let may_wait = posted.is_none_or(|posted| posted > time);
            let sender = actor.open.last_mut().map(|open| {
                open.has_sent = true;
                &*open
            });
            let (blocks, starts_request) = match sender {
                Some(open) if open.is_internal || open.communicator.is_some() => (false, false),
                Some(PendingCall { kind: CallKind::Send | CallKind::Sendrecv, .. }) => {
                    (true, false)
                }
                Some(PendingCall { kind: CallKind::Renamed, .. }) => (true, true),
                Some(PendingCall { kind: CallKind::StartSend, .. }) => (false, true),
                Some(PendingCall { kind: CallKind::Collective(_) | CallKind::Local, .. }) => {
                    (false, false)
                }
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
        let id = self.actors[row];
        let Some(actor) = &mut self.at[id] else { return self.receive(id, link, None) };
        if !actor.open.is_empty() {
            actor.arrivals.push((link, time));
            return Ok(());
        }
        let Some((call, kind)) = actor.unserved.take() else { return self.receive(id, link, None) };
        self.receive(id, link, (self.calls[&call].exit == time).then_some((&call, kind)))?;
        self.calls.release(call)
    }

    /// Completes a message that ends in the call `within`.
    pub(super) fn receive(
        &mut self,
        to: ContainerId,
        link: LinkId,
        within: Option<(&Hold, CallKind)>,
    ) -> io::Result<()> {
        let sent = self.messages.take(link);
        let mut received = Received { to, posted: None, call: None };
        if let (Some((call, kind)), Some(actor)) = (within, &mut self.at[to]) {
            let (posted, matched) = match kind {
                CallKind::Receive { matched } => (Some(self.calls[call].enter), Some(matched)),
                CallKind::Sendrecv => (Some(self.calls[call].enter), Some(false)),
                CallKind::Wait(_) | CallKind::Test => (actor.requests.first_posted(), None),
                _ => (None, None),
            };
            received.posted = posted;
            if actor.requests.has_probes() {
                let time = sent.as_ref().map_or(f64::INFINITY, |sent| sent.time);
                received.call = actor.requests.take_probe(time, matched, &self.calls);
            }
            if received.call.is_none() && kind != CallKind::Test {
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
    pub(super) fn receive_in(&mut self, id: ContainerId, open: &PendingCall) -> io::Result<usize> {
        let Some(actor) = &mut self.at[id] else { return Ok(0) };
        let (mut arrivals, is_last) = (mem::take(&mut actor.arrivals), actor.open.is_empty());
        let room = match open.kind {
            _ if open.is_internal || open.communicator.is_some() => 0,
            CallKind::Receive { .. } | CallKind::Sendrecv => 1,
            CallKind::Wait(_) | CallKind::Test | CallKind::Renamed => usize::MAX,
            _ => 0,
        };
        let (enter, exit) = (self.calls[&open.call].enter, self.calls[&open.call].exit);
        let (mut received, mut left) = (0, 0);
        for index in 0..arrivals.len() {
            let (link, time) = arrivals[index];
            if received < room && time >= enter {
                received += 1;
                self.receive(id, link, Some((&open.call, open.kind)))?;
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
}
