//! The calls that begin and end a process's part in MPI.

use std::ffi::{c_char, c_int};

use mpi_sys::{MPI_Comm, MPI_SUCCESS, PMPI_Abort, PMPI_Finalize, PMPI_Init, PMPI_Init_thread};

use crate::run;

fn started(code: c_int) -> c_int {
    if code == MPI_SUCCESS as c_int {
        run::start();
    }
    code
}

#[unsafe(no_mangle)]
unsafe extern "C" fn MPI_Init(argc: *mut c_int, argv: *mut *mut *mut c_char) -> c_int {
    // SAFETY: The arguments are the caller's, for the same function.
    started(unsafe { PMPI_Init(argc, argv) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn MPI_Init_thread(
    argc: *mut c_int,
    argv: *mut *mut *mut c_char,
    required: c_int,
    provided: *mut c_int,
) -> c_int {
    // SAFETY: The arguments are the caller's, for the same function.
    started(unsafe { PMPI_Init_thread(argc, argv, required, provided) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn MPI_Finalize() -> c_int {
    // SAFETY: The caller asked for this.
    run::finish(|| unsafe { PMPI_Finalize() })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn MPI_Abort(comm: MPI_Comm, code: c_int) -> c_int {
    run::abort();
    // SAFETY: The arguments are the caller's, for the same function.
    unsafe { PMPI_Abort(comm, code) }
}
