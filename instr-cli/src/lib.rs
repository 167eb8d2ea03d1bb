//! The parts of the `instr` command. This is no library to depend on: it exists for the command's
//! tests and fuzzing, and any release may change it.
//!
//! ```text
//! input -+-> convert, predict -------------+
//!        +-> analysis -> comparison, page -+-> commands
//!              ^                           |
//! replay ------+-> calibrate --------------+
//! record ----------------------------------+
//! ```
//!
//! `pipeline`, `terminal` and `units` serve them all, and know none of them. `otf2` binds that
//! format's library.
#![doc(hidden)]

mod allocator;
mod analysis;
mod calibrate;
mod commands;
mod comparison;
mod convert;
mod input;
mod otf2;
mod page;
mod pipeline;
mod predict;
mod record;
mod replay;
mod terminal;
mod units;

/// What `main`, the tests and the fuzz targets use.
pub mod __private {
    pub use crate::analysis::{
        Analysis, ContentionKind, FindingKind, NoteKind, STRETCHES_KEPT, Summary, TrafficKind,
        WaitName, Wanted,
    };
    pub use crate::commands::{command_line, run};
    pub use crate::convert::{Conversion, Format, Selection};
    pub use crate::input::{
        ReadError, ReadOptions, Reading, RepairKind, Source, Window, inspect, read_from,
    };
    pub use crate::page::{Delivery, Document, Page, write as write_page};
    pub use crate::replay::Scenario;
}
