//! Programs on the examples' small MPI are traced, and SimGrid replays their TI traces.

mod completing;
mod declared_time;
mod random;
mod traced;
mod traps;
mod twins;
