//! `instr view`

mod serve;

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use instr_trace::formats::Target;
use instr_trace::formats::conversion::write_whole;

use super::shared::arguments::{TRACE_HELP, Times, has_extension};
use super::shared::misuse::{Misuse, refuse_to_replace};
use super::shared::reading::warn_of;
use crate::convert::Format;
use crate::input::{self, Reading};
use crate::page::{self, Delivery, Document, Page};
use crate::terminal;

const EXAMPLES: &str = "\
Examples:
  instr view run.trace                       Writes run.html, to open in a browser
  instr view run.trace.gz -o page.html
  instr view before.trace after.trace        Two runs, or a run and its prediction, on one axis
  instr view run.trace --max-items 200000    A smaller page, to send by mail
  instr view run.parquet --serve             A trace of any size, with all its detail
  instr view run.trace --from 1.5 --to 1.7";

/// Draw a trace as one web page that works offline: timeline, findings and profile
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[arg(help = TRACE_HELP)]
    trace: PathBuf,
    /// A second run, which is drawn below the first on the same time axis
    other: Option<PathBuf>,
    /// The page to write, or `-` for standard output [default: the trace's name with .html]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Serve the page on this machine instead of writing a file. The page then loads detail as you zoom
    #[arg(long, conflicts_with_all = ["output", "from", "to"])]
    serve: bool,
    /// The port to serve on [default: any free port]
    #[arg(long, value_name = "NUMBER", requires = "serve")]
    port: Option<u16>,
    /// Merge short states if there are more than this many. The same limit applies to waits, links,
    /// events and variable values
    #[arg(long, value_name = "COUNT", default_value_t = 2_000_000)]
    #[arg(default_value_if("serve", "true", "500000"))]
    #[arg(value_parser = clap::value_parser!(u32).range(100..=4_000_000))]
    max_items: u32,
    #[command(flatten)]
    times: Times,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let Arguments { trace, other, output, serve, port, max_items, times } = arguments;
    let traces: Vec<_> = [trace].into_iter().chain(other).collect();
    ensure!(
        traces.iter().filter(|trace| input::is_standard_stream(trace)).count() < 2,
        Misuse("only one trace can come from standard input".into())
    );
    let limit = max_items as usize / traces.len();
    if serve {
        serve::run(&traces, port.unwrap_or(0), limit, times.options()?.time_unit)?;
        return Ok(ExitCode::SUCCESS);
    }
    let output = output.map_or_else(|| page_beside(&traces), Ok)?;
    let shown = output.display();
    let cannot_write = || format!("cannot write {shown}");
    // The output is checked before the reading, which may take long.
    let mut target = None;
    if !input::is_standard_stream(&output) {
        traces.iter().try_for_each(|trace| refuse_to_replace(trace, &output))?;
        ensure!(
            !is_name_of_trace(&output),
            Misuse(format!(
                "{shown} is the name of a trace; end a page's in .html, or use `instr convert`"
            ))
        );
        target = Some(Target::claim(&output, page::FILE_KIND).with_context(cannot_write)?);
    }
    let (mut pages, mut readings) = (Vec::new(), Vec::new());
    for trace in &traces {
        let mut page = Page::new(limit);
        let reading = input::read(trace, times.options()?, &mut page)?;
        warn_of(&reading.repairs, trace);
        pages.push(page);
        readings.push(reading);
    }
    let document = analyse(pages, run_names(&traces), &readings, Delivery::File)?;
    if let Some(target) = target {
        let write = || write_whole(&target, |file| page::write(&document, file));
        let report =
            terminal::while_busy(format!("Writing {shown}"), write).with_context(cannot_write)?;
        report.notes().iter().for_each(terminal::warn);
        terminal::note(format_args!("wrote {}", report.files()[0].display()));
    } else {
        page::write(&document, terminal::stdout())?;
    }
    document.losses.iter().for_each(terminal::warn);
    Ok(ExitCode::SUCCESS)
}

fn analyse(
    pages: Vec<Page>,
    names: Vec<String>,
    readings: &[Reading],
    delivery: Delivery,
) -> io::Result<Document<'_>> {
    let runs = pages.into_iter().zip(names).zip(readings);
    let runs = runs.map(|((page, name), reading)| page.finish(name, reading));
    terminal::while_busy("Analysing", || {
        Ok(Document::new(runs.collect::<io::Result<_>>()?, delivery))
    })
}

/// Pages get passed on, so a name has no more of its path than it takes to tell two runs apart.
fn run_names(traces: &[PathBuf]) -> Vec<String> {
    let names = |parts: usize| {
        let tail = |trace: &PathBuf| {
            let skipped = trace.components().count().saturating_sub(parts);
            input::name_of(&trace.components().skip(skipped).collect::<PathBuf>())
        };
        traces.iter().map(tail).collect::<Vec<_>>()
    };
    let are_distinct = |names: &Vec<String>| names.windows(2).all(|pair| pair[0] != pair[1]);
    [1, 2].into_iter().map(names).find(are_distinct).unwrap_or_else(|| {
        names(1).into_iter().zip(1..).map(|(name, number)| format!("{name} ({number})")).collect()
    })
}

fn is_name_of_trace(path: &Path) -> bool {
    Format::of(path).is_some() || ["ti", "gz", "journal"].iter().any(|it| has_extension(path, it))
}

/// `run.html`, or for two runs, `before-after.html`. It lies beside the first.
fn page_beside(traces: &[PathBuf]) -> Result<PathBuf, Misuse> {
    let mut name = OsString::new();
    for trace in traces {
        let is_stream = input::is_standard_stream(trace)
            || trace.exists() && !trace.is_file() && !trace.is_dir();
        let plain =
            if has_extension(trace, "gz") { trace.with_extension("") } else { trace.clone() };
        let Some(stem) = plain.file_stem().filter(|_| !is_stream) else {
            let name = input::name_of(trace);
            return Err(Misuse(format!("{name} gives the page no name; choose one with -o")));
        };
        name.push(if name.is_empty() { "" } else { "-" });
        name.push(stem);
    }
    name.push(".html");
    Ok(traces[0].with_file_name(name))
}
