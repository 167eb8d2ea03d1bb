//! A traced run of a program on the small MPI.

use std::path::PathBuf;

use instr_core::{Compute, Report, Tracer};
use instr_examples::{Comm, launch};
use instr_tests::{PajeDump, Replay, Scratch, TiTrace};

/// The files and the report of a finished run.
pub struct Traced {
    pub scratch: Scratch,
    pub report: Report,
}

impl Traced {
    /// Runs a correct program, whose report must name no problem. Also returns each rank's result.
    pub fn run<R: Send>(ranks: usize, program: impl Fn(&Comm) -> R + Sync) -> (Self, Vec<R>) {
        let (traced, results) = Self::run_with(Compute::CpuTime, ranks, program);
        let report = &traced.report;
        assert!(report.problems().is_empty() && report.replays(), "{report}");
        (traced, results)
    }

    /// Runs any program, with the time between its operations measured by `compute`.
    pub fn run_with<R: Send>(
        compute: Compute,
        ranks: usize,
        program: impl Fn(&Comm) -> R + Sync,
    ) -> (Self, Vec<R>) {
        let scratch = Scratch::new();
        let builder = Tracer::builder().paje(scratch.join("run.trace")).ti(scratch.join("run.ti"));
        let tracer = builder.compute(compute).start().unwrap();
        let results = launch(&tracer, ranks, program);
        let report = tracer.finish().unwrap();
        (Self { scratch, report }, results)
    }

    pub fn paje_file(&self) -> PathBuf {
        self.scratch.join("run.trace")
    }

    pub fn paje(&self) -> PajeDump {
        PajeDump::of(self.paje_file())
    }

    pub fn ti(&self) -> TiTrace {
        TiTrace::read(self.scratch.join("run.ti"))
    }

    pub fn replay(&self) -> Replay {
        Replay::of(self.scratch.join("run.ti"))
    }
}

/// A message of `bytes` bytes.
pub fn zeros(bytes: usize) -> Vec<u8> {
    vec![0; bytes]
}
