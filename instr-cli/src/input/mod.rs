//! Reads a trace in one pass, repairs it, and hands its events to a [`Sink`].
//!
//! `source` opens the file and tells what it is. The reader of its format turns it into calls
//! on `tracks`. All guessing is here too: `dialect` knows other writers' names, and `infer` finds the
//! waits that their files don't state.
//!
//! A sink gets the events in the order of the file, which need not be that of time.
//!
//! - A container is created before its states and destroyed after them and after its children, even
//!   if the file never says so. The root is neither.
//! - States nest, and each is popped. Time never goes back within one container and state or
//!   variable type.
//! - A link comes once both its ends are read, as a start and then an end. Its containers may be
//!   destroyed by then.
//! - A variable's last few values are held back, to be sorted, until its container is destroyed.
//! - Notes are no events. They are in the [`Reading`], and roles in the catalog. Only that of a
//!   kept stretch is also passed on, before all events.

mod builder;
pub mod chrome;
mod dialect;
mod gzip;
mod infer;
mod journal;
mod kept;
mod keys;
mod otf2;
mod owned;
mod paje;
mod paths;
mod perfetto;
mod read_error;
mod repair;
mod sorted;
mod source;
mod tables;
mod text;
mod timeline;
mod tracks;
mod window;

use std::io::Read;
use std::path::Path;

use anyhow::Context;
use instr_trace::model::{Catalog, ContainerId, IdVec, Omission, Overhead, Stuck, Time};
use instr_trace::order::Sink;
use instr_trace::report::Counts;

pub use dialect::{is_wake_up, mpi_function, operation_named};
pub use gzip::{Gunzip, MAGIC as GZIP_MAGIC};
pub use infer::Guesses;
pub use journal::Journal;
pub use keys::UsedKeys;
pub use owned::OwnedData;
pub use paths::{Paths, lineage};
pub use read_error::{Limit, ReadError};
pub use repair::{Repair, RepairKind, Repairs, Severity};
pub use sorted::Sorted;
pub use source::{Source, head_of, is_standard_stream, name_of};
pub use tables::{Tables, facts_of};
pub use text::{decode, excerpt};
pub use timeline::{Timeline, sort_budget};
pub use window::Window;

use repair::Log;
use tracks::Tracks;

/// Beyond this, a time is a mistake in any unit, and sums of durations could overflow.
pub const MAX_TIME: f64 = 1e30;

/// How to read a trace.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadOptions {
    /// The seconds in one unit of the file's times. `None` is the unit of the file's writer.
    pub time_unit: Option<f64>,
    pub window: Window,
    /// Whether to infer the waits that the file doesn't state, which takes a temporary file.
    pub infers_waits: bool,
    /// Whether, without a window, a kept stretch is read from the time at which it is whole.
    pub starts_at_stretch: bool,
}

impl ReadOptions {
    /// The whole trace, with all its waits.
    pub fn for_analysis() -> Self {
        Self { infers_waits: true, starts_at_stretch: true, ..Self::default() }
    }
}

/// What is known of a trace once it has been read.
#[derive(Debug)]
pub struct Reading {
    pub catalog: Catalog,
    /// For each container, the one that it counts for: a rank with all that is under it, or another
    /// container with its lanes.
    pub actors: IdVec<ContainerId, ContainerId>,
    /// As many as `pj_dump` has rows, but for the root's. Links have both ends, the updates of a
    /// variable at one time are one, and `tracks/last_instant.rs` says what else is left out.
    pub counts: Counts,
    /// The same without waits and polls, as in the tracer's report.
    pub own_counts: Counts,
    pub repairs: Repairs,
    pub omissions: Vec<Omission>,
    pub stuck: Vec<Stuck>,
    /// The time from which the trace is whole, if a bounded journal has dropped its start.
    pub kept_since: Option<Time>,
    /// Whether the file has containers and destroys them all, as most writers do at the end of a run.
    pub is_closed: bool,
    /// The containers whose running time is known.
    pub measured: Vec<ContainerId>,
    /// What the tracer adds to the times of real MPI ranks.
    pub overheads: Vec<Overhead>,
    /// Whether the trace goes on after `end`.
    pub is_clipped: bool,
    /// When the last state of each container begins, even if that is after `end`.
    pub last_pushes: IdVec<ContainerId, Option<f64>>,
    pub guesses: Guesses,
    /// The earliest time, in seconds.
    pub start: f64,
    /// The latest time.
    pub end: f64,
}

/// Reads the trace at `path`, or standard input for `-`, and shows its progress on a terminal.
pub fn read(path: &Path, options: ReadOptions, sink: &mut impl Sink) -> anyhow::Result<Reading> {
    Source::open(path).and_then(|source| source.read(options, sink)).with_context(|| name_of(path))
}

/// Like [`read`], but hands over every repair as it is made, and also looks for link keys that are
/// used twice, which takes memory.
pub fn inspect(
    path: &Path,
    sink: &mut impl Sink,
    listener: &mut dyn FnMut(&Repair),
) -> anyhow::Result<Reading> {
    let tracks = Tracks::new(sink, Log::telling(listener), ReadOptions::default());
    Source::open(path).and_then(|source| source.fill(tracks)).with_context(|| name_of(path))
}

/// Like [`read`], for a whole trace that is not in a file.
pub fn read_from(bytes: impl Read, sink: &mut impl Sink) -> Result<Reading, ReadError> {
    Source::of(bytes)?.read(ReadOptions::for_analysis(), sink)
}

impl Source<'_> {
    /// Like [`read`], for those who first look at what the input is.
    pub fn read(
        mut self,
        options: ReadOptions,
        sink: &mut impl Sink,
    ) -> Result<Reading, ReadError> {
        if options.starts_at_stretch && options.window == Window::default() {
            let mut sink = kept::FromStretch::new(sink);
            let reading = self.fill(Tracks::new(&mut sink, Log::default(), options))?;
            return sink.clip_reading(reading);
        }
        if options.window == Window::default() {
            return self.fill(Tracks::new(sink, Log::default(), options));
        }
        if let Source::Tables(tables) = &mut self {
            tables.window = options.window;
        }
        let mut clipped = options.window.in_front_of(sink);
        options.window.clip_reading(self.fill(Tracks::new(
            &mut clipped,
            Log::default(),
            options,
        ))?)
    }

    fn fill(self, tracks: Tracks<'_, '_>) -> Result<Reading, ReadError> {
        match self {
            Source::Text(text) => paje::read(text, tracks),
            Source::Chrome(text) => chrome::read(text, tracks),
            Source::Otf2(anchor) => otf2::read(&anchor, tracks),
            Source::Perfetto(bytes) => perfetto::read(bytes, tracks),
            Source::Tables(tables) => tables.read(tracks),
            Source::Journal(journal) => journal::read(journal, tracks),
        }
    }
}
