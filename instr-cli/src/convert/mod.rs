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

use anyhow::{Context, bail};
use instr_trace::formats::foreign::{ForeignOutput, check_writable, write_whole};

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
    pub fn of(output: &Path) -> Option<Self> {
        Some(match output.extension()?.to_ascii_lowercase().to_str()? {
            "trace" | "paje" => Self::Paje,
            "pftrace" => Self::Perfetto,
            "csv" => Self::Csv,
            "folded" => Self::Folded,
            _ => return None,
        })
    }

    /// What instr-core calls it, if it can write it from a journal.
    pub fn name_in_core(self) -> Option<&'static str> {
        match self {
            Self::Paje => Some("paje"),
            Self::Perfetto => Some("perfetto"),
            Self::Csv | Self::Folded => None,
        }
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
