use instr_core::mpi_call;

#[mpi_call(op = "MPI_SNED")]
fn slip() {}

#[mpi_call(op = "bcast")]
fn no_prefix() {}

#[mpi_call(state = "post", dst = 1)]
fn no_operation() {}

#[mpi_call(state = "MPI_SNED", dst = 1)]
fn slip_in_the_state() {}

fn main() {}
