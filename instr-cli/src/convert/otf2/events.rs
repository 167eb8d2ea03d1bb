//! Writes the steps of one location as OTF2's events.

use std::collections::VecDeque;
use std::io;

use instr_trace::model::{
    Behavior, Collective, Completes, Operation, TransferKind, TypeId, ValueId,
};

use super::locations::LocationId;
use super::plan::{Arguments, MessageEnd, Plan, Step};
use super::requests::Requests;
use super::tables::Tables;
use crate::otf2::records::{
    Access, CollectiveEnd, Envelope, Event, RequestId, Ticks, UNDEFINED, Value, Values,
};
use crate::otf2::{Writer, collectives};

/// A region that has been entered.
struct Frame {
    operation: Option<&'static Operation>,
    entered: Ticks,
    collective: Option<CollectiveEnd>,
    has_received: bool,
}

pub struct LocationWriter<'a, 'b> {
    id: LocationId,
    plan: &'a Plan<'a>,
    tables: &'b mut Tables<'a>,
    writer: &'b mut Writer,
    /// `None` before the first event.
    now: Option<Ticks>,
    stack: Vec<Frame>,
    /// The receives that are posted at this time, and wait for their call to begin.
    posted: (Ticks, VecDeque<RequestId>),
    requests: Requests,
    polling_until: Ticks,
    started_collectives: u64,
}

// A request's id is unique within its process. Its remainder tells its kind.
const KINDS_OF_REQUEST: u64 = 3;

fn send_request(number: u64) -> RequestId {
    number * KINDS_OF_REQUEST
}

fn receive_request(number: u64) -> RequestId {
    number * KINDS_OF_REQUEST + 1
}

fn envelope(MessageEnd { peer, communicator, tag, bytes, .. }: MessageEnd) -> Envelope {
    Envelope { peer, communicator, tag, bytes }
}

impl<'a, 'b> LocationWriter<'a, 'b> {
    pub fn begin(
        id: LocationId,
        plan: &'a Plan<'a>,
        tables: &'b mut Tables<'a>,
        writer: &'b mut Writer,
    ) -> io::Result<Self> {
        writer.begin_location(id as u64)?;
        let (now, stack, posted, requests, polling_until, started_collectives) = Default::default();
        Ok(Self {
            id,
            plan,
            tables,
            writer,
            now,
            stack,
            posted,
            requests,
            polling_until,
            started_collectives,
        })
    }

    /// Whether the location is the one of its process that has the program's begin and end.
    fn is_first_of_process(&self) -> bool {
        self.plan.locations.processes[self.plan.locations.all[self.id].process].1 == self.id
    }

    fn move_to(&mut self, time: Ticks) -> io::Result<()> {
        if self.now.replace(time).is_none() && self.is_first_of_process() {
            self.writer.event(time, Event::Begin(self.tables.string("program")), &[])?;
        }
        Ok(())
    }

    fn write(&mut self, time: Ticks, event: Event, values: &Values) -> io::Result<()> {
        self.move_to(time)?;
        self.writer.event(time, event, values)
    }

    /// Writes up to `count` of the receives that are posted.
    fn post(&mut self, count: usize) -> io::Result<()> {
        for _ in 0..count {
            let Some(request) = self.posted.1.pop_front() else { break };
            self.write(self.posted.0, Event::ReceiveRequest(request), &[])?;
        }
        Ok(())
    }

    fn call(&mut self) -> Option<&mut Frame> {
        self.stack.iter_mut().rfind(|frame| frame.operation.is_some())
    }

    pub fn take(&mut self, time: Ticks, step: Step) -> io::Result<()> {
        if time > self.posted.0 {
            self.post(usize::MAX)?;
        }
        match step {
            Step::Alive => self.move_to(time)?,
            Step::Awaited(until) => self.requests.expect_wait_until(until),
            Step::Polling(until) => self.polling_until = until,
            Step::Post(number) => {
                self.posted.0 = time;
                self.posted.1.push_back(receive_request(number));
            }
            Step::Enter(value, extra, arguments) => {
                self.enter(time, ValueId(value), &extra, arguments)?
            }
            Step::Leave(value, extra, until) => {
                self.end_call(time, until)?;
                let (region, attributes) = self.tables.region(ValueId(value), &extra);
                self.write(time, Event::Leave(region), &attributes)?;
            }
            Step::Instant(value, extra) => {
                let (region, attributes) = self.tables.region(ValueId(value), &extra);
                self.write(time, Event::Enter(region), &attributes)?;
                self.write(time, Event::Leave(region), &[])?;
            }
            Step::Variable(variable, value) => {
                let metric = self.tables.metric(TypeId(variable));
                self.write(time, Event::Metric(metric), &[(0, Value::Double(value))])?;
            }
            Step::Send(message, posted) => {
                let operation = self.call().and_then(|call| call.operation);
                let request =
                    operation.filter(|it| it.nonblocking).map(|_| send_request(message.number));
                if let Some(request) = request {
                    self.requests.start(Event::SendComplete(request), posted.unwrap_or(0));
                }
                self.write(time, Event::Send(envelope(message), request), &[])?;
            }
            Step::Receive(message, was_posted) => {
                let request = was_posted.then(|| receive_request(message.number));
                let unwritten = self.posted.1.iter().position(|&it| Some(it) == request);
                self.post(unwritten.map_or(0, |index| index + 1))?;
                self.call().into_iter().for_each(|call| call.has_received = true);
                self.write(time, Event::Receive(envelope(message), request), &[])?;
            }
        }
        Ok(())
    }

