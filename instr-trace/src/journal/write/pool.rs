//! The windows of a journal, which threads borrow and give back.
//!
//! Each has its home in the file, and is mapped there. Where the file system has no shared mappings
//! it is plain memory, and reaches its home only when it is copied there.

use std::io;
use std::sync::Arc;

use crate::journal::format::block::{Header, Stream};
use crate::journal::{Store, Window};
use crate::os;
use crate::os::counter::Reading;
use crate::os::shared_buffer::{Appender, SharedBuffer};
use crate::sync::retry;

#[derive(Default)]
pub(super) struct Pool {
    pub free: Vec<Window>,
    /// All windows, by stream and so in the order of their offsets. The first is the catalog's.
    pub homes: Vec<Home>,
}

/// A window, as threads other than its borrower see it.
pub(super) struct Home {
    pub buffer: Arc<SharedBuffer>,
    pub offset: u64,
    /// The header that the window started with.
    pub header: Header,
    pub is_mapped: bool,
}

impl Pool {
    /// Makes a window whose home is at `offset`. It is only mapped if the file `has_blocks` there.
    pub fn add(
        &mut self,
        store: &Store,
        (offset, has_blocks): (u64, bool),
        reading: Reading,
    ) -> io::Result<Window> {
        let map = || store.with_file(|file| Appender::new(Some(file), offset))?.ok();
        let mapped = (os::MAPS_FILES && has_blocks).then(map).flatten();
        let is_mapped = mapped.is_some();
        let mut appender = mapped.map_or_else(|| Appender::new(None, 0), Ok)?;
        let header = Header::of_window(Stream(self.homes.len() as u32), reading);
        // The appender writes the first word, which is its mark.
        appender.append(&[], &header.to_bytes()[8..]);
        self.homes.push(Home { buffer: Arc::clone(appender.buffer()), offset, header, is_mapped });
        Ok(Window::new(appender, header.stream))
    }
}

impl Home {
    /// Makes sure that the file has what the window has published. It is async-signal-safe.
    pub fn write_back(&self, store: &Store) {
        let write = |index, body: &[u8]| {
            let words = (Header::WORDS + body.len() / 8) as u32;
            store.write_at(body, self.offset + Header::BYTES as u64)?;
            store.write_at(&Header { words, index, ..self.header }.to_bytes(), self.offset)
        };
        if !self.is_mapped && store.path().is_some() {
            // A reader reports a window that is missing.
            _ = retry(|| self.buffer.try_snapshot(Header::WORDS, write));
        }
    }
}
