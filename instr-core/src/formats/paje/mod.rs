//! The Paje writer. Whatever the names and the events, PajeNG and ViTE both accept its file.

mod aliases;
mod header;
mod line;
mod text;
mod times;
mod writer;

pub(super) use writer::open_foreign;

use super::{FormatEntry, Staged};

inventory::submit! {
    FormatEntry {
        name: "paje",
        replays: false,
        check: |path| Staged::file(path).map(drop),
        open: |path, catalog, options| Ok(Box::new(writer::Writer::open(path, catalog, options)?)),
    }
}
