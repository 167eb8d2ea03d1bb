//! A traced run of a program on the examples' small MPI.

use instr_core::options::Compute;
use instr_core::{Builder, Tracer};
use instr_examples::{Comm, launch};
use instr_tests::Traced;

/// Runs a correct program, whose report must name no problem, for a replay that is the same each
/// time and has SimGrid's own algorithms. Also returns each rank's result.
pub fn run_correct<R: Send>(ranks: usize, program: impl Fn(&Comm) -> R + Sync) -> (Traced, Vec<R>) {
    let builder = Tracer::builder().option("tracing/smpi/collectives", "simgrid");
    let (traced, results) = run_on(builder.compute(Compute::Declared), ranks, program);
    let report = &traced.report;
    assert!(report.problems().is_empty() && report.replays(), "{report}");
    (traced, results)
}

/// Runs any program, with the time between its operations measured by `compute`.
pub fn run_with<R: Send>(
    compute: Compute,
    ranks: usize,
    program: impl Fn(&Comm) -> R + Sync,
) -> (Traced, Vec<R>) {
    run_on(Tracer::builder().compute(compute), ranks, program)
}

fn run_on<R: Send>(
    builder: Builder,
    ranks: usize,
    program: impl Fn(&Comm) -> R + Sync,
) -> (Traced, Vec<R>) {
    let mut results = Vec::new();
    let traced = Traced::ranks(builder, |tracer| {
        results = launch(tracer, ranks, program);
    });
    (traced, results)
}

/// A message of `bytes` bytes.
pub fn zeros(bytes: usize) -> Vec<u8> {
    vec![0; bytes]
}
