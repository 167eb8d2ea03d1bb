//! The hot path: find the container, read the clock, append a record to this thread's window.

mod container;
mod extra;
mod fields;
mod guard;
mod node;
mod session;
mod sim_clock;
mod thread;
mod visibility;

pub use container::Container;
pub use extra::{DataWriter, ExtraField, Structured};
pub use fields::Fields;
pub use guard::{Outcome, Role, StateGuard};
pub use node::Entered;
pub(crate) use node::Handle;
pub use session::running;
pub(crate) use session::{Clock, Session};
pub use sim_clock::SimClock;
pub(crate) use visibility::Visibility;
