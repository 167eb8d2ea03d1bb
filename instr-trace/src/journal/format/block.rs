//! The headers of windows and of the blocks that are sealed from them.

use super::codec::coded;
use crate::os::counter::Reading;
use crate::os::shared_buffer;

/// Windows and blocks start at multiples of this, so that a reader finds them after any damage.
pub(crate) const ALIGNMENT: u64 = 4096;

pub(crate) const WINDOW_BYTES: u64 = shared_buffer::WORDS as u64 * 8;

const MAGIC: u64 = u64::from_le_bytes(*b"instrblk");

pub(crate) fn words<const N: usize>(bytes: &[u8]) -> [u64; N] {
    std::array::from_fn(|index| u64::from_le_bytes(bytes.as_chunks().0[index]))
}

pub(crate) fn checksum(bytes: &[u8]) -> u32 {
    crc32fast::hash(bytes)
}

/// A fuzzer could not get past a checksum, though a person who forges a journal can.
pub(crate) fn has_checksum(bytes: &[u8], expected: u32) -> bool {
    cfg!(fuzzing) || checksum(bytes) == expected
}

/// The window that a block was sealed from. A window's blocks continue each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Stream(pub u32);

impl Stream {
    /// Holds the entries.
    pub const CATALOG: Self = Self(0);
}

coded! {
    /// What follows a header.
    pub(crate) enum Role {
        Window = 1,
        Block = 2,
        /// A block that ends its stream. What its window gained later is no part of the trace.
        LastBlock = 3,
    }
}

/// The first six words of a window or a block: the mark (length and index), the magic, the stream
/// with the role, a reading of both clocks, and the checksums of the body and of the header.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Header {
    /// The length in words, with the header.
    pub words: u32,
    /// The block's place in its stream.
    pub index: u32,
    pub stream: Stream,
    pub role: Role,
    /// Taken when the window was made, or the block sealed.
    pub reading: Reading,
    /// That of the body. A window has none.
    pub checksum: u32,
}

impl Header {
    pub const WORDS: usize = 6;
    pub const BYTES: usize = Self::WORDS * 8;

    pub fn of_window(stream: Stream, reading: Reading) -> Self {
        let words = Self::WORDS as u32;
        Self { words, index: 0, stream, role: Role::Window, reading, checksum: 0 }
    }

    pub fn to_bytes(self) -> [u8; Self::BYTES] {
        let pair = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
        let words = [
            pair(self.words, self.index),
            MAGIC,
            pair(self.stream.0, self.role as u32),
            self.reading.ticks,
            self.reading.nanos,
            self.checksum.into(),
        ];
        let mut bytes = [0; Self::BYTES];
        bytes.copy_from_slice(words.map(u64::to_le_bytes).as_flattened());
        let own = checksum(Self::covered(&bytes, self.role));
        bytes[Self::BYTES - 4..].copy_from_slice(&own.to_le_bytes());
        bytes
    }

    /// `None` unless the header is intact. Only a window's length and index may still be wrong.
    pub fn parse(bytes: &[u8; Self::BYTES]) -> Option<Self> {
        let [mark, magic, stream, ticks, nanos, checksums] = words(bytes);
        let role = Role::from_code((stream >> 32) as u8).filter(|_| magic == MAGIC)?;
        let is_intact = has_checksum(Self::covered(bytes, role), (checksums >> 32) as u32);
        (is_intact && mark as u32 as usize >= Self::WORDS).then_some(Self {
            words: mark as u32,
            index: (mark >> 32) as u32,
            stream: Stream(stream as u32),
            role,
            reading: Reading { ticks, nanos },
            checksum: checksums as u32,
        })
    }

    /// What the header's own checksum covers. A window's mark changes with every record.
    fn covered(bytes: &[u8; Self::BYTES], role: Role) -> &[u8] {
        &bytes[if role == Role::Window { 8 } else { 0 }..Self::BYTES - 4]
    }

    pub fn bytes(&self) -> u64 {
        u64::from(self.words) * 8
    }
}
