//! What [`capture`](crate::capture) recorded. Times are in seconds, and all lists are in the order
//! in which their items begin.

pub use instr_trace::captured::{Event, Link, State, Trace, Variable};
