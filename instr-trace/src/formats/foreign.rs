//! Lets the command write traces that came from other writers.

use std::fs::File;
use std::io;
use std::path::Path;

use super::{Format, Registered, Staged, paje};
use crate::model::{Catalog, ContainerId, Data, Event, Time};
use crate::options::{FormatName, Options};
use crate::report::{Findings, Report};

/// What another writer's instant or link has beyond its [`Event`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Foreign<'a> {
    /// Its extra fields. A state's are in the event.
    pub data: Option<Data<'a>>,
    /// The container that a link is listed under.
    pub owner: ContainerId,
    /// A link's key, unique within its owner and type.
    pub key: &'a str,
}

/// An output that takes events with the promises of [`Event`], all defined by one catalog.
pub struct ForeignOutput<'a> {
    format: Box<dyn Format>,
    catalog: &'a Catalog,
}

impl<'a> ForeignOutput<'a> {
    /// Times get `decimals` decimals, up to 18.
    pub fn paje(path: &Path, catalog: &'a Catalog, decimals: u8) -> io::Result<Self> {
        Ok(Self { format: paje::open_foreign(path, catalog, decimals)?, catalog })
    }

    /// Needs the feature `perfetto`.
    pub fn perfetto(path: &Path, catalog: &'a Catalog) -> io::Result<Self> {
        let format = Registered::find(FormatName::Perfetto.as_str())?.open(
            path,
            catalog,
            &Options::default(),
        )?;
        Ok(Self { format, catalog })
    }

    /// Writes the next event.
    pub fn event(&mut self, time: Time, event: &Event<'_>, foreign: Foreign<'_>) -> io::Result<()> {
        self.format.foreign_event(self.catalog, time, event, foreign)
    }

    /// Publishes the file. The report tells only what the format could not hold.
    pub fn finish(self) -> io::Result<Report> {
        let (mut report, mut findings) = (Report::default(), Findings::default());
        let parts = self.format.finish(&mut report.counts, &mut findings)?;
        Staged::publish(parts)?;
        findings.add_to(&mut report, self.catalog);
        Ok(report)
    }
}

/// Fails, leaving nothing behind, if no file can be written at `path`.
pub fn check_writable(path: &Path) -> io::Result<()> {
    Staged::check_file(path)
}

/// Writes a file that appears whole or not at all.
pub fn write_whole(path: &Path, write: impl FnOnce(File) -> io::Result<()>) -> io::Result<()> {
    let (staged, file) = Staged::file(path)?;
    write(file)?;
    Staged::publish(vec![staged])
}
