//! `instr convert`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail, ensure};
use clap::ArgGroup;

use super::shared::arguments::{JournalOptions, TRACE_HELP, Times, has_extension};
use super::shared::misuse::{Misuse, format_of, refuse_to_replace};
use super::shared::reading::warn_of;
use crate::convert::{Conversion, Format, Selection, write_tables};
use crate::input::{self, Journal, ReadOptions, Source, is_standard_stream};
use crate::terminal;
use crate::units::parse;

const EXAMPLES: &str = "\
Examples:
  instr convert run.trace run.pftrace
  instr convert broken.trace.gz repaired.trace
  instr convert run.trace part.trace --from 1.5 --to 1.7 --container 'rank-?'
  instr convert run.trace states.csv --min-duration 10us
  instr convert run.trace - | grep MPI_Send
  instr convert run.trace run.folded
  instr convert run.trace.4711-0.journal run.ti";

/// Convert a trace, or a part of it, to Paje, Parquet tables, Perfetto, Chrome's JSON, OTF2, CSV or folded stacks
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, group = ArgGroup::new("destination").required(true))]
#[command(override_usage = "instr convert [OPTIONS] <TRACE> <OUTPUT>")]
pub struct Arguments {
    #[arg(help = TRACE_HELP)]
    trace: PathBuf,
    /// The file to write. Its extension selects the format: .trace or .paje, .parquet, .pftrace, .json, .otf2, .csv, .folded, or .ti (only from a journal). An added .gz compresses it. `-` prints CSV
    #[arg(group = "destination")]
    output: Option<PathBuf>,
    /// The same as OUTPUT
    #[arg(short = 'o', long = "output", value_name = "FILE", group = "destination")]
    named_output: Option<PathBuf>,
    #[command(flatten)]
    times: Times,
    /// Keep only containers with this name or path, and their children. `*` and `?` are
    /// wildcards, and the flag may be repeated
    #[arg(long = "container", value_name = "PATTERN")]
    containers: Vec<String>,
    /// Leave out states that are shorter than this
    #[arg(long, value_name = "TIME", value_parser = parse::duration, allow_hyphen_values = true)]
    min_duration: Option<f64>,
    #[command(flatten)]
    options: JournalOptions,
}

impl Arguments {
    fn selection(&self) -> Result<Selection, Misuse> {
        let (window, min_duration) =
            (self.times.options()?.window, self.min_duration.unwrap_or(0.0));
        Ok(Selection { window, containers: self.containers.clone(), min_duration })
    }

    fn open(&self) -> anyhow::Result<Source<'static>> {
        let name = input::name_of(&self.trace);
        let mut source = Source::open(&self.trace).context(name.clone())?;
        let settings = &self.options.settings;
        match &mut source {
            Source::Journal(journal) => journal.set_options(settings)?,
            _ => ensure!(settings.is_empty(), "--cfg needs a journal, and {name} is none"),
        }
        Ok(source)
    }
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let Arguments { trace, output, named_output, .. } = &arguments;
    let output = output.as_ref().or(named_output.as_ref()).expect("their group is required");
    refuse_to_replace(trace, output)?;
    let (selection, name) = (arguments.selection()?, input::name_of(trace));
    let options =
        ReadOptions { time_unit: arguments.times.options()?.time_unit, ..Default::default() };
    let is_whole = selection == Selection::default() && options.time_unit.is_none();

    if has_extension(output, "ti") {
        ensure!(
            is_whole,
            Misuse("a part of a TI trace would not replay; convert the whole".into())
        );
        let Source::Journal(journal) = arguments.open()? else {
            bail!(
                "only a journal holds what a TI trace needs, and {name} is none; run the program \
                 with the option tracing/keep-journal:yes"
            );
        };
        return write_directly(journal, "ti", output);
    }

    let prints = is_standard_stream(output);
    let format = if prints { Format::Csv } else { format_of(output)? };
    match (arguments.open()?, format.name_in_core().filter(|_| is_whole)) {
        (Source::Journal(journal), Some(format)) => write_directly(journal, format, output),
        (source, _) if format == Format::Parquet && selection == Selection::default() => {
            let (reading, report) = write_tables((source, &name), options.time_unit, output)?;
            warn_of(&reading.repairs, trace);
            report.notes().iter().for_each(terminal::warn);
            Ok(ExitCode::SUCCESS)
        }
        (mut source, _) => {
            if let Source::Tables(tables) = &mut source {
                selection.narrow(tables);
            }
            let mut conversion = match prints {
                true => Conversion::printing_csv(selection),
                false => Conversion::new(output, format, format.file_kind(), selection)?,
            };
            let reading = source.read(options, conversion.sink()).context(name)?;
            warn_of(&reading.repairs, trace);
            conversion.write(&reading)?.into_iter().for_each(terminal::warn);
            Ok(ExitCode::SUCCESS)
        }
    }
}

/// This gives the very file that the journal's process would have written.
fn write_directly(journal: Journal, format: &str, output: &Path) -> anyhow::Result<ExitCode> {
    let warnings = terminal::while_busy("Writing", || journal.write(format, output))?;
    warnings.into_iter().for_each(terminal::warn);
    Ok(ExitCode::SUCCESS)
}
