use instr_core::{mpi_call, state};

#[async_trait::async_trait]
trait Store {
    async fn get(&self) -> u32;
}

#[async_trait::async_trait]
impl Store for () {
    #[state]
    async fn get(&self) -> u32 {
        "one"
    }
}

#[state]
async fn later() -> u32 {
    "two"
}

#[mpi_call(state = "MPI_BARRIER")]
fn fallible() -> Option<u32> {
    Some("three")
}

#[mpi_call(state = "MPI_RECV", src = ret)]
fn half_typed(source: usize) -> Option<usize> {
    let sum = source + ;
    return Some(sum);
}

#[state]
impl Half {
    fn typed(&self) {
        self.;
    }
}

struct Half;

fn main() {}
