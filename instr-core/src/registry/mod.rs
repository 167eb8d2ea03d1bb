//! Every trace type, value, layout, call site and operation of the program, collected at link time.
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

use crate::model::{Behavior, Collective, Completes, Operation, SendMode};

/// The derived trace types.
#[distributed_slice]
pub static INSTR_TYPES: [TypeInfo];

/// The derived `Extra` and `Action` structs.
#[distributed_slice]
pub static INSTR_LAYOUTS: [LayoutInfo];

/// The annotated functions and scopes.
#[distributed_slice]
pub static INSTR_SITES: [Site];

#[distributed_slice]
pub(crate) static INSTR_OPERATIONS: [Operation];

/// What `inventory` collects of a plug-in, so that the public types promise nothing about that crate.
pub struct Submitted<T>(pub T);

// The table is in the macro crate, whose checks need it too.
instr_macros::__register_operations!();

pub(crate) fn operation(name: &str) -> Option<&'static Operation> {
    INSTR_OPERATIONS.iter().find(|operation| operation.name == name)
}
