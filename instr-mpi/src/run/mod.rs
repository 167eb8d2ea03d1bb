//! The life of a traced process.

use std::ffi::c_int;
use std::sync::{Mutex, OnceLock};

use instr_core::mpi::Rank;
use instr_core::{Container, Tracer};

static TRACER: Mutex<Option<Tracer>> = Mutex::new(None);
static RANK: OnceLock<Container<Rank>> = OnceLock::new();

/// Starts this rank's tracer. MPI has just been initialized.
#[allow(unsafe_code)]
pub fn start() {
    let mut number = 0;
    // SAFETY: MPI is initialized, and `number` outlives the call.
    unsafe { mpi_sys::PMPI_Comm_rank(mpi_sys::RSMPI_COMM_WORLD, &mut number) };
    match Tracer::builder().paje(format!("rank-{number}.trace")).start() {
        Ok(tracer) => {
            RANK.get_or_init(|| tracer.rank(number as usize));
            *TRACER.lock().unwrap() = Some(tracer);
        }
        Err(error) => eprintln!("instr: {error}"),
    }
}

/// The container of this process's rank, if this copy of the library traces it.
#[inline]
pub fn rank() -> Option<&'static Container<Rank>> {
    RANK.get()
}

/// Ends the trace, and calls `finalize`, which ends MPI.
pub fn finish(finalize: impl FnOnce() -> c_int) -> c_int {
    abort();
    finalize()
}

/// The process is about to be killed, with all others.
pub fn abort() {
    if rank().is_some() {
        drop(TRACER.lock().unwrap().take());
    }
}
