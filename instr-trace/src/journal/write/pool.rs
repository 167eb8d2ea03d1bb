//! The windows of a journal, which threads borrow and give back.
//!
//! Each has its place in the file, and is mapped there. Where the file system has no shared mappings
//! it is plain memory, and reaches its place only when it is copied there.

use std::io;
use std::sync::Arc;

use crate::journal::format::block::{Header, Stream};
use crate::journal::{Store, Window};
use crate::os;
use crate::os::counter::Reading;
use crate::os::shared_buffer::{Appender, Mapping, SharedBuffer};
use crate::sync::retry;

#[derive(Default)]
pub(super) struct Pool {
    pub free: Vec<Window>,
    /// All windows, by stream. The first is the catalog's.
    pub all: Vec<SharedWindow>,
}

/// A window, as threads other than its borrower see it.
pub(super) struct SharedWindow {
    pub buffer: Arc<SharedBuffer>,
    pub stream: Stream,
    /// Taken when the window was made.
    pub reading: Reading,
    /// The index and the length of the last copy that a flush has sealed.
    pub sealed: Option<(u32, usize)>,
}

/// The memory for `bytes` at `offset`. It is only mapped if the file `has_blocks` there.
pub(super) fn map(
    store: &Store,
    (offset, bytes): (u64, u64),
    has_blocks: bool,
) -> io::Result<Mapping> {
    let words = bytes as usize / 8;
    let shared = || store.with_file(|file| Mapping::new(Some(file), offset, words))?.ok();
    let shared = (os::MAPS_FILES && has_blocks).then(shared).flatten();
    shared.map_or_else(|| Mapping::new(None, offset, words), Ok)
}

/// The header of an empty window. The appender writes its first word, which is the mark.
pub(super) fn header_for(mapping: &Mapping, stream: Stream, reading: Reading) -> Header {
    Header::of_window(stream, reading, mapping.len() as u64 * 8)
}

impl Pool {
    /// Makes the window of the next stream.
    pub fn add(&mut self, mapping: Mapping, reading: Reading) -> Window {
        let stream = Stream(self.all.len() as u32);
        let header = header_for(&mapping, stream, reading);
        let mut appender = Appender::new(mapping);
        appender.append(&[], &header.to_bytes()[8..]);
        let buffer = Arc::clone(appender.buffer());
        self.all.push(SharedWindow { buffer, stream, reading, sealed: None });
        Window::new(appender, stream, reading)
    }
}

impl SharedWindow {
    /// Makes sure that the file has what the window has published. It is async-signal-safe.
    pub fn write_back(&self, store: &Store) {
        write_back(&self.buffer, (self.stream, self.reading), store);
    }
}

pub(super) fn write_back(
    buffer: &SharedBuffer,
    (stream, reading): (Stream, Reading),
    store: &Store,
) {
    let write = |mapping: &Mapping, index, body: &[u8]| {
        if mapping.is_shared {
            return Ok(());
        }
        let words = (Header::WORDS + body.len() / 8) as u32;
        let header = Header { words, index, ..header_for(mapping, stream, reading) };
        store.write_at(body, mapping.offset + Header::BYTES as u64)?;
        store.write_at(&header.to_bytes(), mapping.offset)
    };
    if store.path().is_some() {
        // A reader reports a window that is missing.
        _ = retry(|| buffer.try_snapshot(Header::WORDS, write));
    }
}