    fn enter(
        &mut self,
        time: Ticks,
        state: ValueId,
        extra: &[u8],
        arguments: Option<Arguments>,
    ) -> io::Result<()> {
        let (region, attributes) = self.tables.region(state, extra);
        self.write(time, Event::Enter(region), &attributes)?;
        let operation = self.tables.operation(state);
        let mut collective = None;
        match (operation.map(|it| (it, it.behavior)), arguments) {
            // `MPI_Start` has the operation of its first call, and may also start a receive.
            (Some((operation, Behavior::Recv | Behavior::Send(_))), _) if operation.nonblocking => {
                self.post(usize::from(
                    operation.behavior == Behavior::Recv || self.tables.is_start(state),
                ))?;
            }
            (Some((operation, Behavior::Collective(kind))), Some(arguments)) => {
                collective = self.begin_collective(time, (operation, kind), arguments)?;
            }
            (
                Some((_, Behavior::Transfer(kind))),
                Some(Arguments { root: Some(target), bytes, .. }),
            ) => {
                let access = Access {
                    is_put: kind == TransferKind::Put,
                    window: self.tables.window(),
                    target,
                    bytes,
                };
                self.write(time, Event::Access(access), &[])?;
            }
            _ => {}
        }
        self.stack.push(Frame { operation, entered: time, collective, has_received: false });
        Ok(())
    }

    /// Returns what a blocking collective ends with.
    fn begin_collective(
        &mut self,
        time: Ticks,
        (operation, kind): (&Operation, Collective),
        Arguments { communicator, root, bytes, ordinal }: Arguments,
    ) -> io::Result<Option<CollectiveEnd>> {
        let (locations, members) =
            (&self.plan.locations, &self.plan.communicators[communicator as usize]);
        let (Some(rank), Some(code)) = (locations.rank_at(self.id), collectives::code(operation))
        else {
            return Ok(None);
        };
        let local = |rank| members.binary_search(&rank).map_or(rank, |place| place as u32);
        let size = if members.is_empty() { locations.world_size() } else { members.len() };
        let is_root = root == Some(rank);
        let [sent, received] =
            collectives::traffic(kind, bytes, [local(rank).into(), size as u64], is_root);
        let end = CollectiveEnd {
            operation: code,
            communicator,
            root: root.map_or(UNDEFINED, local),
            sent,
            received,
        };
        if !operation.nonblocking {
            return self.write(time, Event::CollectiveBegin, &[]).map(|()| Some(end));
        }
        let entries = &self.plan.started[&(communicator, ordinal)];
        let ready = match kind {
            Collective::Scan | Collective::Exscan => {
                entries.by_rank.iter().filter(|it| it.0 <= rank).map(|it| it.1).max().unwrap_or(0)
            }
            _ if kind.is_sized_by_root() => entries.root,
            _ if kind.has_root() && !is_root => 0,
            _ => entries.latest,
        };
        self.started_collectives += 1;
        let request = (self.started_collectives * locations.all.len() as u64 + self.id as u64)
            * KINDS_OF_REQUEST
            + 2;
        self.requests.start(Event::Collective(end, Some(request)), ready);
        self.write(time, Event::CollectiveRequest(request), &[]).map(|()| None)
    }

    fn end_call(&mut self, time: Ticks, until: Option<Ticks>) -> io::Result<()> {
        let Some(Frame { operation, entered, collective, has_received }) = self.stack.pop() else {
            return Ok(());
        };
        let completes = match operation.map(|operation| operation.behavior) {
            Some(Behavior::Test(_)) if entered < self.polling_until => None,
            Some(Behavior::Wait(completes) | Behavior::Test(completes)) => Some(completes),
            Some(Behavior::FreeRequest) => Some(Completes::Oldest),
            _ => None,
        };
        let completes = completes.filter(|&completes| completes == Completes::All || !has_received);
        let completions =
            completes.map(|completes| self.requests.complete(completes, [entered, time], until));
        let mut events = completions
            .into_iter()
            .flatten()
            .chain(collective.map(|end| Event::Collective(end, None)));
        events.try_for_each(|event| self.write(time, event, &[]))
    }

    /// Returns the number of events.
    pub fn end(mut self) -> io::Result<u64> {
        self.post(usize::MAX)?;
        if let Some(now) = self.now {
            let last = self.is_first_of_process().then_some(Event::End);
            self.requests
                .finish()
                .chain(last)
                .try_for_each(|event| self.writer.event(now, event, &[]))?;
        }
        self.writer.end_location()
    }
}
