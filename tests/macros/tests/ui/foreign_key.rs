use instr_core::{mpi_call, state};

#[mpi_call(state = "MPI_RECV", src = 0, dst = 1)]
fn receive() {}

#[mpi_call(state = "MPI_ALLREDUCE", bytes = 8, root = 0)]
fn reduce() {}

#[mpi_call(state = "MPI_SEND", dst = 1, bytes = 8, request = 1)]
fn blocking() {}

#[state("send", dst = 1)]
fn only_a_state() {}

fn main() {}
