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
//! | To | See |
//! |---|---|
//! | Trace a whole program, with a row for each thread | [`#[main]`](macro@main) |
//! | Choose the outputs, the clock and the rows yourself | [`Tracer`], [`Builder`], [`Container`], [`SimClock`] |
//! | Show calls and blocks as states | [`#[state]`](macro@state), [`scope!`] |
//! | Draw messages, and write their TI lines | [`#[mpi_call]`](macro@mpi_call), [`mpi`] |
//! | Declare rows, states, events, variables and arrows | [`ContainerType`](macro@ContainerType), [`StateType`](macro@StateType), [`EventType`](macro@EventType), [`VariableType`](macro@VariableType), [`LinkType`](macro@LinkType), [`Extra`](macro@Extra) |
//! | Show a simulation's jobs and waits | [`Container::start_state`], [`Container::wait`], [`fields!`] |
//! | Show hosts, links and their use | [`platform`] |
//! | Learn what was written, and what was wrong | [`Report`] |
//! | Assert on a trace in a test | [`capture`] |
//! | Write the trace of a process that died | [`recover`] |
//! | Set SimGrid's options, or add a format | [`options`], [`plugin`] |
//!
//! The crate `instr-mpi` traces the calls of a real MPI, and `instr-cli` has the command that
//! summarises, draws and converts traces.
//!
//! # Features
//!
//! None is on by default.
//!
//! | Feature | Effect |
//! |---|---|
//! | `gzip` | An output whose name ends in `.gz` is compressed. Without it, such a name is refused |
//! | `parquet` | [`Builder::parquet`] works |
//! | `perfetto` | [`Builder::perfetto`] works |
//! | `tracing` | `TracingLayer` shows the spans of `tracing` as states |
//! | `counters` | [`Builder::counters`] works, on Linux |
//! | `off` | All tracing is compiled out. Only a final binary should set it |
//!
//! # Compatibility
//!
//! A program that works with this release works with every later one. That leaves out what is
//! hidden from these pages or starts with `__`, the wording of reports and errors, the order and
//! numbers of [`ProblemKind`]s, and the oldest Rust, which is 1.89 now. The only other crate in the
//! API is `tracing-subscriber` 0.3, with the feature `tracing`.
//!
//! The traits of the derives are sealed, apart from [`ChildOf`] and those of [`mpi`].
//!
//! [Paje]: https://github.com/schnorr/pajeng
//! [SimGrid]: https://simgrid.org

// Lets the built-in types use the derives, which name this crate.
extern crate self as instr_core;

mod built_in;
pub mod captured;
mod interpose;
pub mod mpi;
pub mod options;
pub mod platform;
pub mod plugin;
mod process;
mod record;
mod recover;
mod registry;
mod session_id;
mod tracer;

#[doc(hidden)]
#[path = "private/mod.rs"]
pub mod __private;

pub use instr_macros::{
    Action, ContainerType, EventType, Extra, LinkType, StateType, VariableType, fields, main,
    mpi_call, scope, state,
};
pub use instr_trace::Error;
pub use instr_trace::model::TypeKind;
pub use instr_trace::report::{CallSite, Counts, Problem, ProblemKind, Report};
#[cfg(feature = "tracing")]
pub use record::TracingLayer;
pub use record::{
    Action, Container, Current, Extra, InContainer, NamedStateType, NamedVariable, Seconds,
    SimClock, StateGuard, WaitGuard, WithExtra, current,
};
pub use recover::{recover, recover_into};
pub use registry::{
    ChildOf, ContainerType, EndsOn, EventType, LinkType, On, Root, StartsOn, StateType,
    VariableType,
};
pub use tracer::{Builder, Declaration, Tracer, capture};
