//! The non-blocking collectives. Each result is the `data` of the completed request.
//!
//! A rank tells instr only what it sends. Where only the root sends, the other ranks' buffers are
//! ignored and may be empty: instr fills in their sizes from the root's.

use instr_core::mpi_call;

use crate::comm::Comm;
use crate::network::{Context, Datum, Pattern};
use crate::request::{Combine, Outcome, Request};

/// How a reduction joins two elements.
pub type Reduction<T> = fn(T, T) -> T;

impl Comm {
    /// Starts a [`barrier`](Self::barrier).
    #[mpi_call(state = "MPI_Ibarrier", request = ret)]
    pub fn ibarrier<T: Datum>(&self) -> Request<T> {
        self.exchange(Flow::AllToAll, |_| &[], concatenated())
    }

    /// Starts a [`bcast`](Self::bcast).
    #[mpi_call(state = "MPI_Ibcast", bytes = size_of_val(buf), request = ret)]
    pub fn ibcast<T: Datum>(&self, root: usize, buf: &[T]) -> Request<T> {
        self.exchange(Flow::From(root), |_| buf, concatenated())
    }

    /// Starts a [`scatter`](Self::scatter).
    #[mpi_call(state = "MPI_Iscatter", bytes = size_of_val(buf), request = ret)]
    pub fn iscatter<T: Datum>(&self, root: usize, buf: &[T]) -> Request<T> {
        self.exchange(Flow::From(root), |dst| self.equal_block(buf, dst), concatenated())
    }

    /// Starts a [`scatterv`](Self::scatterv).
    #[mpi_call(state = "MPI_Iscatterv", bytes_to = sizes(blocks), request = ret)]
    pub fn iscatterv<T: Datum>(&self, root: usize, blocks: &[Vec<T>]) -> Request<T> {
        self.exchange(Flow::From(root), |dst| &blocks[dst], concatenated())
    }

    /// Starts a [`gather`](Self::gather).
    #[mpi_call(state = "MPI_Igather", bytes = size_of_val(buf), request = ret)]
    pub fn igather<T: Datum>(&self, root: usize, buf: &[T]) -> Request<T> {
        self.igatherv(root, buf)
    }

    /// Starts a [`gatherv`](Self::gatherv).
    #[mpi_call(state = "MPI_Igatherv", bytes = size_of_val(buf), request = ret)]
    pub fn igatherv<T: Datum>(&self, root: usize, buf: &[T]) -> Request<T> {
        self.exchange(Flow::To(root), |_| buf, concatenated())
    }

    /// Starts a [`reduce`](Self::reduce).
    #[mpi_call(state = "MPI_Ireduce", bytes = size_of_val(buf), request = ret)]
    pub fn ireduce<T: Datum>(&self, root: usize, buf: &[T], join: Reduction<T>) -> Request<T> {
        self.exchange(Flow::To(root), |_| buf, reduced(join))
    }

    /// Starts an [`allreduce`](Self::allreduce).
    #[mpi_call(state = "MPI_Iallreduce", bytes = size_of_val(buf), request = ret)]
    pub fn iallreduce<T: Datum>(&self, buf: &[T], join: Reduction<T>) -> Request<T> {
        self.exchange(Flow::AllToAll, |_| buf, reduced(join))
    }

    /// Starts an [`allgather`](Self::allgather).
    #[mpi_call(state = "MPI_Iallgather", bytes = size_of_val(buf), request = ret)]
    pub fn iallgather<T: Datum>(&self, buf: &[T]) -> Request<T> {
        self.iallgatherv(buf)
    }

    /// Starts an [`allgatherv`](Self::allgatherv).
    #[mpi_call(state = "MPI_Iallgatherv", bytes = size_of_val(buf), request = ret)]
    pub fn iallgatherv<T: Datum>(&self, buf: &[T]) -> Request<T> {
        self.exchange(Flow::AllToAll, |_| buf, concatenated())
    }

