//! Reads a trace in one pass, repairs it, and hands its items to a [`Consumer`].
//!
//! `source` opens the file and tells what it is. `paje` or `journal` turns it into calls on
//! `tracks`, which keeps the promises of [`Consumer`] and counts.

mod gzip;
mod item;
mod journal;
mod keys;
mod paje;
mod paths;
mod refusal;
mod repair;
mod source;
mod text;
mod tracks;

use std::io::Read;
use std::path::Path;

use anyhow::Context;
use instr_trace::model::Catalog;
use instr_trace::report::Counts;

pub use gzip::{Gunzip, MAGIC as GZIP_MAGIC};
pub use item::{Consumer, Item, LinkEnd, LinkId, MAX_TIME};
pub use journal::Journal;
pub use keys::UsedKeys;
pub use paths::{lineage, path_of};
pub use refusal::{Limit, Refusal};
pub use repair::{Repair, RepairKind, Repairs, Severity};
pub use source::{Source, head_of, is_standard_stream, name_of};
pub use text::{decode, excerpt};

use repair::Log;

/// What is known of a trace once it has been read.
#[derive(Debug)]
pub struct Reading {
    pub catalog: Catalog,
    /// As many as `pj_dump` has rows, but for the root's. Links have both ends, the updates of a
    /// variable at one time are one, and `tracks/last_instant.rs` says what else is left out.
    pub counts: Counts,
    pub repairs: Repairs,
    /// The earliest time, in seconds.
    pub start: f64,
    /// The latest time.
    pub end: f64,
}

/// Reads the trace at `path`, or standard input for `-`, and shows its progress on a terminal.
pub fn read(path: &Path, consumer: &mut impl Consumer) -> anyhow::Result<Reading> {
    read_path(path, consumer, Log::default())
}

/// Like [`read`], but hands over every repair as it is made, and also looks for link keys that are
/// used twice, which takes memory.
pub fn inspect(
    path: &Path,
    consumer: &mut impl Consumer,
    listener: &mut dyn FnMut(&Repair),
) -> anyhow::Result<Reading> {
    read_path(path, consumer, Log::telling(listener))
}

/// Like [`read`], for a trace that is not in a file.
pub fn read_from(bytes: impl Read, consumer: &mut impl Consumer) -> Result<Reading, Refusal> {
    Source::of(bytes)?.read(consumer)
}

impl Source<'_> {
    /// Like [`read`], for those who first look at what the input is.
    pub fn read(self, consumer: &mut impl Consumer) -> Result<Reading, Refusal> {
        read_source(self, consumer, Log::default())
    }
}

fn read_path(path: &Path, consumer: &mut dyn Consumer, log: Log<'_>) -> anyhow::Result<Reading> {
    let reading = Source::open(path).and_then(|source| read_source(source, consumer, log));
    reading.with_context(|| name_of(path))
}

fn read_source(
    source: Source<'_>,
    consumer: &mut dyn Consumer,
    log: Log<'_>,
) -> Result<Reading, Refusal> {
    match source {
        Source::Text(text) => paje::read(text, consumer, log),
        Source::Journal(journal) => journal::read(journal, consumer, log),
    }
}
