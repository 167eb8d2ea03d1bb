//! A traced run of a program on the examples' small MPI.

use instr_core::Tracer;
use instr_core::options::Compute;
use instr_examples::{Comm, launch};
use instr_tests::Traced;

/// Runs a correct program, whose report must name no problem. Also returns each rank's result.
pub fn run_correct<R: Send>(ranks: usize, program: impl Fn(&Comm) -> R + Sync) -> (Traced, Vec<R>) {
    let (traced, results) = run_with(Compute::CpuTime, ranks, program);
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
    let mut results = Vec::new();
    let traced = Traced::ranks(Tracer::builder().compute(compute), |tracer| {
        results = launch(tracer, ranks, program);
    });
    (traced, results)
}

/// A message of `bytes` bytes.
pub fn zeros(bytes: usize) -> Vec<u8> {
    vec![0; bytes]
}
