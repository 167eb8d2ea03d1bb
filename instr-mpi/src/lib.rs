//! Traces a real MPI program. Link it in with `use instr_mpi as _;`, or preload the library with
//! `instr record`.

mod run;
#[allow(unsafe_code)]
mod wrappers;
