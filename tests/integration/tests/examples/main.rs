//! Each example runs as a user runs it, and the outside readers judge the files that it leaves.

mod ping;
mod run;
mod site;
mod small_mpi;
mod solvers;
mod stencil;
