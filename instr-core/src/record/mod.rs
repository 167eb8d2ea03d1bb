//! The hot path: find the container, read the clock, append a record to this thread's window.

#[allow(dead_code, reason = "only some systems have the wrappers that call it")]
pub(crate) mod blocking;
mod calls;
pub(crate) mod census;
mod containers;
mod own_work;
mod session;
mod thread;

#[cfg(feature = "tracing")]
pub use calls::TracingLayer;
pub use calls::{
    Action, CallClass, DataWriter, Extra, ExtraField, Fields, Outcome, ScopeState, StateGuard,
    Structured,
};
#[cfg(feature = "__mpi")]
pub use calls::{PartSpan, RealCall, RealThread};
pub(crate) use containers::{
    Charge, EnteredByScope, Handle, Load, give_rows_under, run_fitting_all,
};
pub use containers::{
    Container, Current, Enterable, Entered, Holds, InContainer, NamedStateType, NamedVariable,
    WaitGuard, WithExtra, current, in_task,
};
pub(crate) use own_work::{as_own_thread, unrecorded};
#[allow(unused_imports, reason = "only some systems have the wrappers that set it")]
pub(crate) use session::ASKS_FOR_WAITS;
pub(crate) use session::choose_whether_to_watch;
pub(crate) use session::{Clock, Session, SimTime, Wanted, is_on};
pub use session::{Seconds, SimClock, running};
pub(crate) use thread::{Counter, is_inside_instr};
#[cfg(feature = "__mpi")]
pub use thread::{OverheadSample, Pause};
