//! Containers: their handles, what is recorded through those, and which one is current.

mod current;
mod declared_wait;
mod directory;
mod future;
mod handle;
mod load;
mod named;
mod node;
pub(super) mod rows;
mod stamps;
mod typed;
mod with_extra;

pub use current::{Current, Enterable, Entered, Holds, current};
pub(crate) use current::{EnteredByScope, run_fitting_all};
pub use declared_wait::WaitGuard;
pub(super) use directory::Directory;
pub(super) use future::Suspended;
pub use future::{InContainer, in_task};
pub(crate) use handle::Handle;
pub(crate) use load::{Charge, Load};
pub use named::{NamedStateType, NamedVariable};
pub(super) use node::{Node, When};
pub(crate) use rows::give_rows_under;
pub use typed::Container;
pub use with_extra::WithExtra;
