//! Annotated calls that last as long as a test says.
#![allow(unused_variables, reason = "only the attribute reads the parameters")]

use instr_cli::__private::Summary;
use instr_core::{Builder, SimClock, Tracer, mpi_call, state};
use instr_tests::Traced;
pub use instr_tests::calls::Group;

pub struct Clock<'a>(pub &'a SimClock);

/// The end of a call.
pub struct Until<'a>(&'a SimClock, f64);

impl Clock<'_> {
    /// The first argument of a call from `start` to `end`.
    pub fn at(&self, start: impl Into<f64>, end: impl Into<f64>) -> Until<'_> {
        self.0.set(start.into());
        Until(self.0, end.into())
    }
}

impl Until<'_> {
    pub fn pass(self) {
        self.0.set(self.1);
    }
}

/// The Paje text of `ranks` ranks that are created at 0 and each run `program`.
pub fn trace_with(builder: Builder, ranks: usize, program: impl Fn(usize, &Clock<'_>)) -> String {
    let traced = Traced::simulation(builder, |tracer, clock| {
        let ranks: Vec<_> = (0..ranks).map(|rank| tracer.rank(rank)).collect();
        for (rank, container) in ranks.iter().enumerate() {
            container.run(|| program(rank, &Clock(clock)));
        }
    });
    traced.paje_text()
}

pub fn trace(ranks: usize, program: impl Fn(usize, &Clock<'_>)) -> String {
    trace_with(Tracer::builder(), ranks, program)
}

pub fn run(ranks: usize, program: impl Fn(usize, &Clock<'_>)) -> Summary {
    crate::summary_of(&trace(ranks, program))
}

/// A trace as another writer would have it, with no operations and no waits.
pub fn without_model(text: &str) -> String {
    text.replace("INSTR_", "OTHER_")
}

/// Also without `Size`, `Posted`, `Comm` and `Root`, as SimGrid writes.
pub fn run_bare(ranks: usize, program: impl Fn(usize, &Clock<'_>)) -> Summary {
    let builder = Tracer::builder().option("tracing/smpi/display-sizes", "no");
    crate::summary_of(&without_model(&trace_with(builder, ranks, program)))
}

macro_rules! calls {
    ($($name:ident($($parameter:ident: $kind:ty),*): $keys:tt;)*) => {$(
        #[mpi_call $keys]
        pub fn $name(until: Until<'_>, $($parameter: $kind),*) {
            until.pass();
        }
    )*};
}

calls! {
    finalize(): (state = "MPI_Finalize");
    send(dst: usize): (state = "MPI_Send", bytes = 100);
    bsend(dst: usize): (state = "MPI_Bsend", bytes = 100);
    isend(dst: usize, request: u64): (state = "MPI_Isend", bytes = 100);
    recv(src: usize): (state = "MPI_RECV");
    irecv(src: usize, request: u64): (state = "mpi_irecv");
    sendrecv(dst: usize, src: usize): (state = "MPI_Sendrecv", bytes = 100);
    probe(): (state = "MPI_Probe");
    mprobe(): (state = "MPI_Mprobe");
    mrecv(src: usize): (state = "MPI_Mrecv");
    imrecv(src: usize, request: u64): (state = "MPI_Imrecv");
    wait(request: u64): (state = "MPI_Wait");
    wait_any(request: u64): (state = "MPI_Waitany");
    wait_all(requests: &[u64]): (state = "MPI_Waitall");
    test(request: u64): (state = "MPI_Test");
    barrier(comm: &Group): (state = "MPI_Barrier");
    ibarrier(comm: &Group, request: u64): (state = "MPI_Ibarrier");
    ibcast(comm: &Group, root: usize, request: u64): (state = "MPI_Ibcast", bytes = 8);
    iallreduce(comm: &Group, request: u64): (state = "MPI_Iallreduce", bytes = 8);
    allreduce(comm: &Group): (state = "MPI_Allreduce", bytes = 8);
    alltoall(comm: &Group): (state = "MPI_Alltoall", bytes = 24);
    scan(comm: &Group): (state = "MPI_Scan", bytes = 8);
    bcast(comm: &Group, root: usize): (state = "MPI_Bcast", bytes = 8);
    scatter(comm: &Group, root: usize): (state = "MPI_Scatter", bytes = 24);
    reduce(comm: &Group, root: usize): (state = "MPI_Reduce", bytes = 8);
    gather(comm: &Group, root: usize): (state = "MPI_Gather", bytes = 8);
    put(dst: usize): (state = "put", op = "MPI_Send", bytes = 100);
    post(dst: usize, request: u64): (state = "post", op = "MPI_Isend", bytes = 100);
    take(src: usize): (state = "take", op = "MPI_Recv");
    await_post(request: u64): (state = "await post", op = "MPI_Wait");
    meet(comm: &Group): (state = "meet", op = "MPI_Barrier");
    agree(comm: &Group): (state = "agree", op = "MPI_Allreduce", bytes = 8);
    spread(comm: &Group, root: usize): (state = "spread", op = "MPI_Bcast", bytes = 8);
    collect(comm: &Group, root: usize): (state = "collect", op = "MPI_Reduce", bytes = 8);
    nap(): (state = "sleeping", op = "sleep");
    await_turn(dst: usize): (state = "await_turn", op = "MPI_Send", bytes = 100);
    crunch(): (state = "crunch", op = "compute");
}

#[mpi_call(state = "MPI_Test", when = *ret)]
pub fn poll(until: Until<'_>, request: u64, is_complete: bool) -> bool {
    until.pass();
    is_complete
}

#[mpi_call(state = "MPI_Alltoallv")]
pub fn alltoallv(until: Until<'_>, bytes_to: &[u64]) {
    until.pass();
}

#[mpi_call(state = "MPI_Comm_split", new_comm = new)]
pub fn split(until: Until<'_>, new: &Group) {
    until.pass();
}

#[state]
pub fn work(until: Until<'_>) {
    until.pass();
}

#[state]
pub fn tidy(until: Until<'_>) {
    until.pass();
}

#[state]
pub fn step(until: Until<'_>, inside: impl FnOnce()) {
    inside();
    until.pass();
}
