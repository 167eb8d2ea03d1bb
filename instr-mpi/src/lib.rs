//! Traces a real MPI program, whichever MPI it uses. Linking it in is the only change:
//!
//! ```no_run
//! use instr_mpi as _;
//!
//! let universe = mpi::initialize().unwrap();
//! mpi::traits::CommunicatorCollectives::barrier(&universe.world());
//! ```
//!
//! `mpirun` then leaves `instr.trace`. Each MPI call is a state on its rank's row, and each message
//! an arrow. To show the program's own functions there too, annotate them with the attributes of
//! [`instr_core`], which must then be a dependency as well.
//!
//! The crate has no Rust items and no features. It defines `MPI_Send` and its like, which record the
//! call and pass it on to the program's MPI, which must be a shared library: Open MPI, MPICH or one
//! of its derivatives, or one with the standard ABI of MPI 5. The crate is also built as
//! `libinstr_mpi.so`, which `instr record` preloads into unchanged programs.
//!
//! `MPI_Init` reads [options](instr_core::options) from the variable `INSTR_CFG`, as in
//! `tracing/filename:run.trace tracing/ti:run.ti`.
//!
//! `MPI_Pcontrol(0)` hides a rank's states and arrows until `MPI_Pcontrol(1)`. Every rank of a run
//! must have this library. A run or a rank that can't be traced says why on standard error, and
//! goes on.

// The program calls `wrappers`, which have `calls` record into the tracer of `run`.
#[allow(unsafe_code)]
mod wrappers;

#[allow(unsafe_code)]
mod calls;

#[allow(unsafe_code)]
mod caller;

#[allow(unsafe_code)]
mod library;

mod helpers;
mod messages;
#[allow(unsafe_code)]
mod openmp;

mod run;
mod site;
mod threads;
