//! The calls that begin and end a process's part in MPI.

use std::ffi::{c_char, c_int};

use instr_core::__private::mpi::RealCall;
use instr_core::__private::{Outcome, Site};
use mpi_sys::{MPI_Comm, MPI_SUCCESS, PMPI_Abort, PMPI_Finalize, PMPI_Init, PMPI_Init_thread};

use crate::run;
use crate::site::site;

/// Records a call that takes no time: the trace lies between `MPI_Init`'s end and `MPI_Finalize`.
fn mark(site: &Site) {
    if let Some(call) = run::rank().and_then(|rank| RealCall::begin(rank, site)) {
        let fields = call.fields();
        call.end(Outcome::Done, &fields);
    }
}

fn started(site: &Site, code: c_int) -> c_int {
    if code == MPI_SUCCESS as c_int {
        run::start();
        mark(site);
    }
    code
}

#[unsafe(no_mangle)]
unsafe extern "C" fn MPI_Init(argc: *mut c_int, argv: *mut *mut *mut c_char) -> c_int {
    run::check_library();
    // SAFETY: The arguments are the caller's, for the same function.
    started(site!(MPI_Init as itself), unsafe { PMPI_Init(argc, argv) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn MPI_Init_thread(
    argc: *mut c_int,
    argv: *mut *mut *mut c_char,
    required: c_int,
    provided: *mut c_int,
) -> c_int {
    run::check_library();
    // SAFETY: The arguments are the caller's, for the same function.
    let code = unsafe { PMPI_Init_thread(argc, argv, required, provided) };
    started(site!(MPI_Init_thread as itself), code)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn MPI_Finalize() -> c_int {
    mark(site!(MPI_Finalize as itself));
    // SAFETY: The caller asked for this.
    run::finish(|| unsafe { PMPI_Finalize() })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn MPI_Abort(comm: MPI_Comm, code: c_int) -> c_int {
    mark(site!(MPI_Abort as no_action));
    run::abort();
    // SAFETY: The arguments are the caller's, for the same function.
    unsafe { PMPI_Abort(comm, code) }
}

/// The standard gives the levels 0 and 1 this meaning. Any further arguments are ignored.
#[unsafe(no_mangle)]
extern "C" fn MPI_Pcontrol(level: c_int) -> c_int {
    if let 0 | 1 = level {
        run::set_paused(level == 0);
    }
    MPI_SUCCESS as c_int
}
