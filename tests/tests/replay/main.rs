//! Programs on the examples' small MPI are traced, and SimGrid replays their TI traces.

mod completing;
mod declared_time;
mod random;
mod small_mpi;
mod traps;
mod twins;
