//! Has SimGrid replay a TI trace on the model of a machine.
//!
//! `smpirun` is a shell script that splits most of its arguments at blanks, SimGrid splits them at
//! commas too, and both misread or crash on small faults in a trace. So they run in a temporary
//! folder, on checked copies with plain names.

mod action;
mod cluster;
mod collective;
mod datatype;
mod index;
mod large;
mod lines;
mod log;
mod machine;
mod marker;
mod measured;
mod setting;
mod simgrid;
mod survey;
mod timeline;
mod trace;
mod work_dir;

pub use cluster::Cluster;
pub use index::is_ti_trace;
pub use log::Outcome;
pub use machine::Machine;
pub use marker::kind_of_prediction;
pub use setting::Setting;
pub use simgrid::{Replay, Request};
