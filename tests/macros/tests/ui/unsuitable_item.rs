use instr_core::{mpi_call, state};

#[state]
const fn constant() {}

trait Solver {
    #[state]
    fn solve(&self);
}

#[state]
struct Index;

#[mpi_call(state = "MPI_SEND")]
impl Index {}

#[state("one name")]
impl Index {
    fn load() {}
}

#[state(wen = true)]
impl Index {
    fn first() {}
    fn second() {}
}

#[state]
#[unsafe(naked)]
extern "C" fn naked() {
    std::arch::naked_asm!("ret")
}

// The items are all still there.
fn user() {
    (constant(), Index::load(), Index::first());
}

fn main() {}
