//! The one door for generated code, and for `instr-mpi`. Nothing here is stable.
#![allow(missing_docs)]

mod deferred;
mod field_list;
mod lists;
#[cfg(feature = "__mpi")]
pub mod mpi;
mod parameters;
mod results;
mod room;
mod scope;

use std::path::Path;

pub use core::option::Option::{None, Some};
pub use core::result::Result::{Err, Ok};
pub use core::sync::atomic::AtomicU32;

pub use deferred::Deferred;
pub use field_list::{Debugged, Displayed, FieldList, untyped_field, untyped_layout};
pub use instr_trace::formats::plugin::Submitted;
pub use inventory;
pub use linkme;
pub use lists::{Ids, List, Numbers, Sizes, required_list};
pub use parameters::{Parameter, first};
pub use results::{Declared, call_once, not_reached};
pub use room::{CrowdedBy, Room, required_room};
pub use scope::{ScopeGuard, scope_state, scope_state_on};

pub use crate::built_in::{MpiState, NamedStates};
pub use crate::interpose::system::wrappers;
pub use crate::mpi::communicator::NewCommunicator;
pub use crate::process::MainGuard;
pub use crate::record::{
    CallClass, DataWriter, Enterable, Entered, ExtraField, Fields, Holds, Outcome, ScopeState,
    StateGuard, Structured, in_task, running,
};
pub use crate::registry::{
    Described, FieldInfo, INSTR_LAYOUTS, INSTR_SITES, INSTR_TYPES, LayoutInfo, NamedState, Site,
    Slot, TypeInfo, ValueInfo, Valued, distributed_slice,
};
pub use instr_trace::journal::Key;
pub use instr_trace::model::{Color, FieldKind, FieldValue, TypeKind};

use crate::mpi::{Buffer, Communicator, Plain, ToMessage};
use crate::platform::ChargeGuard;
use crate::{ContainerType, StateType};

/// Holds the charge of a call, if it has one.
pub struct Charged(Option<ChargeGuard>);

impl Charged {
    pub const IDLE: Self = Self(None);

    #[inline]
    pub fn set(&mut self, charge: ChargeGuard) {
        self.0 = Some(charge);
    }
}

/// The call site of a state that has a name, and nothing else.
pub const fn plain_site(
    function: &'static str,
    file: &'static str,
    line: u32,
    name: &'static str,
) -> Site {
    let state = NamedState { owner: NamedStates::instr_info, name, color: None, operation: None };
    Site::new(function, file, line, Some(state))
}

#[inline]
pub fn state_slot(state: &impl StateType) -> &'static Slot {
    state.instr_slot()
}

#[inline]
pub fn state_slot_on<S: StateType>(_: &impl Holds<S>, state: &S) -> &'static Slot {
    state.instr_slot()
}

pub fn container_info<C: ContainerType>() -> &'static TypeInfo {
    C::instr_info()
}

#[inline]
pub fn buffer_size(buffer: &(impl Buffer + ?Sized)) -> Option<u64> {
    Some(buffer.size_in_bytes() as u64)
}

#[inline]
pub fn message_id(message: &impl ToMessage) -> Option<u64> {
    Some(message.to_message())
}

#[inline]
pub fn communicator(communicator: &impl Communicator) -> Option<&dyn Communicator> {
    Some(communicator)
}

pub fn as_path(path: &(impl AsRef<Path> + ?Sized)) -> &Path {
    path.as_ref()
}

pub fn assert_plain<T: Plain>() {}
