//! The headers of windows, and of the blocks that full windows are copied to.

use super::codec::coded;
use crate::os::counter::Reading;

/// Windows and blocks start at multiples of this, so that a reader finds them after any damage.
pub(crate) const ALIGNMENT: u64 = 512;

/// Where the first window starts, which is the catalog's.
pub(crate) const FIRST_OFFSET: u64 = 4096;

/// The size of the largest window.
pub(crate) const WINDOW_BYTES: u64 = 256 * 1024;

/// Added to the size of a window whose stream has moved on to a new one.
const IS_REPLACED: u32 = 1;

const MAGIC: u64 = u64::from_le_bytes(*b"instrblk");

pub(crate) fn words<const N: usize>(bytes: &[u8]) -> [u64; N] {
    std::array::from_fn(|index| u64::from_le_bytes(bytes.as_chunks().0[index]))
}

pub(crate) fn checksum(bytes: &[u8]) -> u32 {
    crc32fast::hash(bytes)
}

/// Fuzzing builds skip the check. A fuzzer can't guess a checksum, but someone who forges a journal
/// can compute it, so the code behind the check must be fuzzed too.
pub(crate) fn has_checksum(bytes: &[u8], expected: u32) -> bool {
    cfg!(fuzzing) || checksum(bytes) == expected
}

/// Identifies a window and the sequence of blocks that were copied from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Stream(pub u32);

impl Stream {
    /// The stream that holds the catalog's entries.
    pub const CATALOG: Self = Self(0);
    /// The stream of a bounded journal's checkpoints, which has no window.
    pub const CHECKPOINTS: Self = Self(u32::MAX);
}

coded! {
    /// What follows a header.
    pub(crate) enum BlockKind {
        Window = 1,
        Block = 2,
        /// A block that ends its stream. Records that reach its window later are ignored.
        LastBlock = 3,
    }
}

/// The first six words of a window or a block: its length and index, the magic number, its stream
/// and kind, a reading of both clocks, and the checksums of the body and of the header.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Header {
    /// The length in words, with the header.
    pub words: u32,
    /// The block's index in its stream.
    pub index: u32,
    pub stream: Stream,
    pub kind: BlockKind,
    /// Taken when the window was made, or the block sealed.
    pub reading: Reading,
    /// The checksum of the body. A window has its size in bytes here, or 0 for the largest.
    pub checksum: u32,
}

impl Header {
    pub const WORDS: usize = 6;
    pub const BYTES: usize = Self::WORDS * 8;

    /// The header of an empty window of `size` bytes.
    pub fn of_window(stream: Stream, reading: Reading, size: u64) -> Self {
        let (words, checksum) = (Self::WORDS as u32, (size % WINDOW_BYTES) as u32);
        Self { words, index: 0, stream, kind: BlockKind::Window, reading, checksum }
    }

    /// The header of this window once its stream has moved on. Only its last word differs.
    pub fn replaced(self) -> Self {
        Self { checksum: self.checksum | IS_REPLACED, ..self }
    }

    /// Whether the stream of this window goes on in another one.
    pub fn is_replaced(&self) -> bool {
        self.kind == BlockKind::Window && self.checksum & IS_REPLACED != 0
    }

    /// The bytes of the file that the window or the block takes.
    pub fn room(&self) -> u64 {
        match (self.kind, self.checksum & !IS_REPLACED) {
            (BlockKind::Window, 0) => WINDOW_BYTES,
            (BlockKind::Window, size) => u64::from(size).min(WINDOW_BYTES),
            _ => self.bytes(),
        }
        .next_multiple_of(ALIGNMENT)
    }

    pub fn to_bytes(self) -> [u8; Self::BYTES] {
        let pair = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
        let words = [
            pair(self.words, self.index),
            MAGIC,
            pair(self.stream.0, self.kind as u32),
            self.reading.ticks,
            self.reading.nanos,
            self.checksum.into(),
        ];
        let mut bytes = [0; Self::BYTES];
        bytes.copy_from_slice(words.map(u64::to_le_bytes).as_flattened());
        let own = checksum(Self::covered(&bytes, self.kind));
        bytes[Self::BYTES - 4..].copy_from_slice(&own.to_le_bytes());
        bytes
    }

    /// Returns `None` unless the header is intact. A window's length and index have no checksum, so
    /// they may still be wrong.
    pub fn parse(bytes: &[u8; Self::BYTES]) -> Option<Self> {
        let [mark, magic, stream, ticks, nanos, checksums] = words(bytes);
        let kind = BlockKind::from_code((stream >> 32) as u8).filter(|_| magic == MAGIC)?;
        let is_intact = has_checksum(Self::covered(bytes, kind), (checksums >> 32) as u32);
        (is_intact && mark as u32 as usize >= Self::WORDS).then_some(Self {
            words: mark as u32,
            index: (mark >> 32) as u32,
            stream: Stream(stream as u32),
            kind,
            reading: Reading { ticks, nanos },
            checksum: checksums as u32,
        })
    }

    /// The bytes that the header's checksum covers. A window's first word is left out, because it
    /// changes with every record.
    fn covered(bytes: &[u8; Self::BYTES], kind: BlockKind) -> &[u8] {
        &bytes[if kind == BlockKind::Window { 8 } else { 0 }..Self::BYTES - 4]
    }

    pub fn bytes(&self) -> u64 {
        u64::from(self.words) * 8
    }
}
