//! The `MPI_` functions that the program calls in place of its library's.

mod life;
