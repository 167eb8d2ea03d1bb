//! Every trace type, value, layout and call site of the program, collected at link time.
#![allow(
    unsafe_code,
    reason = "the link sections of linkme, in the crate that declares the slices"
)]

mod describe;
mod entries;
mod traits;

use linkme::distributed_slice;

pub(crate) use describe::Registry;
pub use entries::{FieldInfo, LayoutInfo, NamedState, Site, Slot, TypeInfo, ValueInfo};
pub use traits::{
    ChildOf, ContainerType, Described, EndsOn, EventType, Identified, Identity, LinkType, On, Root,
    StartsOn, StateType, Valued, VariableType,
};
pub(crate) use traits::{id_of, name_of, value_of};

/// The derived trace types.
#[distributed_slice]
pub static INSTR_TYPES: [TypeInfo];

/// The derived `Extra` and `Action` structs.
#[distributed_slice]
pub static INSTR_LAYOUTS: [LayoutInfo];

/// The annotated functions and scopes.
#[distributed_slice]
pub static INSTR_SITES: [Site];