    /// Starts an [`alltoall`](Self::alltoall).
    #[mpi_call(state = "MPI_Ialltoall", bytes = size_of_val(buf), request = ret)]
    pub fn ialltoall<T: Datum>(&self, buf: &[T]) -> Request<T> {
        self.exchange(Flow::AllToAll, |dst| self.equal_block(buf, dst), concatenated())
    }

    /// Starts an [`alltoallv`](Self::alltoallv).
    #[mpi_call(state = "MPI_Ialltoallv", bytes_to = sizes(blocks), request = ret)]
    pub fn ialltoallv<T: Datum>(&self, blocks: &[Vec<T>]) -> Request<T> {
        self.exchange(Flow::AllToAll, |dst| &blocks[dst], concatenated())
    }

    /// Starts a [`reduce_scatter`](Self::reduce_scatter).
    #[mpi_call(state = "MPI_Ireduce_scatter", bytes_to = sizes(blocks), request = ret)]
    pub fn ireduce_scatter<T: Datum>(&self, blocks: &[Vec<T>], join: Reduction<T>) -> Request<T> {
        self.exchange(Flow::AllToAll, |dst| &blocks[dst], reduced(join))
    }

    /// Starts a [`scan`](Self::scan).
    #[mpi_call(state = "MPI_Iscan", bytes = size_of_val(buf), request = ret)]
    pub fn iscan<T: Datum>(&self, buf: &[T], join: Reduction<T>) -> Request<T> {
        self.exchange(Flow::ToSelfAndHigher, |_| buf, reduced(join))
    }

    /// Starts an [`exscan`](Self::exscan).
    #[mpi_call(state = "MPI_Iexscan", bytes = size_of_val(buf), request = ret)]
    pub fn iexscan<T: Datum>(&self, buf: &[T], join: Reduction<T>) -> Request<T> {
        self.exchange(Flow::ToHigher, |_| buf, reduced(join))
    }

    /// Every collective is this: send a block to some ranks, and combine the blocks that arrive.
    /// No tag is needed, since all members start their collectives in the same order.
    fn exchange<'a, T: Datum>(
        &self,
        flow: Flow,
        block_for: impl Fn(usize) -> &'a [T],
        combine: Combine<T>,
    ) -> Request<T> {
        let context = Context::Collective(self.id);
        for dst in (0..self.size()).filter(|&dst| flow.carries(self.rank(), dst)) {
            self.post_send(context, dst, 0, block_for(dst));
        }
        let awaited = (0..self.size())
            .filter(|&src| flow.carries(src, self.rank()))
            .map(|src| self.post_receive(Pattern { context, source: Some(src), tag: None }))
            .collect();
        Request::new(&self.process, awaited, Outcome::Collective(combine))
    }

    fn equal_block<'a, T>(&self, buf: &'a [T], rank: usize) -> &'a [T] {
        assert_eq!(buf.len() % self.size(), 0, "the buffer must split evenly among the ranks");
        let length = buf.len() / self.size();
        &buf[rank * length..][..length]
    }
}

/// Who sends to whom in a collective.
#[derive(Clone, Copy)]
enum Flow {
    From(usize),
    To(usize),
    AllToAll,
    ToHigher,
    ToSelfAndHigher,
}

impl Flow {
    fn carries(self, src: usize, dst: usize) -> bool {
        match self {
            Self::From(root) => src == root,
            Self::To(root) => dst == root,
            Self::AllToAll => true,
            Self::ToHigher => src < dst,
            Self::ToSelfAndHigher => src <= dst,
        }
    }
}

/// The size of each block, in bytes.
pub(crate) fn sizes<T>(blocks: &[Vec<T>]) -> impl Iterator<Item = usize> {
    blocks.iter().map(|block| size_of_val(block.as_slice()))
}

fn concatenated<T: Datum>() -> Combine<T> {
    Box::new(|blocks| blocks.concat())
}

fn reduced<T: Datum>(join: Reduction<T>) -> Combine<T> {
    let join_blocks = move |left: Vec<T>, right: Vec<T>| {
        left.into_iter().zip(right).map(|(a, b)| join(a, b)).collect()
    };
    Box::new(move |blocks| blocks.into_iter().reduce(join_blocks).unwrap_or_default())
}
