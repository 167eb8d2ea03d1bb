//! `instr view`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use clap::ValueHint;
use instr_core::__private::tools::{check_writable, write_whole};

use super::convert::is_same_file;
use crate::convert::Format;
use crate::page::Page;
use crate::{input, terminal};

const EXAMPLES: &str = "\
Examples:
  instr view run.trace                    Writes run.html, to open in a browser
  instr view run.trace.gz -o page.html
  instr view run.trace --limit 200000     A smaller page, to send by mail
  instr convert run.trace part.trace --from 1.5 --to 1.7 && instr view part.trace";

/// Draw a trace as one web page that works offline: timeline, findings and communication
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A Paje file, plain or gzipped, a kept journal, or `-` for standard input
    #[arg(value_name = "FILE", value_hint = ValueHint::FilePath)]
    input: PathBuf,
    /// The page to write, or `-` for standard output [default: the input's name with .html]
    #[arg(short, long, value_name = "PAGE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,
    /// Aggregate the states if there are more than this many; likewise links, events and values of
    /// variables
    #[arg(long, value_name = "COUNT", default_value_t = 2_000_000)]
    #[arg(value_parser = clap::value_parser!(u32).range(100..=4_000_000))]
    limit: u32,
}

pub fn run(Arguments { input, output, limit }: Arguments) -> anyhow::Result<ExitCode> {
    let output = output.map_or_else(|| page_beside(&input), Ok)?;
    let (is_file, shown) = (output != Path::new("-"), output.display());
    let cannot_write = || format!("cannot write {shown}");
    if is_file {
        // Before the reading, which may take long.
        ensure!(!is_same_file(&input, &output), "{shown} is the input; choose another name");
        let is_trace = Format::of(&output).is_ok()
            || output
                .extension()
                .is_some_and(|end| ["ti", "gz", "journal"].iter().any(|it| end == *it));
        ensure!(
            !is_trace,
            "{shown} is the name of a trace; end a page's in .html, or use `instr convert`"
        );
        check_writable(&output).with_context(cannot_write)?;
    }
    let mut page = Page::new(limit as usize);
    let reading = input::read(&input, &mut page)?;
    reading.repairs.warn(&input);
    // Pages get passed on, so the folders are left out.
    let name = input::name_of(input.file_name().map_or(&input, Path::new));
    let mut losses = Vec::new();
    if is_file {
        let write = |file| page.write(&name, &reading, file).map(|lost| losses = lost);
        terminal::while_busy(format!("Writing {shown}"), || write_whole(&output, write))
            .with_context(cannot_write)?;
        terminal::note(format_args!("wrote {shown}"));
    } else {
        losses = page.write(&name, &reading, terminal::stdout())?;
    }
    losses.into_iter().for_each(terminal::warn);
    Ok(ExitCode::SUCCESS)
}

fn page_beside(input: &Path) -> anyhow::Result<PathBuf> {
    let is_stream =
        input == Path::new("-") || input.exists() && !input.is_file() && !input.is_dir();
    ensure!(!is_stream, "{} gives the page no name; choose one with -o", input::name_of(input));
    let is_gzip = input.extension().is_some_and(|extension| extension == "gz");
    let trace = if is_gzip { input.with_extension("") } else { input.to_owned() };
    Ok(trace.with_extension("html"))
}
