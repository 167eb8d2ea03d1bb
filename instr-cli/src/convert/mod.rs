//! Writes a trace, or a part of it, in another format.
//!
//! `gather` turns items into whole `piece`s and keeps those of the `selection`. `sorted` puts them
//! in time order, and `timeline`, `csv` or `folded` writes them.

mod csv;
mod extra;
mod folded;
mod gather;
mod lifetimes;
mod piece;
mod selection;
mod sorted;
mod timeline;

use std::path::Path;

use anyhow::{Context, bail, ensure};
use instr_core::__private::tools::{ForeignOutput, check_writable, write_whole};

pub use selection::Selection;

use crate::input::Reading;
use gather::{Gather, Gathered};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Paje,
    Perfetto,
    Csv,
    Folded,
}

impl Format {
    /// The format that a file's extension stands for.
    pub fn of(output: &Path) -> anyhow::Result<Self> {
        let extension = output.extension().unwrap_or_default().to_ascii_lowercase();
        Ok(match extension.to_str() {
            Some("trace" | "paje") => Self::Paje,
            Some("pftrace") => Self::Perfetto,
            Some("csv") => Self::Csv,
            Some("folded") => Self::Folded,
            _ => bail!(
                "the name {} tells no format; end it in .trace, .paje, .pftrace, .csv or .folded",
                output.display()
            ),
        })
    }
}

/// Takes a trace's items as a [`Consumer`](crate::input::Consumer), and then writes them.
pub struct Conversion<'a> {
    output: &'a Path,
    format: Format,
    gather: Gather,
}

impl<'a> Conversion<'a> {
    /// Fails at once if `output` can't be written.
    pub fn new(output: &'a Path, format: Format, selection: Selection) -> anyhow::Result<Self> {
        ensure!(selection.from <= selection.to, "the window ends before it starts");
        check_writable(output).with_context(|| format!("cannot write {}", output.display()))?;
        let gather = Gather::new(format, selection);
        Ok(Self { output, format, gather })
    }

    pub fn consumer(&mut self) -> &mut impl crate::input::Consumer {
        &mut self.gather
    }

    /// Writes the output, and returns what its user should know about it.
    pub fn write(self, reading: &Reading) -> anyhow::Result<Vec<String>> {
        let Self { output, format, gather } = self;
        let (gathered, catalog) = (gather.finish(reading)?, &reading.catalog);
        if format == Format::Folded && !gathered.has_lasting_state {
            bail!("there is no state that lasts, so there are no stacks to fold");
        }
        let mut warnings = Vec::new();
        if gathered.is_all_left_out {
            warnings.push("the selection leaves only containers".to_owned());
        }
        let mut play = |gathered: Gathered, output| {
            timeline::write(gathered, catalog, output).map(|more| warnings.extend(more))
        };
        let written = match format {
            Format::Paje => ForeignOutput::paje(output, catalog, gathered.decimals)
                .and_then(|output| play(gathered, output)),
            Format::Perfetto => {
                ForeignOutput::perfetto(output, catalog).and_then(|output| play(gathered, output))
            }
            Format::Csv => write_whole(output, |file| csv::write(gathered, catalog, file)),
            Format::Folded => write_whole(output, |file| folded::write(gathered, catalog, file)),
        };
        written.with_context(|| format!("cannot write {}", output.display()))?;
        Ok(warnings)
    }
}
