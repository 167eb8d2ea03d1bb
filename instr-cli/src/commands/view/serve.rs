//! `instr view --serve`

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Context;
use tempfile::TempDir;

use super::{analyse, run_names};
use crate::commands::shared::reading::warn_of;
use crate::convert::write_tables;
use crate::input::{self, ReadOptions, Repairs, Source, Tables};
use crate::page::{Delivery, Page, Server};
use crate::terminal;

pub fn run(
    traces: &[PathBuf],
    port: u16,
    limit: usize,
    time_unit: Option<f64>,
) -> anyhow::Result<()> {
    let server = Server::bind(port).with_context(|| format!("cannot listen on port {port}"))?;
    let (mut folder, mut all_tables) = (None, Vec::new());
    let (mut pages, mut readings) = (Vec::new(), Vec::new());
    for (number, trace) in traces.iter().enumerate() {
        let (mut path, mut repairs) = (trace.clone(), None);
        let source = Source::open(trace).with_context(|| input::name_of(trace))?;
        // Only tables can be read in parts.
        if !matches!(&source, Source::Tables(it) if time_unit.is_none() && !it.lacks_waits()) {
            let folder: &TempDir = match &mut folder {
                Some(folder) => folder,
                none => none.insert(private_folder()?),
            };
            path = folder.path().join(format!("{number}.parquet"));
            repairs = Some(copy_as_tables((source, trace), time_unit, &path)?);
        }
        let mut page = Page::new(limit);
        let mut reading = input::read(&path, ReadOptions::for_analysis(), &mut page)?;
        reading.repairs = repairs.unwrap_or(reading.repairs);
        warn_of(&reading.repairs, trace);
        all_tables.push(Tables::open(&path)?);
        pages.push(page);
        readings.push(reading);
    }
    let document = analyse(pages, run_names(traces), &readings, Delivery::Server)?;
    document.losses.iter().for_each(terminal::warn);
    let announce = |address: &str| {
        terminal::note("serving the page at this address until Ctrl-C:");
        let mut out = terminal::stdout();
        writeln!(out, "{address}")?;
        out.flush()
    };
    server.serve(document, &all_tables, announce).context("the server has stopped")
}

fn copy_as_tables(
    (source, trace): (Source<'_>, &Path),
    time_unit: Option<f64>,
    path: &Path,
) -> anyhow::Result<Repairs> {
    Ok(write_tables((source, &input::name_of(trace)), time_unit, path)?.0.repairs)
}

/// A temporary folder that only this user can read, and that a signal to end the process removes.
fn private_folder() -> anyhow::Result<TempDir> {
    let builder = &mut tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let folder = (builder.prefix("instr-view-").tempdir())
        .context("cannot create a temporary folder; TMPDIR chooses where")?;
    #[cfg(unix)]
    {
        use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
        let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
        let path = folder.path().to_owned();
        std::thread::spawn(move || {
            for signal in signals.forever() {
                _ = std::fs::remove_dir_all(&path);
                _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        });
    }
    Ok(folder)
}
