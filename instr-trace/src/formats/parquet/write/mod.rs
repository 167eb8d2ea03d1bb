//! Writes a folder of tables.
//!
//! `rows` makes a row of each state, link, variable and event, `slices` writes those to files, and
//! `definitions` describes what they refer to.

mod definitions;
mod links;
mod parts;
mod rows;
mod slices;

use std::io;
use std::num::NonZero;

pub(crate) use definitions::Description;
pub(crate) use rows::{Rows, Source};

use super::Facts;
use super::schema::counts_by_key;
use crate::formats::{Format, Staged, Target};
use crate::model::{Catalog, Event, Note, Time};
use crate::options::Options;
use crate::order::Sink;
use crate::report::{Counts, Findings, Report};

/// Writes all tables of a trace.
pub struct Writer {
    // It comes first, so that its threads have ended when the folder of a failure is removed.
    rows: Rows,
    staged: Staged,
    has_failed: bool,
}

impl Source {
    pub(crate) fn journal(options: &Options) -> Self {
        let decimals = options.precision.map_or(9, |precision| precision.0.max(9));
        Self::Journal(10_f64.powi(decimals as i32))
    }
}

impl Writer {
    fn open(target: &Target, source: Source, threads: usize) -> io::Result<Self> {
        let staged = Staged::create(target)?;
        Ok(Self {
            rows: Rows::new(staged.path(), source, None, threads),
            staged,
            has_failed: false,
        })
    }

    /// A traced program gets no further threads.
    pub(super) fn for_tracer(target: &Target, options: &Options) -> io::Result<Self> {
        Self::open(target, Source::journal(options), 0)
    }

    /// Takes the events of a reader in time order.
    pub(crate) fn for_conversion(target: &Target) -> io::Result<Self> {
        Self::open(target, Source::SortedReader, helper_threads())
    }

    /// Takes the events of a reader as they come, with the waits that it has inferred.
    pub fn for_reader(target: &Target) -> io::Result<Self> {
        Self::open(target, Source::Reader, helper_threads())
    }

    /// Whether an event could not be written.
    pub fn has_failed(&self) -> bool {
        self.has_failed
    }

    /// Publishes the folder, with all that the reader knows once it has read the trace. `span` is the
    /// trace's first and last time.
    pub fn publish(
        mut self,
        (catalog, notes): (&Catalog, impl Iterator<Item = Note>),
        (span, counts): ([f64; 2], Counts),
        mut facts: Facts,
    ) -> io::Result<Report> {
        notes.for_each(|note| self.rows.note(&note, catalog));
        let (description, _) = self.rows.finish(Some(span))?;
        facts.append(&mut facts_of(counts));
        description.write(self.staged.path(), facts)?;
        let mut findings = Findings::default();
        let mut report = self.staged.publish_alone(&mut findings)?;
        findings.add_to(&mut report, catalog);
        Ok(report)
    }
}

/// Each holds a slice in memory, and one thread can't feed more.
fn helper_threads() -> usize {
    std::thread::available_parallelism().map_or(1, NonZero::get).min(4)
}

pub(super) fn facts_of(mut counts: Counts) -> Facts {
    counts_by_key(&mut counts).map(|(key, count)| (key.into(), count.to_string())).into()
}

impl Sink for Writer {
    #[inline]
    fn event(&mut self, catalog: &Catalog, time: Time, event: &Event<'_>) -> io::Result<()> {
        self.rows.event(catalog, time, event).inspect_err(|_| self.has_failed = true)
    }
}

impl Format for Writer {
    fn finish(self: Box<Self>, _: &mut Counts, _: &mut Findings) -> io::Result<Staged> {
        let (description, counts) = self.rows.finish(None)?;
        description.write(self.staged.path(), facts_of(counts))?;
        Ok(self.staged)
    }
}
