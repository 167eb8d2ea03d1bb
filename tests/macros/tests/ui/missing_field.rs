#![allow(unused_variables)]

use instr_core::mpi_call;

#[mpi_call(state = "MPI_SEND", tag = 1)]
fn send(to: usize, count: usize) {}

#[mpi_call(state = "MPI_COMM_SPLIT", comm = world)]
fn split(world: World) {}

struct World;

fn main() {}
