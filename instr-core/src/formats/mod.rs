//! The output formats. Each consumes complete events, and knows nothing of threads, clocks or the
//! other formats.

mod memory;
mod paje;
mod staged;
mod ti;

use std::io;
use std::path::Path;

pub(crate) use memory::Collector;
pub(crate) use staged::Staged;

use crate::model::{Catalog, Event, Time};
use crate::options::Options;
use crate::report::{Counts, Findings};

/// Writes one output.
pub(crate) trait Format {
    fn event(&mut self, catalog: &Catalog, time: Time, event: &Event<'_>) -> io::Result<()>;

    /// Completes the output, which appears under its name when the results are published.
    fn finish(
        self: Box<Self>,
        counts: &mut Counts,
        findings: &mut Findings,
    ) -> io::Result<Vec<Staged>>;
}

/// Starts the output at a path.
type Open = fn(&Path, &Catalog, &Options) -> io::Result<Box<dyn Format>>;

/// A registered format.
pub(crate) struct FormatEntry {
    pub name: &'static str,
    /// Whether it wants the ranks' moves, and so the time between operations.
    pub replays: bool,
    /// Fails, leaving nothing behind, if the output can't be written at the path.
    pub check: fn(&Path) -> io::Result<()>,
    pub open: Open,
}

inventory::collect!(FormatEntry);

pub(crate) fn find(name: &str) -> io::Result<&'static FormatEntry> {
    let found = inventory::iter::<FormatEntry>().find(|format| format.name == name);
    found.ok_or_else(|| io::Error::other(format!("this program has no format `{name}`")))
}
