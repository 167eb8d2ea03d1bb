//! Gives the ends of links to the calls and the states that they belong to.
//!
//! A trace says which call receives a message. Which call completes a non-blocking send or
//! collective shows only if that call waited; otherwise it is the first that can have.

use std::collections::VecDeque;
use std::io;

use instr_trace::model::{
    Behavior, Completes, ContainerId, SendMode, TransferKind, WaitKind, WorldRank,
};

use super::Builder;
use super::collectives::Membership;
use super::rows::Open;
use super::waits::{Mark, Wait};
use crate::analysis::what_if::points::LinkEnd;
use crate::replay::{
    Blocks, Carrier, ClassId, Edge, GateId, MessageId, Step, StretchKind, USUAL_EAGER_LIMIT,
};

/// How many requests and queued messages of one row are followed.
const MOST_PENDING: usize = 4096;

/// An actor's points of the current instant, each with its row.
#[derive(Default)]
pub(super) struct Pending {
    pub departures: VecDeque<(ContainerId, LinkEnd)>,
    pub posts: VecDeque<(ContainerId, LinkEnd)>,
    pub arrivals: VecDeque<(ContainerId, LinkEnd)>,
    pub fields: Vec<(ContainerId, Option<u64>, Option<WorldRank>)>,
    pub marks: Vec<Mark>,
    /// The rows that begin to poll or to idle for a call, and when that begins.
    pub leads: Vec<(ContainerId, f64)>,
}

#[derive(Clone, Copy)]
pub(super) enum Request {
    Send { end: LinkEnd, is_blocking: bool, is_synchronous: bool },
    Collective(Membership),
}

fn message_of(end: LinkEnd) -> MessageId {
    MessageId { number: end.number, pair: 0 }
}

/// A message from an actor to itself is only a dependency.
fn gate_of(end: LinkEnd) -> GateId {
    GateId(u64::MAX - end.number)
}

