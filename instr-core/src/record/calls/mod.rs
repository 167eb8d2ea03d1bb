//! A call, from its entry to its exit: an annotated one, one of a real MPI, or a span of `tracing`.

mod extra;
mod fields;
mod guard;
mod open;
#[cfg(feature = "tracing")]
mod open_span;
#[cfg(feature = "__mpi")]
mod real;
#[cfg(feature = "__mpi")]
mod real_thread;
mod scope;
#[cfg(feature = "tracing")]
mod span;

pub use extra::{Action, DataWriter, Extra, ExtraField, Structured};
pub use fields::Fields;
pub use guard::{CallClass, Outcome, StateGuard};
#[cfg(feature = "__mpi")]
pub use real::{PartSpan, RealCall};
#[cfg(feature = "__mpi")]
pub use real_thread::RealThread;
pub use scope::ScopeState;
#[cfg(feature = "tracing")]
pub(super) use span::Callsites;
#[cfg(feature = "tracing")]
pub use span::TracingLayer;
