//! A small MPI whose ranks are threads, annotated with [`mpi_call`](instr_core::mpi_call).
//!
//! The examples and the replay tests run on it, and it shows how to annotate every operation that
//! instr knows. It blocks as MPI does: a synchronous send, and a standard send of
//! [`RENDEZVOUS_BYTES`] or more, wait for their receive.
//!
//! ```no_run
//! let tracer = instr_core::Tracer::builder().paje("sums.trace").start()?;
//! let sums = instr_examples::launch(&tracer, 3, |world| {
//!     world.allreduce(&[world.rank() + 1], |a, b| a + b)
//! });
//! assert_eq!(sums, [[6], [6], [6]]);
//! println!("{}", tracer.finish()?);
//! # Ok::<(), instr_core::Error>(())
//! ```
//!
//! Misuse panics, as MPI aborts: a peer out of range, a receive of the wrong type, a deadlock.

mod collectives;
mod comm;
mod completion;
mod groups;
mod launch;
mod network;
mod point_to_point;
mod request;
mod started_collectives;
mod work;

pub use comm::Comm;
pub use completion::{test_all, test_any, test_some, wait_all, wait_any, wait_some};
pub use launch::launch;
pub use network::Datum;
pub use point_to_point::{ANY_SOURCE, ANY_TAG, PROC_NULL, RENDEZVOUS_BYTES};
pub use request::{Completed, Request, Status};
pub use started_collectives::Reduction;
pub use work::{compute, sleep};
