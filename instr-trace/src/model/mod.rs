//! The vocabulary that all steps share: ids, definitions, and the events that formats consume.

pub mod built_in;
mod caller;
mod catalog;
mod dependency;
mod event;
mod group;
mod ids;
mod note;
mod peer;
mod replay;
mod time;
mod wait_role;

pub use caller::{Caller, CodeAddress};
pub use catalog::{
    Catalog, CommunicatorDef, ContainerDef, Definition, FieldDef, LayoutDef, Origin, SiteDef,
    TypeDef, ValueDef,
};
pub use catalog::{FieldKind, TypeKind};
pub use dependency::{CallEnd, Dependency, SHORT_POLL_GAP, WaitKind, is_work_between_polls};
pub use event::{Arrow, Change, Data, Event, Message, OperationFields};
pub use event::{FieldValue, LinkRecords};
pub use group::Group;
pub use ids::{
    CommunicatorId, ContainerId, Id, IdVec, LayoutId, SiteId, TaskId, TypeId, ValueId, WorldRank,
};
pub use instr_common::{
    Behavior, Collective, Color, Completes, Field, Operation, SendMode, TransferKind,
};
pub use note::{Mismatch, Need, Note, Omission, OmissionKind, Overhead, Role, Stuck};
pub use peer::Peer;
pub use replay::{
    BLOCKING_BYTES, CollectiveCall, Creation, Direction, ReplayOp, Request, Transfer,
};
pub use time::Time;
pub use wait_role::WaitRole;
