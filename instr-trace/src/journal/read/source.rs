//! Where the blocks of a journal are read from: its file, or copies of what would change there.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::journal::Store;
use crate::journal::format::block::{self, ALIGNMENT, BlockKind, FIRST_OFFSET, Header};

/// How much is read at once where no header is expected.
const SEARCH_BYTES: u64 = 32 << 10;

/// Where a block's header and records lie.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    pub offset: u64,
    pub header: Header,
    /// Whether the offset is in the [`Copies`], and not in the journal.
    pub is_copy: bool,
}

impl Extent {
    pub fn is_sealed(&self) -> bool {
        self.header.kind != BlockKind::Window
    }

    pub fn read(&self, source: &Source<'_>, bytes: &mut Vec<u8>) -> io::Result<()> {
        let copies = source.copies.as_ref().filter(|_| self.is_copy);
        bytes.resize(self.header.bytes() as usize, 0);
        copies.map_or(source.journal, |copies| &copies.store).read_at(bytes, self.offset)
    }

    /// Reads the block, and returns whether its checksum is right.
    pub fn read_checked(&self, source: &Source<'_>, bytes: &mut Vec<u8>) -> io::Result<bool> {
        self.read(source, bytes)?;
        Ok(!self.is_sealed() || block::has_checksum(&bytes[Header::BYTES..], self.header.checksum))
    }
}

/// A temporary file of blocks. The journals of a run share one.
#[derive(Debug)]
pub(crate) struct Copies {
    store: Store,
    pub(super) end: AtomicU64,
}

impl Copies {
    /// It goes where the temporary files of `journal` go.
    pub fn beside(journal: &Store) -> io::Result<Arc<Self>> {
        Ok(Arc::new(Self { store: journal.scratch()?, end: AtomicU64::new(0) }))
    }

    /// Adds a block. `bytes` start with the room for its header.
    pub(super) fn add(&self, header: Header, bytes: &[u8]) -> io::Result<Extent> {
        let offset = self.end.fetch_add(bytes.len() as u64, Relaxed);
        self.store.write_at(bytes, offset)?;
        Ok(Extent {
            offset,
            header: Header { words: (bytes.len() / 8) as u32, ..header },
            is_copy: true,
        })
    }
}

/// A journal, and the copies that were made to read it.
#[derive(Clone)]
pub(crate) struct Source<'a> {
    pub journal: &'a Store,
    pub copies: Option<Arc<Copies>>,
}

/// Finds every intact header from `offset` on. Only such a header is trusted to say how far to skip,
/// so damage to one block hides no other.
pub(super) fn find_headers(store: &Store, offset: u64, length: u64) -> io::Result<Vec<Extent>> {
    let (mut found, mut offset) = (Vec::new(), offset.max(FIRST_OFFSET));
    let (mut bytes, mut wanted) = (vec![0; SEARCH_BYTES as usize], Header::BYTES as u64);
    while offset + Header::BYTES as u64 <= length {
        let bytes = &mut bytes[..wanted.min(length - offset) as usize];
        store.read_at(bytes, offset)?;
        let places = (offset..).step_by(ALIGNMENT as usize).zip(bytes.chunks(ALIGNMENT as usize));
        let mut headers = places.filter_map(|(offset, bytes)| {
            Some(Extent { offset, header: Header::parse(bytes.first_chunk()?)?, is_copy: false })
        });
        (offset, wanted) = match headers.next().inspect(|&extent| found.push(extent)) {
            Some(extent) => (extent.offset + extent.header.room(), Header::BYTES as u64),
            None => (offset + wanted.next_multiple_of(ALIGNMENT), SEARCH_BYTES),
        };
    }
    Ok(found)
}
