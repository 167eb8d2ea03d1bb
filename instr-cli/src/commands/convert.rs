//! `instr convert`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail, ensure};
use clap::ValueHint;
use same_file::Handle;

use super::journal_options::JournalOptions;
use crate::convert::{Conversion, Format, Selection};
use crate::input::{self, Source};
use crate::terminal;

const EXAMPLES: &str = "\
Examples:
  instr convert run.trace run.pftrace
  instr convert broken.trace.gz repaired.trace
  instr convert run.trace part.trace --from 1.5 --to 1.7 --container 'rank-?'
  instr convert run.trace states.csv --min-duration 10us
  instr convert run.trace run.folded
  instr convert run.trace.4711-0.journal run.ti";

/// Write a trace, or a part of it, as Paje, Perfetto, CSV or folded stacks
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A Paje file, plain or gzipped, a kept journal, or `-` for standard input
    #[arg(value_hint = ValueHint::FilePath)]
    input: PathBuf,
    /// Its extension picks the format: .trace or .paje, .pftrace, .csv, .folded, or from a journal .ti
    #[arg(value_hint = ValueHint::FilePath)]
    output: PathBuf,
    /// Cut off what comes before this time, in seconds or as in `200ms`
    #[arg(long, value_name = "TIME", value_parser = seconds, allow_hyphen_values = true)]
    from: Option<f64>,
    /// Cut off what comes after this time
    #[arg(long, value_name = "TIME", value_parser = seconds, allow_hyphen_values = true)]
    to: Option<f64>,
    /// Keep only containers with this name or path, and what is in them; takes `*` and `?`, and may
    /// be repeated
    #[arg(long = "container", value_name = "PATTERN")]
    containers: Vec<String>,
    /// Leave out shorter states
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    min_duration: Option<f64>,
    #[command(flatten)]
    options: JournalOptions,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let Arguments { input, output, from, to, containers, min_duration, options } = arguments;
    let all = Selection::default();
    let selection = Selection {
        from: from.unwrap_or(all.from),
        to: to.unwrap_or(all.to),
        containers,
        min_duration: min_duration.unwrap_or(all.min_duration),
    };
    ensure!(
        !is_same_file(&input, &output),
        "{} is the input; choose another name",
        output.display()
    );
    let (format, direct) = format_of(&output)?;
    let name = || input::name_of(&input);
    let mut source = Source::open(&input).with_context(name)?;
    match &mut source {
        Source::Journal { journal, .. } => options.apply(journal)?,
        Source::Text(_) => {
            ensure!(options.settings.is_empty(), "--cfg needs a journal, and {} is none", name())
        }
    }
    match (source, format, direct.filter(|_| selection == all)) {
        // This gives the very file that the process would have written.
        (Source::Journal { journal, copy: _kept }, _, Some(direct)) => {
            let report = terminal::while_busy("Writing", || journal.write(&[(direct, &output)]))?;
            report.problems().iter().for_each(terminal::warn);
        }
        (source, Some(format), _) => {
            let mut conversion = Conversion::new(&output, format, selection)?;
            let reading = source.read(conversion.consumer()).with_context(name)?;
            reading.repairs.warn(&input);
            conversion.write(&reading)?.into_iter().for_each(terminal::warn);
        }
        (Source::Journal { .. }, None, _) => {
            bail!("a part of a TI trace would not replay; convert the whole")
        }
        (Source::Text(_), None, _) => bail!(
            "only a journal holds what a TI trace needs, and {} is none; run the program with \
             the option tracing/keep-journal:yes",
            name()
        ),
    }
    Ok(ExitCode::SUCCESS)
}

/// The format that any trace can be converted to, and instr-core's name for it if it has it too.
fn format_of(output: &Path) -> anyhow::Result<(Option<Format>, Option<&'static str>)> {
    if output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ti")) {
        return Ok((None, Some("ti")));
    }
    let format = Format::of(output)?;
    let name = match format {
        Format::Paje => Some("paje"),
        Format::Perfetto => Some("perfetto"),
        Format::Csv | Format::Folded => None,
    };
    Ok((Some(format), name))
}

pub(super) fn is_same_file(input: &Path, output: &Path) -> bool {
    // Opening a named pipe would wait for its writer, or use it up.
    let file = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
    let input = if input == Path::new("-") { Handle::stdin().ok() } else { file(input) };
    input.is_some() && input == file(output)
}

fn seconds(text: &str) -> Result<f64, String> {
    const UNITS: [(&str, &str); 5] =
        [("ns", "e-9"), ("us", "e-6"), ("µs", "e-6"), ("ms", "e-3"), ("s", "")];
    // Parsing `1.1e-3` gives exactly the time that a file's `0.0011` is; multiplying may not.
    let with_unit =
        |(unit, exponent)| Some(format!("{}{exponent}", text.strip_suffix(unit)?.trim()));
    let number = UNITS.into_iter().find_map(with_unit).unwrap_or_else(|| text.into());
    let seconds = number.parse().ok().filter(|seconds: &f64| seconds.is_finite());
    seconds.ok_or_else(|| "expected seconds, such as 1.5, or a number with ms, us or ns".into())
}
