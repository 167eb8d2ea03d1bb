//! Lets a flush carry on with a Paje file from where the last one has settled it.

use std::io;
use std::path::PathBuf;

use super::Writer;
use crate::formats::staged::Versions;
use crate::formats::{Format, Target};
use crate::journal::Transition;
use crate::model::{Catalog, Event, Time};
use crate::options::Options;
use crate::order::Sink;
use crate::report::{Counts, Findings};

/// The writer as it is after the settled events.
#[derive(Default)]
pub(crate) struct Resumable {
    versions: Versions,
    saved: Option<Writer<()>>,
    /// The definitions that the settled lines were written with.
    catalog: Catalog,
}

/// Writes the next version of the file.
pub(crate) struct Resumed<'a> {
    writer: Box<Writer>,
    lasting: &'a mut Resumable,
    settled_bytes: u64,
}

impl Resumable {
    /// `None` if the settled lines are gone, or don't fit the catalog any more.
    pub fn open(
        &mut self,
        target: &Target,
        catalog: &Catalog,
        options: &Options,
    ) -> io::Result<Option<Resumed<'_>>> {
        let earlier = std::mem::replace(&mut self.catalog, catalog.clone());
        let writer = match self.saved.take() {
            None => Writer::open(target, catalog, options)?,
            Some(mut saved) => {
                let fits = catalog.types.starts_with(&earlier.types)
                    && catalog.values.starts_with(&earlier.values)
                    && catalog.layouts.starts_with(&earlier.layouts)
                    && saved.aliases.extend_to(catalog);
                match fits.then(|| self.versions.next(target)).transpose()?.flatten() {
                    Some(staged) => saved.copy_for(staged),
                    None => return Ok(None),
                }
            }
        };
        Ok(Some(Resumed { writer: Box::new(writer), lasting: self, settled_bytes: 0 }))
    }
}

impl Resumed<'_> {
    /// Completes the file and gives it its name, which is returned.
    pub fn publish(self, counts: &mut Counts, findings: &mut Findings) -> io::Result<Vec<PathBuf>> {
        let staged = self.writer.finish(counts, findings)?;
        self.lasting.versions.publish(staged, self.settled_bytes, findings)
    }
}

impl Sink for Resumed<'_> {
    fn event(&mut self, catalog: &Catalog, time: Time, event: &Event<'_>) -> io::Result<()> {
        self.writer.event(catalog, time, event)
    }

    fn batch(&mut self, catalog: &Catalog, batch: &[Transition]) -> io::Result<()> {
        self.writer.batch(catalog, batch)
    }

    fn settle(&mut self) -> io::Result<()> {
        self.writer.flush()?;
        self.settled_bytes = self.writer.staged.len()?;
        self.lasting.saved = Some(self.writer.copy_for(()));
        Ok(())
    }
}

impl<File> Writer<File> {
    fn copy_for<Other>(&self, staged: Other) -> Writer<Other> {
        let Self { notes, may_end_with_note, sizes, locations, destroys, .. } = *self;
        let Self { rounds_variables, now, begun_now, .. } = *self;
        Writer {
            staged,
            lines: self.lines.clone(),
            layouts: self.layouts.clone(),
            aliases: self.aliases.clone(),
            keys: self.keys.clone(),
            notes,
            may_end_with_note,
            has_note: self.has_note.clone(),
            sizes,
            locations,
            destroys,
            rounds_variables,
            now,
            begun_now,
            suffixes: self.suffixes.clone(),
        }
    }
}
