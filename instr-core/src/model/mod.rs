//! The vocabulary that all steps share: ids, definitions, and the events that formats consume.

mod catalog;
mod color;
mod event;
mod group;
mod ids;
mod operation;
mod replay;
mod time;

pub(crate) use catalog::{
    Catalog, CommunicatorDef, ContainerDef, Definition, FieldDef, LayoutDef, Origin, SiteDef,
    TypeDef, ValueDef,
};
pub use catalog::{FieldKind, TypeKind};
pub use color::Color;
pub use event::FieldValue;
pub(crate) use event::{Arrow, Change, Data, Event, Message, OperationFields};
pub(crate) use group::Group;
pub(crate) use ids::{
    CommunicatorId, ContainerId, IdVec, LayoutId, SiteId, Strand, TypeId, ValueId, WorldRank,
};
pub(crate) use operation::{Behavior, Collective, Completes, Operation, SendMode};
pub(crate) use replay::{
    BLOCKING_BYTES, CollectiveCall, Creation, Direction, Move, Request, Transfer,
};
pub(crate) use time::Time;
