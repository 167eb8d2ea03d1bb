//! The hot path: find the container, read the clock, append a record to this thread's window.

mod call;
mod container;
mod current;
mod extra;
mod fields;
mod future;
mod guard;
mod node;
mod rows;
mod session;
mod sim_clock;
mod thread;
mod visibility;

pub use container::Container;
pub(crate) use current::run_fitting_all;
pub use current::{Current, Enterable, Entered, Holds, current};
pub use extra::{DataWriter, ExtraField, Structured};
pub use fields::Fields;
pub use future::{InContainer, in_task};
pub use guard::{Outcome, Role, StateGuard};
pub(crate) use node::Handle;
pub(crate) use rows::give_rows_under;
pub use session::running;
pub(crate) use session::{Clock, Session};
pub use sim_clock::SimClock;
pub(crate) use visibility::Visibility;
