//! The traits that the derives implement.
//!
//! Users' generic code sees the items of the hidden supertraits, so these have a prefix that no trait
//! of theirs has. Each public trait also needs an item of its own, or one derive would unseal all.

use std::sync::atomic::AtomicU32;

use instr_trace::model::{TypeId, TypeKind, ValueId};

use super::{Slot, TypeInfo};
use crate::session_id::SessionId;

/// A trace type's entry in the registry. Being out of users' reach, it seals the traits below.
pub trait Described {
    /// The entry.
    fn instr_info() -> &'static TypeInfo;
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
    fn instr_identity(&self) -> Identity;
}

impl<T: Described> Identified for T {
    #[inline]
    fn instr_identity(&self) -> Identity {
        Identity { id: Some(id_of::<T>()), session: None }
    }
}

/// A trace type that has values.
pub trait Valued: Described {
    /// The registered value that `self` stands for.
    fn instr_slot(&self) -> &'static Slot;
}

#[inline]
pub(crate) fn id_of<T: Described>() -> TypeId {
    T::instr_info().id()
}

pub(crate) fn name_of<T: Described>() -> &'static str {
    T::instr_info().name
}

#[inline]
pub(crate) fn value_of(value: &impl Valued) -> ValueId {
    value.instr_slot().value()
}

/// A kind of container: a row of the timeline, such as a host or a worker.
///
/// Implement it with [`#[derive(ContainerType)]`](macro@crate::ContainerType).
#[diagnostic::on_unimplemented(note = "put `#[derive(ContainerType)]` on `{Self}`")]
pub trait ContainerType: Described + 'static {
    #[doc(hidden)]
    const ONLY_THE_DERIVE_IMPLEMENTS_THIS: ();
}

/// A stack of states: what a container is doing for a while.
///
/// Implement it with [`#[derive(StateType)]`](macro@crate::StateType).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a state type",
    label = "expected a value of your own type, such as `Busy` for `#[derive(StateType)] struct Busy;`",
    note = "for a state that is named by text, use `scope!(name)`, or \
            `tracer.state_type(\"activity\").push(&container, name)`",
    note = "to record a value with a state, write `fields(key = value)` in its attribute"
)]
pub trait StateType: Valued {
    #[doc(hidden)]
    const ONLY_THE_DERIVE_IMPLEMENTS_THIS: ();
}

/// Things that happen to a container at one instant.
///
/// Implement it with [`#[derive(EventType)]`](macro@crate::EventType).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an event type",
    label = "expected a value of your own type, such as `Retry` for `#[derive(EventType)] struct Retry;`",
    note = "for an event that is named by text, use `tracer.mark(kind, name)`"
)]
pub trait EventType: Valued {
    #[doc(hidden)]
    const ONLY_THE_DERIVE_IMPLEMENTS_THIS: ();
}

/// A number that a container has, and that changes over time.
///
/// Implement it with [`#[derive(VariableType)]`](macro@crate::VariableType).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a variable",
    label = "expected a value of your own type, such as `Load` for `#[derive(VariableType)] struct Load;`",
    note = "for a variable that is named by text, give a reference to what `tracer.variable` returns"
)]
pub trait VariableType: Identified {
    #[doc(hidden)]
    const ONLY_THE_DERIVE_IMPLEMENTS_THIS: ();
}

/// Arrows from one container to another.
///
/// Implement it with [`#[derive(LinkType)]`](macro@crate::LinkType).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a link type",
    label = "expected a value of your own type, such as `Packet` for `#[derive(LinkType)] struct Packet;`"
)]
pub trait LinkType: Valued {
    #[doc(hidden)]
    const ONLY_THE_DERIVE_IMPLEMENTS_THIS: ();
}

/// A container type whose containers are created inside those of type `Parent`.
///
/// The derive implements it, from `#[instr(parent = …)]`. Implement it yourself for a further parent:
///
/// ```
/// #[derive(instr_core::ContainerType)]
/// struct Team;
///
/// impl instr_core::ChildOf<Team> for instr_core::platform::Actor {}
/// ```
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
pub trait On<C>: Identified {
    #[doc(hidden)]
    const ONLY_THE_DERIVE_IMPLEMENTS_THIS: ();
}

/// Text is no state, event or variable. These leave that as the only error of a call that gives
/// some, without another about its container.
macro_rules! texts {
    ($($text:ty),*) => {$(
        #[doc(hidden)]
        impl Identified for $text {
            fn instr_identity(&self) -> Identity {
                Identity { id: None, session: None }
            }
        }

        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<C> On<C> for $text {
            const ONLY_THE_DERIVE_IMPLEMENTS_THIS: () = ();
        }
    )*};
}

texts!(&str, String, &String);

/// A link type that starts on containers of type `C`.
///
/// The derive implements it, from `#[instr(from = …)]`.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot start on a `{C}`",
    label = "wrong container",
    note = "use a container of the type that `#[instr(from = …)]` names on `{Self}`, or remove that key"
)]
pub trait StartsOn<C>: Described {
    #[doc(hidden)]
    const ONLY_THE_DERIVE_IMPLEMENTS_THIS: ();
}

/// A link type that ends on containers of type `C`.
///
/// The derive implements it, from `#[instr(to = …)]`.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot end on a `{C}`",
    label = "wrong container",
    note = "use a container of the type that `#[instr(to = …)]` names on `{Self}`, or remove that key"
)]
pub trait EndsOn<C>: Described {
    #[doc(hidden)]
    const ONLY_THE_DERIVE_IMPLEMENTS_THIS: ();
}

/// The type of the container that holds all others: the parent of a type that names none.
#[derive(Debug)]
pub enum Root {}

impl Described for Root {
    fn instr_info() -> &'static TypeInfo {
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

impl ContainerType for Root {
    const ONLY_THE_DERIVE_IMPLEMENTS_THIS: () = ();
}
