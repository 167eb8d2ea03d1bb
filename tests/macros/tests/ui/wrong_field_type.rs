use instr_core::mpi_call;

struct Node;

#[mpi_call(state = "MPI_SEND", dst = node, bytes = 8)]
fn peer(node: Node) {}

#[mpi_call(state = "MPI_SEND", dst = 1, bytes = 8)]
fn parameter(tag: &str) {}

#[mpi_call(state = "MPI_SEND", dst = 1, buf = lines)]
fn buffer(lines: &[String]) {}

#[mpi_call(state = "MPI_WAITALL", requests = names)]
fn list(names: &[&str]) {}

#[mpi_call(state = "MPI_BARRIER", comm = node)]
fn communicator(node: Node) {}

fn main() {}
