//! Real MPI programs, traced under Open MPI and MPICH.

use instr_mpi as _;

mod cases;
#[allow(dead_code)]
mod harness;
