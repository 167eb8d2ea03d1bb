//! Mistakes in the command line that clap can't see.

use std::path::Path;

use same_file::Handle;

use crate::convert::Format;
use crate::input::is_standard_stream;

/// A mistake that shows before any input is read. It ends the command as clap's own do, with 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Misuse(pub String);

/// The format that an output's extension stands for.
pub fn format_of(output: &Path) -> Result<Format, Misuse> {
    Format::of(output).ok_or_else(|| {
        Misuse(format!(
            "the name {} tells no format; end it in .trace, .paje, .parquet, .pftrace, .json, .otf2, .csv or .folded",
            output.display()
        ))
    })
}

pub fn refuse_to_replace(input: &Path, output: &Path) -> Result<(), Misuse> {
    // Opening a named pipe would wait for its writer, or use it up.
    let file = |path: &Path| {
        (path.is_file() || path.is_dir()).then(|| Handle::from_path(path).ok()).flatten()
    };
    let input = if is_standard_stream(input) { Handle::stdin().ok() } else { file(input) };
    if input.is_some() && input == file(output) {
        return Err(Misuse(format!("{} is an input; choose another name", output.display())));
    }
    Ok(())
}
