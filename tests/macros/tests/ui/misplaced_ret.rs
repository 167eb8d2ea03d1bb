use instr_core::{mpi_call, state};

#[state(container = ret, time = *ret, when = *ret > 0.0)]
fn too_early() -> f64 {
    1.0
}

#[mpi_call(state = "MPI_RECV", src = ret.sourse)]
fn slip() -> Option<Status> {
    None
}

struct Status {
    source: usize,
}

fn main() {}
