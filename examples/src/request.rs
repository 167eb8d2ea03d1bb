//! An operation in progress, and what it gives when it completes.

use std::rc::Rc;

use instr_core::mpi::{Peer, ToRequest};
use instr_core::mpi_call;

use crate::launch::Process;
use crate::network::{Datum, Message, Ticket};

/// Where a message came from. As in MPI, what is not a receive has the two wildcards.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Status {
    /// The sender.
    pub source: Peer,
    /// The sender's tag.
    pub tag: Option<i32>,
    /// The size of the message.
    pub bytes: usize,
}

impl Status {
    pub(crate) const EMPTY: Self = Self { source: Peer::Any, tag: None, bytes: 0 };

    pub(crate) fn of(message: &Message) -> Self {
        let source = Peer::Rank(message.source as i64);
        Self { source, tag: Some(message.tag), bytes: message.bytes }
    }

    /// The sender's rank, if there was a message.
    pub fn sender(&self) -> Option<usize> {
        match self.source {
            Peer::Rank(rank) => usize::try_from(rank).ok(),
            _ => None,
        }
    }
}

/// The outcome of an operation.
#[derive(Debug)]
pub struct Completed<T> {
    /// The [`id`](Request::id) that its request had.
    pub request: Option<u64>,
    /// Where a received message came from.
    pub status: Status,
    /// What this rank received.
    pub data: Vec<T>,
}

/// Makes a collective's result from the blocks that a rank received, which are in rank order.
pub(crate) type Combine<T> = Box<dyn FnOnce(Vec<Vec<T>>) -> Vec<T>>;

/// What becomes of the messages of a request once they have all been matched.
pub(crate) enum Outcome<T> {
    /// No data: a send, or a receive that gets no message.
    Nothing(Status),
    /// The one message is the result.
    Receive,
    Collective(Combine<T>),
}

/// A non-blocking operation on elements of type `T`. Once completed, it is the null request.
#[must_use = "a request must be completed, cancelled or freed"]
pub struct Request<T>(Option<Active<T>>);

struct Active<T> {
    id: RequestId,
    awaited: Vec<Ticket>,
    outcome: Outcome<T>,
}

/// An id that goes back to its rank when dropped.
struct RequestId {
    value: u64,
    process: Rc<Process>,
}

impl Drop for RequestId {
    fn drop(&mut self) {
        self.process.release_request_id(self.value);
    }
}

// With this, a request can be given wherever instr asks for a request id.
impl<T> ToRequest for Request<T> {
    fn to_request(&self) -> Option<u64> {
        self.0.as_ref().map(|active| active.id.value)
    }
}

impl<T: Datum> Request<T> {
    pub(crate) fn new(process: &Rc<Process>, awaited: Vec<Ticket>, outcome: Outcome<T>) -> Self {
        let id = RequestId { value: process.take_request_id(), process: process.clone() };
        Self(Some(Active { id, awaited, outcome }))
    }

    /// The request that stands for no operation: `MPI_REQUEST_NULL`.
    pub fn null() -> Self {
        Self(None)
    }

    /// What tells it from its rank's other pending requests; `None` for the null request.
    pub fn id(&self) -> Option<u64> {
        self.to_request()
    }

    /// Blocks until the operation completes.
    // `src` and `tag` tell instr which message a wildcard receive has taken.
    #[mpi_call(
        state = "MPI_Wait",
        request = self.id(),
        src = ret.status.source,
        tag = ret.status.tag
    )]
    pub fn wait(&mut self) -> Completed<T> {
        self.finish()
    }

    /// Completes the operation if that needs no waiting.
    // A call that returns `None` leaves its state, and completes nothing.
    #[mpi_call(
        state = "MPI_Test",
        request = self.id(),
        src = ret.status.source,
        tag = ret.status.tag
    )]
    pub fn test(&mut self) -> Option<Completed<T>> {
        self.is_ready_now().then(|| self.finish())
    }

    /// Takes back a receive, and says whether it was still possible. Waiting is then optional.
    #[mpi_call(state = "MPI_Cancel", request = self.id(), when = *ret)]
    pub fn cancel(&mut self) -> bool {
        let Some(Active { id, awaited, outcome: outcome @ Outcome::Receive }) = &mut self.0 else {
            return false;
        };
        let withdrawn = id.process.network.withdraw_receive(id.process.world_rank, &awaited[0]);
        if withdrawn {
            awaited.clear();
            *outcome = Outcome::Nothing(Status::EMPTY);
        }
        withdrawn
    }

    /// Lets the operation go on with nobody waiting for it.
    #[mpi_call(state = "MPI_Request_free", request = self.id())]
    pub fn free(self) {}

    pub(crate) fn process(&self) -> Option<&Process> {
        self.0.as_ref().map(|active| &*active.id.process)
    }

    pub(crate) fn is_ready(&self) -> bool {
        let mut awaited = self.0.iter().flat_map(|active| &active.awaited);
        awaited.all(|ticket| ticket.get().is_some())
    }

    /// Like `is_ready`, for polling: it fails when another rank has, so that no loop is endless.
    pub(crate) fn is_ready_now(&self) -> bool {
        let look =
            |process: &Process| process.network.inspect(process.world_rank, |_| self.is_ready());
        self.process().is_none_or(look)
    }

    /// An untraced `wait`.
    pub(crate) fn finish(&mut self) -> Completed<T> {
        if let Some(process) = self.process() {
            process.network.wait_for(process.world_rank, |_| self.is_ready().then_some(()));
        }
        let request = self.id();
        let (status, data) = self.0.take().map_or((Status::EMPTY, Vec::new()), Active::result);
        Completed { request, status, data }
    }
}

impl<T: Datum> Active<T> {
    fn result(self) -> (Status, Vec<T>) {
        let messages: Vec<&Message> =
            self.awaited.iter().filter_map(|ticket| ticket.get()).collect();
        match self.outcome {
            Outcome::Nothing(status) => (status, Vec::new()),
            Outcome::Receive => (Status::of(messages[0]), contents(messages[0])),
            Outcome::Collective(combine) => {
                (Status::EMPTY, combine(messages.into_iter().map(contents).collect()))
            }
        }
    }
}

fn contents<T: Datum>(message: &Message) -> Vec<T> {
    let data: Option<&Vec<T>> = message.payload.downcast_ref();
    data.expect("a message must be received with the type that it was sent with").clone()
}
