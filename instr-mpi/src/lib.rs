//! Traces a real MPI program. Link it in with `use instr_mpi as _;`, or preload the library with
//! `instr record`.

#[allow(unsafe_code)]
mod calls;
mod run;
#[allow(unsafe_code)]
mod wrappers;
