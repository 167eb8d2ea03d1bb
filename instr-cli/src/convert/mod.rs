//! Writes a trace, or a part of it, in another format.
//!
//! `gather` turns events into whole `piece`s and keeps those of the `selection`. `sorted` puts them
//! in time order, and `timeline`, `csv` or `folded` writes them.

mod chrome;
mod csv;
mod extra;
mod folded;
mod gather;
mod lifetimes;
mod otf2;
mod piece;
mod selection;
mod sorted;
mod tables;
mod timeline;

use std::path::Path;

use anyhow::{Context, bail};
use instr_trace::Report;
use instr_trace::formats::conversion::{TraceWriter, write_whole};
use instr_trace::formats::{FileKind, Registered, Target};
use instr_trace::model::ContainerId;
use instr_trace::order::Sink;

pub use selection::Selection;
pub use tables::write_tables;

use crate::input::Reading;
use crate::terminal;
use gather::{Gather, Gathered};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Paje,
    Perfetto,
    Chrome,
    Otf2,
    Csv,
    Folded,
    Parquet,
}

impl Format {
    /// The format that a file's extension stands for. `.gz` may follow it.
    pub fn of(output: &Path) -> Option<Self> {
        if output.extension()?.eq_ignore_ascii_case("gz") {
            return Self::of(&output.with_extension("")).filter(|&format| format != Self::Parquet);
        }
        Some(match output.extension()?.to_ascii_lowercase().to_str()? {
            "trace" | "paje" => Self::Paje,
            "pftrace" => Self::Perfetto,
            "json" => Self::Chrome,
            "otf2" => Self::Otf2,
            "csv" => Self::Csv,
            "parquet" => Self::Parquet,
            "folded" => Self::Folded,
            _ => return None,
        })
    }

    /// What instr-core calls it, if it can write it from a journal.
    pub fn name_in_core(self) -> Option<&'static str> {
        match self {
            Self::Parquet => Some("parquet"),
            Self::Paje => Some("paje"),
            Self::Perfetto => Some("perfetto"),
            _ => None,
        }
    }

    /// What its output is, and may replace.
    pub fn file_kind(self) -> FileKind {
        let of_library = |name| Registered::find(name).ok().and_then(Registered::kind);
        match self {
            Self::Chrome => chrome::FILE_KIND,
            Self::Otf2 => otf2::FILE_KIND,
            Self::Csv => csv::FILE_KIND,
            Self::Folded => folded::FILE_KIND,
            _ => self.name_in_core().and_then(of_library).expect("the format is built in"),
        }
    }
}

/// Takes a trace's events, and then writes them.
pub struct Conversion {
    /// `None` is standard output.
    output: Option<Target>,
    format: Format,
    gather: Gather,
}

impl Conversion {
    /// Fails at once if `output` can't be written, or is a file of another `kind`.
    pub fn new(
        output: &Path,
        format: Format,
        kind: FileKind,
        selection: Selection,
    ) -> anyhow::Result<Self> {
        let output = Target::claim(output, kind)
            .and_then(|target| match format {
                Format::Otf2 => otf2::check(output).map(|()| target),
                _ => Ok(target),
            })
            .with_context(|| format!("cannot write {}", output.display()))?;
        let gather = Gather::new(format, selection);
        Ok(Self { output: Some(output), format, gather })
    }

    /// A conversion to CSV on standard output.
    pub fn printing_csv(selection: Selection) -> Self {
        Self { output: None, format: Format::Csv, gather: Gather::new(Format::Csv, selection) }
    }

    pub fn sink(&mut self) -> &mut impl Sink {
        &mut self.gather
    }

    /// Puts the states that end on `from` from now on onto `to`.
    pub fn move_states(&mut self, from: ContainerId, to: ContainerId) {
        self.gather.moves.insert(from, to);
    }

    /// Writes the output, and returns what its user should know about it.
    pub fn write(self, reading: &Reading) -> anyhow::Result<Vec<String>> {
        let Self { ref output, format, gather } = self;
        let (gathered, catalog) = (gather.finish(reading)?, &reading.catalog);
        if format == Format::Folded && !gathered.has_lasting_state {
            bail!("there is no state that lasts, so there are no stacks to fold");
        }
        let mut warnings = Vec::new();
        if gathered.is_all_left_out {
            warnings.push("the selection leaves only containers".to_owned());
        }
        let Some(output) = output else {
            csv::write(gathered, catalog, &mut terminal::stdout_for_data())
                .context("cannot write to standard output")?;
            return Ok(warnings);
        };
        let play = |gathered: Gathered, output| timeline::write(gathered, reading, output);
        let notes = |report: Report| report.notes().iter().map(ToString::to_string).collect();
        let written = match format {
            Format::Paje => TraceWriter::paje(output, catalog, gathered.decimals)
                .and_then(|output| play(gathered, output)),
            Format::Parquet => {
                TraceWriter::parquet(output, catalog).and_then(|output| play(gathered, output))
            }
            Format::Perfetto => {
                TraceWriter::perfetto(output, catalog).and_then(|output| play(gathered, output))
            }
            Format::Chrome => write_whole(output, |file| {
                warnings.extend(chrome::write(gathered, reading, file)?);
                Ok(())
            })
            .map(notes),
            Format::Otf2 => otf2::write(gathered, reading, output),
            Format::Csv => {
                write_whole(output, |file| csv::write(gathered, catalog, file)).map(notes)
            }
            Format::Folded => {
                write_whole(output, |file| folded::write(gathered, catalog, file)).map(notes)
            }
        };
        warnings
            .extend(written.with_context(|| format!("cannot write {}", output.name().display()))?);
        Ok(warnings)
    }
}