impl Builder<'_> {
    fn is_to_itself(&self, id: ContainerId, end: LinkEnd) -> bool {
        self.actors.of(id) == self.actors.of(end.peer)
    }

    fn class_of(&mut self, end: LinkEnd) -> ClassId {
        self.samples.class(Carrier::Link(end.value.0), end.bytes)
    }

    fn carry(&mut self, id: ContainerId, bytes: u64, class: ClassId) {
        let largest = &mut self.rows[id].stretch.class;
        if bytes >= largest.0 {
            *largest = (bytes, class);
        }
    }

    pub(super) fn begin_call(
        &mut self,
        id: ContainerId,
        open: Open,
        communicator: Option<u32>,
    ) -> io::Result<()> {
        // What other calls wait for is the entry of a call, on whichever of the rank's threads.
        while let Some(mark) = self.take_pending(id, |it| it.marks.pop_if(|it| it.role.is_none())) {
            self.mark(Mark { row: id, ..mark })?;
        }
        let Some(operation) = open.role.operation() else { return Ok(()) };
        let behavior = operation.behavior;
        if matches!(behavior, Behavior::Recv | Behavior::Sendrecv)
            && let Some((_, end)) = self.take_pending(id, |it| it.posts.pop_front())
        {
            self.post(id, end)?;
        }
        if matches!(behavior, Behavior::Send(_) | Behavior::Sendrecv)
            && let Some((_, end)) = self.take_pending(id, |it| it.departures.pop_front())
        {
            self.depart(id, end)?;
        }
        let fields = self.take_pending(id, |it| {
            let has_fields = matches!(behavior, Behavior::Collective(_) | Behavior::Transfer(_));
            let index = it.fields.iter().position(|fields| has_fields && fields.0 == id)?;
            Some(it.fields.remove(index))
        });
        let (bytes, root) = fields.map_or((None, None), |(_, bytes, root)| (bytes, root));
        match (behavior, bytes) {
            (Behavior::Transfer(TransferKind::File), _) => Ok(()),
            (Behavior::Transfer(kind), Some(bytes)) => {
                let to = root.and_then(|root| self.ranks.get(&root)).map(|target| target.0);
                let is_one_sided = kind != TransferKind::Neighbors;
                let kind = if is_one_sided { StretchKind::OneSided } else { StretchKind::Network };
                self.need(id, Step::Transfer { to, bytes }, kind)
            }
            _ => self.join(id, open, communicator, (bytes, root)),
        }
    }

    pub(super) fn end_call(&mut self, id: ContainerId, open: Open) -> io::Result<()> {
        let operation = open.role.operation();
        let behavior = operation.map(|it| it.behavior);
        let is_nonblocking = operation.is_some_and(|it| it.nonblocking);
        let row = &mut self.rows[id];
        row.posted_receives += usize::from(is_nonblocking && behavior == Some(Behavior::Recv));
        let is_for_send = |wait: &Wait| wait.awaited.kind == WaitKind::LateReceiver;
        let receives_nothing = row.posted_receives == 0
            && row.requests.front().is_some_and(|oldest| {
                matches!(oldest, Request::Collective(_))
                    || open.entered == self.now
                    || row.waits.iter().any(is_for_send)
            });
        // Of several calls that end at one instant, only those that can receive get a message.
        let most_receives = match behavior {
            Some(Behavior::Wait(_) | Behavior::Test(_)) if receives_nothing => 0,
            Some(Behavior::Recv | Behavior::Sendrecv) if !is_nonblocking => 1,
            Some(Behavior::Wait(Completes::Oldest) | Behavior::Test(Completes::Oldest)) => 1,
            Some(Behavior::Send(_) | Behavior::Recv | Behavior::Probe { .. } | Behavior::Init) => 0,
            _ if row.collective.is_some() => 0,
            _ => usize::MAX,
        };
        let mut received = 0;
        while received < most_receives
            && let Some((_, end)) = self.take_pending(id, |it| it.arrivals.pop_front())
        {
            self.receive(id, end, None)?;
            received += 1;
        }
        if matches!(behavior, Some(Behavior::Wait(_) | Behavior::Test(_))) {
            self.rows[id].posted_receives = self.rows[id].posted_receives.saturating_sub(received);
        }
        let waited = self.need_awaited(id, open)?;
        self.complete_requests(id, behavior, (received > 0, waited))?;
        if let Some(membership) = self.rows[id].collective.take() {
            self.leave(id, membership, waited)?;
        }
        let is_request_call = matches!(behavior, Some(Behavior::Wait(_) | Behavior::Recv));
        // A real MPI has started before the state of `MPI_Init`, and ends after that of `MPI_Finalize`.
        let is_tracers =
            self.is_real_mpi && matches!(behavior, Some(Behavior::Init | Behavior::Finalize));
        let kind =
            if is_request_call || is_tracers { StretchKind::Network } else { StretchKind::Local };
        self.rows[id].stretch.kind.get_or_insert(kind);
        Ok(())
    }

    /// `waited` is the dependency that the trace gives the call: its kind, and when it was met.
    fn complete_requests(
        &mut self,
        id: ContainerId,
        behavior: Option<Behavior>,
        (has_received, waited): (bool, Option<(WaitKind, f64)>),
    ) -> io::Result<()> {
        let is_blocking =
            |request: &mut Request| matches!(request, Request::Send { is_blocking: true, .. });
        while self.rows[id].requests.back_mut().is_some_and(is_blocking) {
            let request = self.rows[id].requests.pop_back();
            request.map_or(Ok(()), |request| self.complete(id, request, true))?;
        }
        let (completes, is_test) = match behavior {
            Some(Behavior::Wait(completes)) => (completes, false),
            Some(Behavior::Test(completes)) => (completes, true),
            _ => return Ok(()),
        };
        let was_awaited = |request: &Request| match (request, waited) {
            (Request::Send { end, .. }, Some((WaitKind::LateReceiver, at))) => {
                end.posted == Some(at)
            }
            (Request::Collective(_), Some((kind, _))) => {
                !matches!(kind, WaitKind::LateSender | WaitKind::LateReceiver)
            }
            _ => false,
        };
        let can_be_done = |builder: &Self, request: &Request| match request {
            Request::Send { end, .. } => {
                end.bytes < USUAL_EAGER_LIMIT || end.posted.is_none_or(|at| at <= builder.now)
            }
            Request::Collective(membership) => {
                !is_test || builder.collectives.can_be_done(membership)
            }
        };
        let mut requests = std::mem::take(&mut self.rows[id].requests);
        let awaited = requests.iter().position(was_awaited);
        if completes == Completes::All {
            for index in 0..requests.len() {
                let Some(request) = requests.pop_front() else { break };
                match can_be_done(self, &request) {
                    true => self.complete(id, request, !is_test || awaited == Some(index))?,
                    false => requests.push_back(request),
                }
            }
        } else if !has_received {
            let first = awaited.or_else(|| requests.iter().position(|it| can_be_done(self, it)));
            let request = first.and_then(|index| requests.remove(index));
            request.map_or(Ok(()), |it| self.complete(id, it, !is_test || awaited.is_some()))?;
        }
        self.rows[id].requests = requests;
        Ok(())
    }

    /// A call that only tests may not be the one that found the send complete, and so doesn't wait.
    fn complete(&mut self, id: ContainerId, request: Request, may_wait: bool) -> io::Result<()> {
        let (end, is_synchronous) = match request {
            Request::Collective(membership) => return self.leave(id, membership, None),
            Request::Send { end, is_synchronous, .. } => (end, is_synchronous),
        };
        let Some(posted) = end.posted.filter(|_| !self.is_to_itself(id, end)) else {
            return Ok(());
        };
        let (message, class) = (message_of(end), self.class_of(end));
        if !may_wait {
            return self.emit(id, Step::Complete { message, posted, class, blocks: Blocks::Never });
        }
        let blocks = match posted {
            _ if posted > self.now => Blocks::InModel,
            _ if is_synchronous || posted > self.rows[id].counted => Blocks::AsMeasured,
            _ => Blocks::BySize,
        };
        if posted > self.rows[id].counted && !is_synchronous {
            self.samples.add_early_send(class, posted <= self.now);
        }
        self.need(id, Step::Complete { message, posted, class, blocks }, StretchKind::Network)
    }

    pub(super) fn add_request(&mut self, id: ContainerId, request: Request) -> io::Result<()> {
        let requests = &mut self.rows[id].requests;
        requests.push_back(request);
        match requests.len() > MOST_PENDING {
            true => requests.pop_front().map_or(Ok(()), |oldest| self.complete(id, oldest, false)),
            false => Ok(()),
        }
    }

    pub(super) fn post(&mut self, id: ContainerId, end: LinkEnd) -> io::Result<()> {
        if self.is_to_itself(id, end) {
            return Ok(());
        }
        let offset = self.reach(id)?;
        self.emit(id, Step::Post { message: message_of(end), offset })
    }

    pub(super) fn depart(&mut self, id: ContainerId, end: LinkEnd) -> io::Result<()> {
        let offset = self.reach(id)?;
        let call = self.rows[id].innermost().filter(|open| open.role.communicates());
        let (is_in_call, operation) = (call.is_some(), call.and_then(|open| open.role.operation()));
        let is_synchronous =
            operation.is_some_and(|it| it.behavior == Behavior::Send(SendMode::Synchronous));
        let kind = if self.is_to_itself(id, end) {
            self.emit(
                id,
                Step::Arrive { gate: gate_of(end), time: self.now, offset, single: true },
            )?;
            StretchKind::Copy
        } else {
            let (message, to, bytes) = (message_of(end), end.peer.0, end.bytes);
            let (may_block, synchronous) = (end.posted.is_some(), is_synchronous);
            self.emit(id, Step::Send { message, to, bytes, offset, may_block, synchronous })?;
            StretchKind::Network
        };
        if is_in_call {
            self.use_stretch(id, kind);
        }
        let is_blocking = operation.is_none_or(|it| !it.nonblocking);
        let request = Request::Send { end, is_blocking, is_synchronous };
        let is_buffered =
            operation.is_some_and(|it| it.behavior == Behavior::Send(SendMode::Buffered));
        if !is_in_call || is_buffered {
            self.complete(id, request, false)
        } else {
            self.add_request(id, request)
        }
    }

    fn receive(&mut self, id: ContainerId, end: LinkEnd, flight: Option<f64>) -> io::Result<()> {
        let class = self.class_of(end);
        let is_in_call = self.rows[id].is_in_call();
        if self.is_to_itself(id, end) {
            let edge = Edge::to_wake_up(gate_of(end), 1, WaitKind::LateSender);
            return self.need(
                id,
                Step::Await(edge),
                if is_in_call { StretchKind::Copy } else { StretchKind::Wait },
            );
        }
        self.carry(id, end.bytes, class);
        let last = &mut self.rows[id].stretch.last_sent;
        if flight.is_none() && last.is_none_or(|last| last.0 <= end.sent) {
            *last = Some((end.sent, class));
        }
        let step = Step::Receive { message: message_of(end), sent: end.sent, flight, class };
        self.need(id, step, StretchKind::Network)
    }

    /// Takes a message that no state begins or ends with.
    pub(super) fn arrive_between_states(
        &mut self,
        id: ContainerId,
        end: LinkEnd,
    ) -> io::Result<()> {
        self.begin_row(id)?;
        let row = &mut self.rows[id];
        let is_busy =
            row.activity().is_some() && row.open.last().is_some_and(|it| it.entered < self.now);
        if is_busy && row.counted < self.now && row.queued.len() < MOST_PENDING {
            row.queued.push_back((end, self.now - end.sent));
            return Ok(());
        }
        self.reach(id)?;
        self.receive(id, end, None)?;
        if self.rows[id].calls > 0 { Ok(()) } else { self.settle(id) }
    }

    /// A state that is no call is taken to handle the messages that come as it begins, or else the
    /// oldest that came while its row was busy.
    pub(super) fn take_arrivals_for_state(&mut self, id: ContainerId) -> io::Result<()> {
        let mut is_served = false;
        while self
            .take_pending(id, |it| it.arrivals.front().filter(|it| it.0 == id).map(drop))
            .is_some()
            && !self.survey.is_caller[self.actors.of(id)]
            && let Some((_, end)) = self.take_pending(id, |it| it.arrivals.pop_front())
        {
            self.reach(id)?;
            self.receive(id, end, None)?;
            is_served = true;
        }
        let row = &self.rows[id];
        let has_been_idle = row.activity().is_none() && row.counted < self.now;
        for _ in 0..if has_been_idle { row.queued.len() } else { usize::from(!is_served) } {
            let Some((end, flight)) = self.rows[id].queued.pop_front() else { break };
            self.reach(id)?;
            self.receive(id, end, Some(flight))?;
        }
        Ok(())
    }
}
