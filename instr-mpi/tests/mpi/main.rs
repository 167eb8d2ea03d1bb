//! Real MPI programs, traced under Open MPI and MPICH.

use instr_mpi as _;

mod annotated;
mod calls;
mod cases;
mod examples;
mod harness;
mod races;
mod rows;
mod runs;
mod surface;
mod traps;
