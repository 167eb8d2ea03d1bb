//! Every trace type, value, layout and call site of the program, collected at link time.

mod describe;
mod entries;
mod function_names;
mod slices;
mod traits;

pub(crate) use describe::Registry;
pub use entries::{FieldInfo, LayoutInfo, NamedState, Site, Slot, TypeInfo, ValueInfo};
pub(crate) use slices::IS_SUPPORTED;
pub use slices::{INSTR_LAYOUTS, INSTR_SITES, INSTR_TYPES, distributed_slice};
pub use traits::{
    ChildOf, ContainerType, Described, EndsOn, EventType, Identified, Identity, LinkType, On, Root,
    StartsOn, StateType, Valued, VariableType,
};
pub(crate) use traits::{id_of, name_of, value_of};
