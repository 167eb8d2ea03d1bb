//! `instr view`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use instr_trace::formats::Target;
use instr_trace::formats::conversion::write_whole;

use super::shared::arguments::{TRACE_HELP, Times, has_extension};
use super::shared::misuse::{Misuse, refuse_to_replace};
use super::shared::reading::warn_of;
use crate::convert::Format;
use crate::page::{self, Page};
use crate::{input, terminal};

const EXAMPLES: &str = "\
Examples:
  instr view run.trace                       Writes run.html, to open in a browser
  instr view run.trace.gz -o page.html
  instr view run.trace --max-items 200000    A smaller page, to send by mail
  instr view run.trace --from 1.5 --to 1.7";

/// Draw a trace as one web page that works offline: timeline, findings and communication
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[arg(help = TRACE_HELP)]
    trace: PathBuf,
    /// The page to write, or `-` for standard output [default: the trace's name with .html]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Aggregate the states if there are more than this many; likewise links, events and values of
    /// variables
    #[arg(long, value_name = "COUNT", default_value_t = 2_000_000)]
    #[arg(value_parser = clap::value_parser!(u32).range(100..=4_000_000))]
    max_items: u32,
    #[command(flatten)]
    times: Times,
}

pub fn run(Arguments { trace, output, max_items, times }: Arguments) -> anyhow::Result<ExitCode> {
    let output = output.map_or_else(|| page_beside(&trace), Ok)?;
    let (is_file, shown) = (!input::is_standard_stream(&output), output.display());
    let cannot_write = || format!("cannot write {shown}");
    let mut target = None;
    if is_file {
        // Before the reading, which may take long.
        refuse_to_replace(&trace, &output)?;
        ensure!(
            !is_name_of_trace(&output),
            Misuse(format!(
                "{shown} is the name of a trace; end a page's in .html, or use `instr convert`"
            ))
        );
        target = Some(Target::claim(&output, page::FILE_KIND).with_context(cannot_write)?);
    }
    let mut page = Page::new(max_items as usize);
    let reading = input::read(&trace, times.options()?, &mut page)?;
    warn_of(&reading.repairs, &trace);
    // Pages get passed on, so the folders are left out.
    let name = input::name_of(trace.file_name().map_or(&trace, Path::new));
    let mut losses = Vec::new();
    if let Some(target) = target {
        let write = || {
            write_whole(&target, |file| page.write(&name, &reading, file).map(|lost| losses = lost))
        };
        let report =
            terminal::while_busy(format!("Writing {shown}"), write).with_context(cannot_write)?;
        report.notes().iter().for_each(terminal::warn);
        terminal::note(format_args!("wrote {}", report.files()[0].display()));
    } else {
        losses = page.write(&name, &reading, terminal::stdout())?;
    }
    losses.into_iter().for_each(terminal::warn);
    Ok(ExitCode::SUCCESS)
}

fn is_name_of_trace(path: &Path) -> bool {
    Format::of(path).is_some() || ["ti", "gz", "journal"].iter().any(|it| has_extension(path, it))
}

fn page_beside(trace: &Path) -> Result<PathBuf, Misuse> {
    let is_stream =
        input::is_standard_stream(trace) || trace.exists() && !trace.is_file() && !trace.is_dir();
    if is_stream || trace.file_name().is_none() {
        let name = input::name_of(trace);
        return Err(Misuse(format!("{name} gives the page no name; choose one with -o")));
    }
    let plain = if has_extension(trace, "gz") { trace.with_extension("") } else { trace.into() };
    Ok(plain.with_extension("html"))
}
