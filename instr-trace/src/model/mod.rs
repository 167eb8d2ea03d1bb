//! The vocabulary that all steps share: ids, definitions, and the events that formats consume.

pub mod built_in;
mod caller;
mod catalog;
mod event;
mod group;
mod ids;
mod peer;
mod replay;
mod time;

pub use caller::{Caller, CodeAddress};
pub use catalog::{
    Catalog, CommunicatorDef, ContainerDef, Definition, FieldDef, LayoutDef, Origin, SiteDef,
    TypeDef, ValueDef,
};
pub use catalog::{FieldKind, TypeKind};
pub use event::FieldValue;
pub use event::{Arrow, Change, Data, Event, Message, OperationFields};
pub use group::Group;
pub use ids::{
    CommunicatorId, ContainerId, Id, IdVec, LayoutId, SiteId, Strand, TypeId, ValueId, WorldRank,
};
pub use instr_common::{Behavior, Collective, Color, Completes, Field, Operation, SendMode};
pub use peer::Peer;
pub use replay::{BLOCKING_BYTES, CollectiveCall, Creation, Direction, Move, Request, Transfer};
pub use time::Time;
