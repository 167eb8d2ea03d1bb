//! The blocking collectives.
//!
//! Each starts its non-blocking form and waits for it. Those two calls are annotated too, but only
//! the outermost operation counts.

use instr_core::mpi_call;

use crate::comm::Comm;
use crate::network::Datum;
use crate::started_collectives::{Reduction, sizes};

impl Comm {
    /// Returns once every rank has called it.
    #[mpi_call(state = "MPI_Barrier")]
    pub fn barrier(&self) {
        self.ibarrier::<u8>().wait();
    }

    /// Returns the root's `buf` on every rank.
    #[mpi_call(state = "MPI_Bcast", bytes = size_of_val(buf))]
    pub fn bcast<T: Datum>(&self, root: usize, buf: &[T]) -> Vec<T> {
        self.ibcast(root, buf).wait().data
    }

    /// Cuts the root's `buf` into equal blocks, and returns the caller's.
    #[mpi_call(state = "MPI_Scatter", bytes = size_of_val(buf))]
    pub fn scatter<T: Datum>(&self, root: usize, buf: &[T]) -> Vec<T> {
        self.iscatter(root, buf).wait().data
    }

    /// Returns the caller's among the root's `blocks`.
    #[mpi_call(state = "MPI_Scatterv", bytes_to = sizes(blocks))]
    pub fn scatterv<T: Datum>(&self, root: usize, blocks: &[Vec<T>]) -> Vec<T> {
        self.iscatterv(root, blocks).wait().data
    }

    /// Returns every rank's `buf`, end to end, on the root. They must be of one length.
    #[mpi_call(state = "MPI_Gather", bytes = size_of_val(buf))]
    pub fn gather<T: Datum>(&self, root: usize, buf: &[T]) -> Vec<T> {
        self.igather(root, buf).wait().data
    }

    /// A [`gather`](Self::gather) of buffers of any lengths.
    #[mpi_call(state = "MPI_Gatherv", bytes = size_of_val(buf))]
    pub fn gatherv<T: Datum>(&self, root: usize, buf: &[T]) -> Vec<T> {
        self.igatherv(root, buf).wait().data
    }

    /// Joins the buffers of all ranks element by element, and returns the result on the root.
    #[mpi_call(state = "MPI_Reduce", bytes = size_of_val(buf))]
    pub fn reduce<T: Datum>(&self, root: usize, buf: &[T], join: Reduction<T>) -> Vec<T> {
        self.ireduce(root, buf, join).wait().data
    }

    /// A [`reduce`](Self::reduce) whose result every rank gets.
    #[mpi_call(state = "MPI_Allreduce", bytes = size_of_val(buf))]
    pub fn allreduce<T: Datum>(&self, buf: &[T], join: Reduction<T>) -> Vec<T> {
        self.iallreduce(buf, join).wait().data
    }

    /// A [`gather`](Self::gather) whose result every rank gets.
    #[mpi_call(state = "MPI_Allgather", bytes = size_of_val(buf))]
    pub fn allgather<T: Datum>(&self, buf: &[T]) -> Vec<T> {
        self.iallgather(buf).wait().data
    }

    /// A [`gatherv`](Self::gatherv) whose result every rank gets.
    #[mpi_call(state = "MPI_Allgatherv", bytes = size_of_val(buf))]
    pub fn allgatherv<T: Datum>(&self, buf: &[T]) -> Vec<T> {
        self.iallgatherv(buf).wait().data
    }

    /// Cuts every rank's `buf` into equal blocks, and returns those for the caller, end to end.
    #[mpi_call(state = "MPI_Alltoall", bytes = size_of_val(buf))]
    pub fn alltoall<T: Datum>(&self, buf: &[T]) -> Vec<T> {
        self.ialltoall(buf).wait().data
    }

    /// An [`alltoall`](Self::alltoall) of blocks of any lengths.
    #[mpi_call(state = "MPI_Alltoallv", bytes_to = sizes(blocks))]
    pub fn alltoallv<T: Datum>(&self, blocks: &[Vec<T>]) -> Vec<T> {
        self.ialltoallv(blocks).wait().data
    }

    /// Joins the blocks that all ranks have for the caller.
    #[mpi_call(state = "MPI_Reduce_scatter", bytes_to = sizes(blocks))]
    pub fn reduce_scatter<T: Datum>(&self, blocks: &[Vec<T>], join: Reduction<T>) -> Vec<T> {
        self.ireduce_scatter(blocks, join).wait().data
    }

    /// Joins the buffers of the caller and of all lower ranks.
    #[mpi_call(state = "MPI_Scan", bytes = size_of_val(buf))]
    pub fn scan<T: Datum>(&self, buf: &[T], join: Reduction<T>) -> Vec<T> {
        self.iscan(buf, join).wait().data
    }

    /// Joins the buffers of all lower ranks. Rank 0 gets nothing.
    #[mpi_call(state = "MPI_Exscan", bytes = size_of_val(buf))]
    pub fn exscan<T: Datum>(&self, buf: &[T], join: Reduction<T>) -> Vec<T> {
        self.iexscan(buf, join).wait().data
    }
}
