//! The vocabulary that all steps share: ids, definitions, and the events that formats consume.

mod catalog;
mod color;
mod event;
mod group;
mod ids;
mod operation;
mod replay;
mod time;

pub use catalog::{
    Catalog, CommunicatorDef, ContainerDef, Definition, FieldDef, LayoutDef, Origin, SiteDef,
    TypeDef, ValueDef,
};
pub use catalog::{FieldKind, TypeKind};
pub use color::Color;
pub use event::FieldValue;
pub use event::{Arrow, Change, Data, Edge, Event, Message, OperationFields};
pub use group::Group;
pub(crate) use ids::SessionId;
pub use ids::{
    CommunicatorId, ContainerId, Id, IdVec, LayoutId, SiteId, Strand, TypeId, ValueId, WorldRank,
};
pub use operation::{Behavior, Collective, Completes, Operation, SendMode};
pub use replay::{BLOCKING_BYTES, CollectiveCall, Creation, Direction, Move, Request, Transfer};
pub use time::Time;
