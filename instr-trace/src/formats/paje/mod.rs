//! The Paje writer. Whatever the names and the events, PajeNG and ViTE both accept its file.

mod aliases;
mod header;
mod keys;
mod line;
pub mod model;
pub mod schema;
mod text;
mod times;
mod writer;

pub use keys::LinkKeys;
pub(crate) use writer::Resumable;
pub(super) use writer::open_for_conversion;

use std::io::BufRead;

use super::{FileKind, FormatEntry};
use crate::options::FormatName;

inventory::submit! {
    FormatEntry {
        name: FormatName::Paje.as_str(),
        replays: false,
        kind: FileKind::new("a Paje trace", is_paje),
        check: super::check_file,
        open: |target, catalog, options| {
            let writer = writer::Writer::open(target, catalog, options)?;
            Ok(match target.may_use_thread {
                true => Box::new(writer::Pipeline::new(writer)),
                false => Box::new(writer),
            })
        },
    }
}

/// Whether the first line that is neither blank nor a comment starts the header.
fn is_paje(bytes: &mut dyn BufRead) -> bool {
    let mut lines = bytes.split(b'\n').map_while(Result::ok);
    let first =
        lines.find(|line| !matches!(line.trim_ascii(), [] | [b'#', ..])).unwrap_or_default();
    first.trim_ascii().strip_prefix(b"%").is_some_and(|it| it.trim_ascii().starts_with(b"EventDef"))
}
