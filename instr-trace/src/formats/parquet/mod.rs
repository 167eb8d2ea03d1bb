//! A trace as a folder of Parquet tables. `docs/tables.md` describes the format.
//!
//! `schema` declares the tables, and `file` stores their rows. `write` turns events into rows, and
//! `read` turns the rows that a reader needs back into events.

#[cfg(feature = "parquet")]
mod cell;
#[cfg(feature = "parquet")]
mod fields;
#[cfg(feature = "parquet")]
mod file;
#[cfg(feature = "parquet")]
mod read;
#[cfg(feature = "parquet")]
mod schema;
#[cfg(all(test, feature = "parquet"))]
mod tests;
#[cfg(feature = "parquet")]
mod times;
#[cfg(feature = "parquet")]
mod words;
#[cfg(feature = "parquet")]
mod write;

#[cfg(feature = "parquet")]
pub use read::{Choice, Lifetime, Tables};
#[cfg(feature = "parquet")]
pub use schema::Facts;
#[cfg(feature = "parquet")]
pub use write::Writer;
#[cfg(feature = "parquet")]
pub(crate) use write::{Description, Rows, Source};

use super::FileKind;

/// The name that options and the command choose the format by, and the extension of its folder.
pub const NAME: &str = "parquet";

const DESCRIPTION: &str = "a folder with only instr's tables";

#[cfg(feature = "parquet")]
inventory::submit! {
    super::FormatEntry {
        name: NAME,
        replays: false,
        kind: FileKind::folder(DESCRIPTION, schema::holds_only_tables),
        check: super::check_file,
        open: |target, _, options| Ok(Box::new(Writer::for_tracer(target, options)?)),
    }
}

#[cfg(not(feature = "parquet"))]
super::disabled::register!("Parquet", feature "parquet", NAME, FileKind::folder(DESCRIPTION, |_| true));
