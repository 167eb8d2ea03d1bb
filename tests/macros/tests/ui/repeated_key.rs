#![allow(unused_variables)]

use instr_core::{StateType, mpi_call, state};

#[state(when = true, when = false)]
fn twice() {}

#[mpi_call(state = "MPI_SEND", dst = 1, buf = data, bytes = 8)]
fn two_sizes(data: &[u8]) {}

#[derive(StateType)]
#[instr(name = "a")]
#[instr(name = "b")]
struct Busy;

fn main() {}
