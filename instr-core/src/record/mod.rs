//! The hot path: find the container, read the clock, append a record to this thread's window.

mod call;
mod container;
mod counters;
mod cpu_time;
mod current;
mod declarations;
mod directory;
mod extra;
mod fields;
mod future;
mod guard;
mod handle;
mod load;
mod named;
mod node;
mod real_call;
mod rows;
mod session;
mod sim_clock;
#[cfg(feature = "tracing")]
mod span;
mod strays;
mod thread;
mod traits;
mod visibility;

pub use container::Container;
pub(crate) use current::run_fitting_all;
pub use current::{Current, Enterable, Entered, Holds, current};
pub(crate) use declarations::Wanted;
pub use extra::{DataWriter, ExtraField, Structured};
pub use fields::Fields;
pub use future::{InContainer, in_task};
pub use guard::{Outcome, Role, StateGuard};
pub(crate) use handle::Handle;
pub(crate) use load::{Charge, Load};
pub use named::{Identified, NamedStateType, NamedVariable};
pub use real_call::RealCall;
pub(crate) use rows::give_rows_under;
pub use session::running;
pub(crate) use session::{Clock, Session};
pub use sim_clock::SimClock;
pub(crate) use sim_clock::SimTime;
#[cfg(feature = "tracing")]
pub use span::TracingLayer;
pub use traits::{Action, Extra, On, VariableType};
pub(crate) use visibility::Visibility;
