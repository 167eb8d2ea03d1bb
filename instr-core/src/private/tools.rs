//! What `instr-cli` and `instr-mpi` use. They are tied to this crate's exact version.

pub use crate::formats::foreign::{Foreign, ForeignOutput, check_writable, write_whole};
pub use crate::journal::{Alignment, ClockId, Member, RunId};
pub use crate::model::{
    Arrow, Catalog, Change, Color, ContainerDef, ContainerId, Data, Event, FieldDef, FieldKind,
    FieldValue, Id, IdVec, LayoutDef, LayoutId, Message, OperationFields, Origin, SiteId, Time,
    TypeDef, TypeId, TypeKind, ValueDef, ValueId, WorldRank,
};
pub use crate::model::{Behavior, Collective, Completes, Operation, SendMode};
pub use crate::order::Sink;
pub use crate::os::at_exit;
pub use crate::os::counter::{Reading, TickSource};
pub use crate::process::{RankPlan, RankTracer, Reach, Recording, Watch, journal_name, with_infix};
pub use crate::record::RealCall;
pub use crate::recovery::{JournalFile, Run};
pub use crate::report::shell_word;

/// All the operations that `#[mpi_call]` knows.
pub fn operations() -> &'static [Operation] {
    &crate::registry::INSTR_OPERATIONS
}

/// Fails if there is no such option, or if it can't have that value.
pub fn check_option(name: &str, value: &str) -> Result<(), crate::Error> {
    crate::options::Options::default().set(name, value)
}
