use instr_core::{StateType, mpi_call, state};

#[mpi_call(stat = "MPI_SEND")]
fn near() {}

#[mpi_call(state = "MPI_SEND", dest = 1, bytes = 8)]
fn near_a_field() {}

#[state(level = "debug")]
fn far() {}

#[state(name = "solve")]
fn keyed_state() {}

#[derive(StateType)]
#[instr(colour = "#ffffff")]
struct Busy;

#[instr_core::main(pajé = "a.trace")]
fn run() {}

fn main() {}
