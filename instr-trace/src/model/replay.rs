//! A rank's operations, with all that its peers know of them filled in.

use std::rc::Rc;

use super::{Collective, Group, SiteId, WorldRank};

/// From this size on, a send in SimGrid waits for its receive.
pub const BLOCKING_BYTES: u64 = 64 * 1024;

/// What a rank does next, as far as a replay cares.
#[derive(Clone, Debug)]
pub enum ReplayOp {
    /// The rank computes.
    Compute {
        /// The amount of work.
        flops: f64,
    },
    /// The rank pauses.
    Sleep {
        /// The length of the pause.
        seconds: f64,
    },
    /// Starts a request, and completes it too if it is `blocking`. One that is never completed,
    /// such as a buffered send, is waited for at the end.
    Start {
        /// What is started.
        request: Request,
        /// Whether the rank also waits for it.
        blocking: bool,
    },
    /// Completes requests started earlier. `polled` says that a test found them complete.
    Complete {
        /// The requests.
        requests: Vec<Request>,
        /// Whether a test completed them, and not a wait.
        polled: bool,
    },
    /// The rank takes part in creating a communicator.
    CreateCommunicator(Creation),
    /// A line of the user's own: its name, and its arguments.
    Custom(Vec<String>),
    /// The rank calls Finalize, so that all its operations are known.
    Finalize,
}

/// A communication that a rank starts.
#[derive(Clone, Debug)]
pub enum Request {
    /// A send or a receive.
    Transfer(Transfer),
    /// The rank's part in a collective.
    Collective(Rc<CollectiveCall>),
}

/// One end of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transfer {
    /// Whether this end sends or receives.
    pub direction: Direction,
    /// The rank at the other end.
    pub peer: WorldRank,
    /// The size of the message.
    pub bytes: u64,
    /// The same at both ends. No other message or collective has it.
    pub number: u64,
    /// The call site of this end.
    pub site: SiteId,
    /// Whether it is a send that completed at the very time its receive began, so that it may or
    /// may not have waited for it.
    pub tied: bool,
    /// Whether the send waits for its receive to begin, however small the message is.
    pub is_synchronous: bool,
}

impl Transfer {
    /// Whether the send is complete only once the receive has begun.
    pub fn waits_for_receive(&self) -> bool {
        self.bytes >= BLOCKING_BYTES || self.is_synchronous
    }

    /// The sender and the receiver, given whose end this is.
    pub fn ends(&self, rank: WorldRank) -> (WorldRank, WorldRank) {
        if self.direction == Direction::Send { (rank, self.peer) } else { (self.peer, rank) }
    }
}

/// Which end of a message a rank has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// It sends.
    Send,
    /// It receives.
    Receive,
}

impl Direction {
    /// The direction of the other end.
    pub fn opposite(self) -> Self {
        if self == Self::Send { Self::Receive } else { Self::Send }
    }
}

/// One collective, as all of its members see it.
#[derive(Debug)]
pub struct CollectiveCall {
    /// Which collective it is.
    pub kind: Collective,
    /// The members of its communicator.
    pub members: Rc<Group>,
    /// A local rank.
    pub root: usize,
    /// By local rank: the block that the member contributes or, in a scatter, is given. For
    /// `Alltoallv`, a row for each sender.
    pub bytes: Vec<u64>,
    /// Whether all blocks have one size.
    pub is_even: bool,
    /// Whether the members call its blocking form.
    pub is_blocking: bool,
    /// The local rank of the member that was the last to start it.
    pub last: usize,
    /// By local rank: the cost of a reduction.
    pub flops: Vec<f64>,
    /// No message or other collective has it.
    pub number: u64,
    /// The call site of one of the members.
    pub site: SiteId,
}

impl CollectiveCall {
    /// The size of the block that goes from one local rank to another, where all pairs exchange.
    pub fn bytes_between(&self, from: usize, to: usize) -> u64 {
        match self.kind {
            Collective::Alltoallv => self.bytes[from * self.members.len() + to],
            Collective::Scatter | Collective::Scatterv | Collective::ReduceScatter => {
                self.bytes[to]
            }
            _ => self.bytes[from],
        }
    }
}

/// A rank's part in making a communicator.
#[derive(Clone, Debug)]
pub struct Creation {
    /// The members of the communicator that the call is made on.
    pub parent: Rc<Group>,
    /// For a split, by local rank of the parent: whether the member gets a communicator.
    pub joins: Option<Rc<[bool]>>,
    /// The members of the communicator that this rank gets.
    pub members: Option<Rc<Group>>,
    /// The same for all members. No message or collective has it.
    pub number: u64,
}
