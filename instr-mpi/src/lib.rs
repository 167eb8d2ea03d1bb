//! Traces a real MPI program, under Open MPI or MPICH. Linking it in is the only change:
//!
//! ```no_run
//! use instr_mpi as _;
//!
//! let universe = mpi::initialize().unwrap();
//! mpi::traits::CommunicatorCollectives::barrier(&universe.world());
//! ```
//!
//! `mpirun` then leaves `instr.trace`, or the outputs that `INSTR_CFG` names. Each MPI call is a
//! state on its rank's row, beside the functions that `instr-core`'s attributes annotate.
//!
//! The crate is also the library that `instr record` preloads into unchanged programs.

// `wrappers` has the functions that the program calls, `calls` what they record, and `run` the
// tracer that they record into.
#[allow(unsafe_code)]
mod calls;
mod run;
#[allow(unsafe_code)]
mod wrappers;
