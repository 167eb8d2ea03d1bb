use instr_core::{mpi_call, state};

#[mpi_call("MPI_SEND", state = "MPI_RECV")]
fn two_states() {}

#[mpi_call(MPI_SEND)]
fn no_key_and_no_quotes() {}

#[mpi_call(state = MPI_SEND)]
fn no_quotes() {}

#[state("solve", when)]
fn no_value() {}

#[state("")]
fn no_name() {}

#[state("solve" when = true)]
fn no_comma() {}

#[state(crate = "tracer")]
fn quoted_path() {}

#[state(skip, when = true)]
fn skipped_and_not() {}

fn main() {}
