//! The outputs of the command, which writes traces that it has read.

use std::io;

use super::{Format, Registered, Staged, Target, paje};
use crate::model::{Catalog, Event, Time};
use crate::options::{FormatName, Options};
use crate::report::{Counts, Findings, Report};

/// An output that takes events with the promises of [`Event`], all defined by one catalog.
pub struct TraceWriter<'a> {
    format: Box<dyn Format>,
    catalog: &'a Catalog,
}

impl<'a> TraceWriter<'a> {
    /// Times get `decimals` decimals, up to 18.
    pub fn paje(target: &Target, catalog: &'a Catalog, decimals: u8) -> io::Result<Self> {
        Ok(Self { format: paje::open_for_conversion(target, catalog, decimals)?, catalog })
    }

    /// Needs the feature `perfetto`.
    pub fn perfetto(target: &Target, catalog: &'a Catalog) -> io::Result<Self> {
        let format = Registered::find(FormatName::Perfetto.as_str())?.open(
            target,
            catalog,
            &Options::default(),
        )?;
        Ok(Self { format, catalog })
    }

    /// Writes a folder of tables.
    #[cfg(feature = "parquet")]
    pub fn parquet(target: &Target, catalog: &'a Catalog) -> io::Result<Self> {
        Ok(Self { format: Box::new(super::parquet::Writer::for_conversion(target)?), catalog })
    }

    /// Writes the next event.
    pub fn event(&mut self, time: Time, event: &Event<'_>) -> io::Result<()> {
        self.format.event(self.catalog, time, event)
    }

    /// Publishes the file. The report has its name, and what the format could not hold.
    pub fn finish(self) -> io::Result<Report> {
        let mut findings = Findings::default();
        let staged = self.format.finish(&mut Counts::default(), &mut findings)?;
        let mut report = staged.publish_alone(&mut findings)?;
        findings.add_to(&mut report, self.catalog);
        Ok(report)
    }
}

/// Writes a file that appears whole or not at all. The report has the name that it got.
pub fn write_whole(
    target: &Target,
    write: impl FnOnce(&mut Staged) -> io::Result<()>,
) -> io::Result<Report> {
    let (mut staged, mut findings) = (Staged::create(target)?, Findings::default());
    write(&mut staged)?;
    let mut report = staged.publish_alone(&mut findings)?;
    findings.add_to(&mut report, &Catalog::default());
    Ok(report)
}
