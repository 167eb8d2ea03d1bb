//! Annotated operations that move no data and never block. One thread can play all ranks with
//! them, of wrong programs too, and with messages of any size.
#![allow(missing_docs, reason = "each is the MPI call of its name")]
#![allow(unused_variables, reason = "only the attribute reads the parameters")]

use instr_core::mpi::Communicator;
use instr_core::mpi_call;

/// A communicator: its id, and the world ranks of its members.
#[derive(Clone, Debug)]
pub struct Group(pub u64, pub Vec<usize>);

impl Group {
    pub fn world(ranks: usize) -> Self {
        Self(0, (0..ranks).collect())
    }
}

impl Communicator for Group {
    fn id(&self) -> u64 {
        self.0
    }

    fn size(&self) -> usize {
        self.1.len()
    }

    fn world_rank(&self, local: usize) -> usize {
        self.1[local]
    }
}

macro_rules! calls {
    ($($state:literal $name:ident $parameters:tt;)*) => {$(
        #[mpi_call(state = $state)]
        pub fn $name $parameters {}
    )*};
}

calls! {
    "MPI_Init" init();
    "MPI_Finalize" finalize();
    "MPI_Send" send(dst: usize, tag: i32, bytes: u64);
    "MPI_Bsend" bsend(dst: usize, tag: i32, bytes: u64);
    "MPI_Isend" isend(dst: usize, tag: i32, bytes: u64, request: u64);
    "MPI_Recv" recv(src: usize, tag: i32);
    "MPI_Recv" recv_any(src: Option<usize>, tag: Option<i32>);
    "MPI_Irecv" irecv(src: usize, tag: i32, request: u64);
    "MPI_Sendrecv" sendrecv(dst: usize, src: usize, bytes: u64);
    "MPI_Wait" wait(request: u64);
    "MPI_Wait" wait_oldest();
    "MPI_Test" test(request: u64);
    "MPI_Waitall" wait_all();
    "MPI_Request_free" free(request: u64);
    "MPI_Barrier" barrier(comm: &Group);
    "MPI_Bcast" bcast(comm: &Group, root: usize, bytes: u64);
    "MPI_Ibcast" ibcast(comm: &Group, root: usize, bytes: u64, request: u64);
    "MPI_Scatter" scatter(comm: &Group, root: usize, bytes: u64);
    "MPI_Scatterv" scatterv(comm: &Group, root: usize, bytes_to: &[u64]);
    "MPI_Gather" gather(comm: &Group, root: usize, bytes: u64);
    "MPI_Gatherv" gatherv(comm: &Group, root: usize, bytes: u64);
    "MPI_Reduce" reduce(comm: &Group, root: usize, bytes: u64, flops: f64);
    "MPI_Allreduce" allreduce(comm: &Group, bytes: u64, flops: f64);
    "MPI_Allgather" allgather(comm: &Group, bytes: u64);
    "MPI_Allgatherv" allgatherv(comm: &Group, bytes: u64);
    "MPI_Alltoall" alltoall(comm: &Group, bytes: u64);
    "MPI_Alltoallv" alltoallv(comm: &Group, bytes_to: &[u64]);
    "MPI_Reduce_scatter" reduce_scatter(comm: &Group, bytes_to: &[u64], flops: f64);
    "MPI_Scan" scan(comm: &Group, bytes: u64);
    "MPI_Exscan" exscan(comm: &Group, bytes: u64);
    "MPI_Comm_dup" comm_dup(comm: &Group, new_comm: Option<&Group>);
    "MPI_Comm_split" comm_split(comm: &Group, new_comm: Option<&Group>);
}

#[mpi_call(state = "computing", op = "compute")]
pub fn compute(flops: f64) {}

#[mpi_call(state = "sleeping", op = "sleep")]
pub fn sleep(seconds: f64) {}
