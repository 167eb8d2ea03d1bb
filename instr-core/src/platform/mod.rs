//! A simulated platform: zones, hosts and links, their use, and the actors on them.
//!
//! The types, their names in a trace and their colours are SimGrid's. Nothing here simulates: the
//! program says what happens, and when.
//!
//! ```
//! use instr_core::platform::{Actor, ActorState};
//! use instr_core::{SimClock, Tracer};
//!
//! let clock = SimClock::new();
//! let ((), trace) = Tracer::builder().clock(clock.clone()).capture(|tracer| {
//!     let zone = tracer.zone("lyon");
//!     let (a, b) = (zone.host("a", 1e9, 4), zone.host("b", 2e9, 4)); // flop/s, cores
//!     let wire = zone.link("wire", 1.25e8, 1e-4); // bytes/s, seconds
//!     wire.connect(&a);
//!     wire.connect(&b);
//!
//!     let job = a.create::<Actor>("job");
//!     job.set_state(ActorState::Execute);
//!     let cpu = a.usage(1e9, &tracer.category("render", "#d62728"));
//!     clock.set(3.0);
//!     cpu.end();
//!     job.migrate(&b);
//!     clock.set(5.0);
//! })?;
//! assert_eq!(trace.state_names(), ["execute", "execute"]); // on a, then on b
//! # Ok::<(), instr_core::Error>(())
//! ```

mod actors;
mod category;
mod network;
mod route;
mod usage;

pub use actors::Mobile;
pub use category::{Category, ChargeGuard};
pub use network::Endpoint;
pub use route::Route;
pub use usage::UsageGuard;

pub use crate::built_in::platform::{
    Actor, ActorState, Host, NetLink, Router, Task, TaskState, Vm, VmState, Zone,
};

mod sealed {
    pub trait SealedEndpoint {}

    pub trait SealedMobile {
        /// The value of the arrow that a migration draws.
        fn instr_migration() -> &'static crate::registry::Slot;
    }
}
