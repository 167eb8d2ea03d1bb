//! The traits that the derives implement.

use std::sync::atomic::AtomicU32;

use super::{Slot, TypeInfo};
use crate::model::{SessionId, TypeId, TypeKind};

/// A trace type's entry in the registry. Being out of users' reach, it seals the traits below.
pub trait Described {
    /// The entry.
    fn info() -> &'static TypeInfo;
}

/// A type's id, and the tracer that it is good for if not all.
#[derive(Clone, Copy)]
pub struct Identity {
    pub(crate) id: Option<TypeId>,
    pub(crate) session: Option<SessionId>,
}

/// A derived type, or one declared at run time. Being out of users' reach, it seals their traits.
pub trait Identified {
    /// Which it is.
    fn identity(&self) -> Identity;
}

impl<T: Described> Identified for T {
    #[inline]
    fn identity(&self) -> Identity {
        Identity { id: Some(T::info().id()), session: None }
    }
}

/// A trace type that has values.
pub trait Valued: Described {
    /// The registered value that `self` stands for.
    fn slot(&self) -> &'static Slot;
}

/// A kind of container: a row of the timeline, such as a host or a worker.
///
/// Implement it with [`#[derive(ContainerType)]`](macro@crate::ContainerType).
#[diagnostic::on_unimplemented(note = "put `#[derive(ContainerType)]` on `{Self}`")]
pub trait ContainerType: Described + 'static {}

/// A stack of states: what a container is doing for a while.
///
/// Implement it with [`#[derive(StateType)]`](macro@crate::StateType).
#[diagnostic::on_unimplemented(note = "put `#[derive(StateType)]` on `{Self}`")]
pub trait StateType: Valued {}

/// Things that happen to a container at one instant.
///
/// Implement it with [`#[derive(EventType)]`](macro@crate::EventType).
#[diagnostic::on_unimplemented(note = "put `#[derive(EventType)]` on `{Self}`")]
pub trait EventType: Valued {}

/// A number that a container has, and that changes over time.
///
/// Implement it with [`#[derive(VariableType)]`](macro@crate::VariableType).
#[diagnostic::on_unimplemented(note = "put `#[derive(VariableType)]` on `{Self}`")]
pub trait VariableType: Identified {}

/// Arrows from one container to another.
///
/// Implement it with [`#[derive(LinkType)]`](macro@crate::LinkType).
#[diagnostic::on_unimplemented(note = "put `#[derive(LinkType)]` on `{Self}`")]
pub trait LinkType: Valued {}

/// A container type whose containers are created inside those of type `Parent`.
///
/// The derive implements it, from `#[instr(parent = …)]`.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot be created inside a `{Parent}`",
    label = "wrong parent",
    note = "create it from a container of the type that its `#[instr(parent = …)]` names, or from \
            the tracer if it names none"
)]
pub trait ChildOf<Parent>: ContainerType {}

/// A state, event or variable type that containers of type `C` have.
///
/// The derives implement it, from `#[instr(on = …)]`.
#[diagnostic::on_unimplemented(
    message = "a `{C}` has no `{Self}`",
    label = "wrong container",
    note = "use a container of the type that `#[instr(on = …)]` names on `{Self}`, or remove that key"
)]
pub trait On<C>: Identified {}

/// A link type that starts on containers of type `C`.
///
/// The derive implements it, from `#[instr(from = …)]`.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot start on a `{C}`",
    label = "wrong container",
    note = "use a container of the type that `#[instr(from = …)]` names on `{Self}`, or remove that key"
)]
pub trait StartsOn<C>: Described {}

/// A link type that ends on containers of type `C`.
///
/// The derive implements it, from `#[instr(to = …)]`.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot end on a `{C}`",
    label = "wrong container",
    note = "use a container of the type that `#[instr(to = …)]` names on `{Self}`, or remove that key"
)]
pub trait EndsOn<C>: Described {}

/// The type of the container that holds all others: the parent of a type that names none.
#[derive(Debug)]
pub enum Root {}

impl Described for Root {
    fn info() -> &'static TypeInfo {
        static INFO: TypeInfo = TypeInfo {
            kind: TypeKind::Container,
            name: "Root",
            module: module_path!(),
            line: line!(),
            on: None,
            to: None,
            color: None,
            values: &[],
            id: AtomicU32::new(0),
        };
        &INFO
    }
}

impl ContainerType for Root {}
