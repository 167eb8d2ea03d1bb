//! `instr view`

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use clap::ValueHint;
use tempfile::NamedTempFile;

use super::convert::is_same_file;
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
    #[arg(value_hint = ValueHint::FilePath)]
    input: PathBuf,
    /// The page to write, or `-` for standard output [default: the input's name with .html]
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,
    /// Aggregate the states if there are more than this many; likewise links, events and values of
    /// variables
    #[arg(long, value_name = "COUNT", default_value_t = 2_000_000)]
    #[arg(value_parser = clap::value_parser!(u32).range(100..=4_000_000))]
    limit: u32,
}

pub fn run(Arguments { input, output, limit }: Arguments) -> anyhow::Result<ExitCode> {
    let output = output.map_or_else(|| page_beside(&input), Ok)?;
    let cannot_write = || format!("cannot write {}", output.display());
    // Before the reading, which may take long.
    let draft = if output == Path::new("-") {
        None
    } else {
        let shown = output.display();
        ensure!(!is_same_file(&input, &output), "{shown} is the input; choose another name");
        Some(Draft::of(&output).with_context(cannot_write)?)
    };

    let mut page = Page::new(limit as usize);
    let reading = input::read(&input, &mut page)?;
    reading.repairs.warn(&input);
    // Pages get passed on, so the folders are left out.
    let name = input::name_of(input.file_name().map_or(&input, Path::new));
    let losses = match draft {
        Some(draft) => page
            .write(&name, &reading, draft.file.as_file())
            .and_then(|losses| draft.publish().map(|()| losses))
            .with_context(cannot_write)?,
        None => page.write(&name, &reading, terminal::stdout())?,
    };
    losses.into_iter().for_each(terminal::warn);
    if output != Path::new("-") {
        terminal::note(format_args!("wrote {}", output.display()));
    }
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

/// A page under a temporary name beside its destination. Dropping it removes it.
struct Draft {
    file: NamedTempFile,
    destination: PathBuf,
}

impl Draft {
    fn of(output: &Path) -> io::Result<Self> {
        if output.exists() && !output.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let destination = fs::canonicalize(output).or_else(|_| std::path::absolute(output))?;
        let folder = destination.parent().unwrap_or(&destination);
        // Unlike a temporary file's, these permissions let others read the page.
        let file =
            tempfile::Builder::new().suffix(".part").make_in(folder, |at| File::create_new(at))?;
        Ok(Self { file, destination })
    }

    fn publish(self) -> io::Result<()> {
        self.file.persist(self.destination)?;
        Ok(())
    }
}
