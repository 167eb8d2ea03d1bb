//! Annotate Rust functions, and get a [Paje] trace to look at and a time-independent (TI) trace
//! that [SimGrid] replays on another machine's model.
//!
//! ```
//! use instr_core::{Tracer, mpi_call};
//! use std::sync::mpsc::{Receiver, Sender, channel};
//!
//! #[mpi_call(state = "MPI_SEND")]
//! fn send(wire: &Sender<Vec<f64>>, dst: usize, tag: i32, buf: &[f64]) {
//!     wire.send(buf.to_vec()).unwrap();
//! }
//!
//! #[mpi_call(state = "MPI_RECV", src = from)]
//! fn recv(wire: &Receiver<Vec<f64>>, from: usize, tag: i32) -> Vec<f64> {
//!     wire.recv().unwrap()
//! }
//!
//! # let folder = tempfile::tempdir().unwrap();
//! # std::env::set_current_dir(&folder).unwrap();
//! let tracer = Tracer::builder().paje("ping.trace").ti("ping.ti").start()?;
//! let (first, second) = (tracer.rank(0), tracer.rank(1));
//! let (tx, rx) = channel();
//! std::thread::scope(|s| {
//!     s.spawn(move || first.run(|| send(&tx, 1, 7, &[0.0; 128])));
//!     s.spawn(move || second.run(|| recv(&rx, 0, 7)));
//! });
//! let report = tracer.finish()?;
//! println!("{report}");
//! assert_eq!((report.counts().states, report.counts().links), (2, 1));
//! assert!(report.replays());
//! # Ok::<(), instr_core::Error>(())
//! ```
//!
//! - A [`Tracer`] records one trace. Its rows are [`Container`]s.
//! - [`#[state]`](macro@state) shows a function's calls as states of the current container.
//! - [`#[mpi_call]`](macro@mpi_call) also draws a message's arrow, and writes its TI line.
//! - The derives [`ContainerType`](macro@ContainerType), [`StateType`](macro@StateType),
//!   [`EventType`](macro@EventType), [`VariableType`](macro@VariableType),
//!   [`LinkType`](macro@LinkType) and [`Extra`](macro@Extra) declare your own trace types.
//! - The [`Report`] says what was written, and what was wrong.
//! - [`recover`] writes the trace of a process that died.
//!
//! [Paje]: https://github.com/schnorr/pajeng
//! [SimGrid]: https://simgrid.org

// What only `__private::tools` reaches is checked in every build, and compiled in few.
#![cfg_attr(not(feature = "__tools"), allow(dead_code, unused_imports))]

// Lets the built-in types use the derives, which name this crate.
extern crate self as instr_core;

// The steps, in the order in which data flows through them.
mod registry;

mod record;

mod journal;

mod resolve;

mod combine;

mod order;

mod formats;

// What the steps share, and what drives them.
mod built_in;
pub mod captured;
mod error;
#[allow(missing_docs)] // Only `__private::tools` shows more of it than users need.
mod model;
pub mod mpi;
pub mod options;
mod os;
pub mod platform;
pub mod plugin;
mod process;
mod recovery;
mod report;
mod sync;
mod tracer;

#[doc(hidden)]
#[path = "private/mod.rs"]
pub mod __private;

pub use error::Error;
pub use instr_macros::{
    Action, ContainerType, EventType, Extra, LinkType, StateType, VariableType, main, mpi_call,
    scope, state,
};
pub use model::TypeKind;
pub use options::values::{Compute, TiDialect};
#[cfg(feature = "tracing")]
pub use record::TracingLayer;
pub use record::{
    Action, Container, Current, Extra, InContainer, NamedStateType, NamedVariable, SimClock,
    StateGuard, current,
};
pub use recovery::{recover, recover_into};
pub use registry::{
    ChildOf, ContainerType, EndsOn, EventType, LinkType, On, Root, StartsOn, StateType,
    VariableType,
};
pub use report::{CallSite, Counts, Problem, ProblemKind, Report};
pub use tracer::{Builder, Declaration, Tracer, capture};
