//! Replays a measured run along its own dependencies, with something changed.
//!
//! The analysis turns a trace into a [`Program`]: a list of [`Step`]s for each *flow*, which is a
//! rank, a thread or another row of the trace. `engine` runs the flows under a [`Scenario`], as a
//! discrete-event simulation. A call keeps the time that it took once its dependencies were met,
//! unless the scenario has a model of the network, which `link` and `machine_file` describe.

mod call_times;
mod encoding;
mod engine;
mod link;
mod machine_file;
mod program;
mod scenario;
mod step;
mod step_lists;
mod timeline;

pub use call_times::{CallSamples, Carrier, LEAST_BLOCKING_BYTES, USUAL_EAGER_LIMIT};
pub use engine::Outcome;
pub use link::{Link, MessageCost};
pub use machine_file::MachineFile;
pub use program::{Flow, Group, Program, Resource, Server};
pub use scenario::{Network, NetworkModel, Scenario};
pub use step::*;
pub use step_lists::StepLists;
pub use timeline::Output;
