//! Time spent between messages, declared instead of measured.

use std::thread;
use std::time::Duration;

use instr_core::mpi_call;

/// Runs `work`, which a replay counts as `flops` however long it takes here.
#[mpi_call(state = "computing", op = "compute", flops = flops)]
pub fn compute<R>(flops: f64, work: impl FnOnce() -> R) -> R {
    work()
}

/// Pauses the rank, for the same time on whatever machine it is replayed.
#[mpi_call(state = "sleeping", op = "sleep")]
pub fn sleep(seconds: f64) {
    thread::sleep(Duration::from_secs_f64(seconds));
}
