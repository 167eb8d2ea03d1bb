//! Chooses the outputs of a run, and checks them before it starts.

use std::io;
use std::path::{Path, PathBuf};

use super::Destination;
use crate::error::{Error, bad_option, cannot_create};
use crate::formats::{Registered, parquet};
use crate::journal::{Journal, Output};
use crate::model::Definition;
use crate::options::FormatName::{self, Graphviz, Paje, Perfetto, Plugin, Ti};
use crate::options::Options;

/// Adds an output, in place of an earlier one of its format.
pub fn set(outputs: &mut Vec<Output>, format: &str, path: &Path) {
    let format = format.to_ascii_lowercase();
    outputs.retain(|output| output.format != format);
    outputs.push(Output { format, path: path.into() });
}

/// Adds the outputs that options name, or the default one if there would be none.
pub fn add_from_options(outputs: &mut Vec<Output>, options: &Options) {
    // Tables are for runs that are too large for the default output.
    options.parquet.iter().for_each(|path| set(outputs, parquet::NAME, path));
    add_main_output(outputs, options);
    let others = [(Ti, &options.ti), (Perfetto, &options.perfetto), (Graphviz, &options.graphviz)];
    for (format, path) in others {
        path.iter().for_each(|path| set(outputs, format.as_str(), path));
    }
}

/// Applies `tracing/filename` and `tracing/smpi/format`, and their defaults.
fn add_main_output(outputs: &mut Vec<Output>, options: &Options) {
    let has = |format: &FormatName| {
        outputs.iter().any(|it| it.format.eq_ignore_ascii_case(format.as_str()))
    };
    let extension = options.filename.as_deref().and_then(Path::extension);
    let format = match &options.format {
        Some(chosen) => chosen.clone(),
        None if extension.is_some_and(|extension| extension == "pftrace") => Perfetto,
        None if extension.is_some_and(|it| it == parquet::NAME) => Plugin(parquet::NAME.into()),
        None => [Paje, Ti, Perfetto].into_iter().find(has).unwrap_or(Paje),
    };
    let is_added = !outputs.is_empty();
    let path = match (&options.filename, &format) {
        (Some(path), _) => path.clone(),
        _ if has(&format) || is_added && options.format.is_none() => return,
        (_, Perfetto) => "instr.pftrace".into(),
        (_, Plugin(name)) => format!("instr.{name}").into(),
        (_, Ti) if is_added => "instr.ti".into(),
        _ => "instr.trace".into(),
    };
    set(outputs, format.as_str(), &path);
}

/// Claims the outputs' names, and checks that they can be written.
pub fn checked(outputs: &[Output]) -> Result<Vec<Destination>, Error> {
    let mut destinations = Vec::new();
    for output in outputs {
        let claimed = Destination::claim(output, &destinations);
        destinations.push(claimed.map_err(cannot_create(&output.path))?);
    }
    Ok(destinations)
}

/// Like [`checked`], but refuses nothing, since a process on another host may write the outputs.
pub fn unchecked(outputs: &[Output]) -> Result<Vec<Destination>, Error> {
    let claim = |it| Destination::claim_if_possible(it, 1).map_err(cannot_create(&it.path));
    outputs.iter().map(claim).collect()
}

/// Whether any of the outputs is for a replay.
pub fn replays(outputs: &[Destination]) -> bool {
    outputs.iter().any(|it| Registered::find(&it.output.format).is_ok_and(Registered::replays))
}

/// Refuses a `tracing/keep-last` that is too small for the program's `definitions`, or that comes
/// with an output which needs the whole run.
pub fn check_keep_last(
    outputs: &[Output],
    options: &Options,
    definitions: impl Iterator<Item = Definition>,
) -> Result<(), Error> {
    let Some(size) = options.keep_last else { return Ok(()) };
    let smallest = Journal::smallest_bound(definitions);
    if size.0 < smallest {
        let reason = format!(
            "the names of this program's states and call sites need at least {}kB",
            smallest.div_ceil(1000)
        );
        return Err(bad_option("tracing/keep-last", reason));
    }
    let replays = |it: &&Output| Registered::find(&it.format).is_ok_and(Registered::replays);
    outputs.iter().find(replays).map_or(Ok(()), |output| {
        let reason = format!(
            "it drops the start of the run, which a replay of {} needs",
            output.path.display()
        );
        Err(bad_option("tracing/keep-last", reason))
    })
}

/// What the name of a journal, or of a folder of journals, starts with.
pub fn journal_stem(output: &Path, options: &Options) -> io::Result<PathBuf> {
    Ok(match &options.journal_dir {
        Some(folder) => std::path::absolute(folder)?.join(output.file_name().unwrap_or_default()),
        None => output.into(),
    })
}
