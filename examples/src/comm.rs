//! A group of ranks, as one of them sees it.

use std::rc::Rc;
use std::sync::Arc;

use instr_core::mpi::Communicator;

use crate::launch::Process;
use crate::network::{Context, Datum, Message, Pattern, Ticket};

// instr asks that the world be 0, and that communicators with a common member differ.
const WORLD_ID: u64 = 0;
const ALONE_ID: u64 = 1;
pub(crate) const FIRST_CREATED_ID: u64 = 2;

/// A communicator. The ranks that its methods take and return are local to it.
pub struct Comm {
    pub(crate) process: Rc<Process>,
    pub(crate) id: u64,
    /// The world rank of each member.
    pub(crate) members: Vec<usize>,
    /// The sides of the periodic grid that the members form, the last one varying fastest.
    pub(crate) dims: Vec<usize>,
    rank: usize,
}

// This is what makes `self` count as the `comm` of every annotated method.
impl Communicator for Comm {
    fn id(&self) -> u64 {
        self.id
    }

    fn size(&self) -> usize {
        self.members.len()
    }

    fn world_rank(&self, local: usize) -> usize {
        self.members[local]
    }
}

impl Comm {
    pub(crate) fn new(process: Rc<Process>, id: u64, members: Vec<usize>) -> Self {
        let rank = members.iter().position(|&member| member == process.world_rank);
        let rank = rank.expect("a rank belongs to its own communicators");
        Self { process, id, dims: vec![members.len()], members, rank }
    }

    pub(crate) fn world(process: Rc<Process>, ranks: usize) -> Self {
        Self::new(process, WORLD_ID, (0..ranks).collect())
    }

    /// The communicator of this rank alone: `MPI_COMM_SELF`.
    pub fn alone(&self) -> Self {
        Self::new(self.process.clone(), ALONE_ID, vec![self.process.world_rank])
    }

    /// The caller's rank.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// The number of ranks.
    pub fn size(&self) -> usize {
        self.members.len()
    }

    pub(crate) fn post_send<T: Datum>(
        &self,
        context: Context,
        dst: usize,
        tag: i32,
        data: &[T],
    ) -> Ticket {
        let (bytes, payload) = (size_of_val(data), Arc::new(data.to_vec()));
        let message = Message { context, source: self.rank, tag, bytes, payload };
        self.process.network.post_send(self.members[dst], message)
    }

    pub(crate) fn post_receive(&self, pattern: Pattern) -> Ticket {
        self.process.network.post_receive(self.process.world_rank, pattern)
    }
}
