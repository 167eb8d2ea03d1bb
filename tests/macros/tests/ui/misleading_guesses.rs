use instr_core::{Tracer, mpi_call, scope, state};

#[mpi_call("MPI_SEND", dst = 1, size = 8)]
fn size_of_a_send() {}

#[state(id = id)]
fn data_as_a_key(id: u32) {}

fn text_as_a_state(tracer: &Tracer) {
    tracer.rank(0).push_state("busy");
}

fn number_as_a_state(id: u32) {
    let _scope = scope!(id);
}

fn integer_as_a_time(tracer: &Tracer) {
    let _ = tracer.rank(0).at(2_u64);
}

fn main() {}
