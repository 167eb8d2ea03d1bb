//! Real MPI programs, traced under Open MPI and MPICH.

use instr_mpi as _;

mod analysis;
mod annotated;
mod bindings;
mod calls;
mod cases;
mod corners;
mod examples;
mod harness;
mod hybrid;
mod lines;
mod mpi_4;
mod parts;
mod predictions;
mod races;
mod rows;
mod runs;
mod surface;
mod traps;
mod what_if;
