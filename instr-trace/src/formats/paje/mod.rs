//! The Paje writer. Whatever the names and the events, PajeNG and ViTE both accept its file.

mod aliases;
mod header;
mod line;
mod text;
mod times;
mod writer;

pub(super) use writer::open_foreign;

use super::{FormatEntry, Staged};
use crate::options::FormatName;

inventory::submit! {
    FormatEntry {
        name: FormatName::Paje.as_str(),
        replays: false,
        check: Staged::check_file,
        open: |path, catalog, options| Ok(Box::new(writer::Writer::open(path, catalog, options)?)),
    }
}
