//! The headers of the file, and of the windows and sealed blocks in it.

use std::io;

use crate::os::counter::Reading;
use crate::os::shared_buffer;

/// Windows and blocks start at multiples of this, so that a reader finds them after any damage.
pub(super) const ALIGNMENT: u64 = 4096;

pub(super) const WINDOW_BYTES: u64 = shared_buffer::WORDS as u64 * 8;
pub(super) const FILE_HEADER_BYTES: usize = 32;

const FILE_MAGIC: &[u8; 12] = b"instrjournal";
const VERSION: u32 = 1;

const MAGIC: u64 = u64::from_le_bytes(*b"instrblk");
const CHECKSUM: std::ops::Range<usize> = 20..24;
const READING: std::ops::Range<usize> = 32..48;

/// The magic, the version, and the reading at which trace time is 0.
pub(super) fn file_header(start: Reading) -> Vec<u8> {
    [FILE_MAGIC.as_slice(), &VERSION.to_le_bytes(), reading_bytes(start).as_flattened()].concat()
}

pub(super) fn parse_file_header(bytes: &[u8; FILE_HEADER_BYTES]) -> io::Result<Reading> {
    let refuse = |reason| Err(io::Error::new(io::ErrorKind::InvalidData, reason));
    let [_, version, ticks, nanos] = words(bytes);
    match (version >> 32) as u32 {
        _ if !bytes.starts_with(FILE_MAGIC) => refuse("this is not a journal of instr".into()),
        VERSION => Ok(Reading { ticks, nanos }),
        other => refuse(format!("the journal has format {other}, and this instr reads {VERSION}")),
    }
}

fn words<const N: usize>(bytes: &[u8]) -> [u64; N] {
    std::array::from_fn(|index| u64::from_le_bytes(bytes.as_chunks().0[index]))
}

fn reading_bytes(reading: Reading) -> [[u8; 8]; 2] {
    [reading.ticks, reading.nanos].map(u64::to_le_bytes)
}

/// The window that a block was sealed from. A window's blocks continue each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Stream(pub u32);

impl Stream {
    /// Holds the definitions.
    pub const CATALOG: Self = Self(0);
}

/// The first six words of a window or a block: the mark (length and index), the magic, the stream
/// with the checksum, the window's offset, and a reading of both clocks.
#[derive(Clone, Copy, Debug)]
pub(super) struct Header {
    /// The length in words, with the header.
    pub words: u32,
    /// The block's place in its stream.
    pub index: u32,
    pub stream: Stream,
    /// The offset of the window. A header that lies anywhere else is a sealed block's.
    pub home: u64,
    pub reading: Reading,
}

impl Header {
    pub const WORDS: usize = 6;
    pub const BYTES: usize = Self::WORDS * 8;

    /// The words of a new window that follow its mark.
    pub fn after_mark(stream: Stream, home: u64, reading: Reading) -> [u64; Self::WORDS - 1] {
        [MAGIC, stream.0.into(), home, reading.ticks, reading.nanos]
    }

    pub fn parse(bytes: &[u8; Self::BYTES]) -> Option<Self> {
        let [mark, magic, stream, home, ticks, nanos] = words(bytes);
        (magic == MAGIC && mark as u32 as usize >= Self::WORDS).then_some(Self {
            words: mark as u32,
            index: (mark >> 32) as u32,
            stream: Stream(stream as u32),
            home,
            reading: Reading { ticks, nanos },
        })
    }

    pub fn bytes(&self) -> u64 {
        u64::from(self.words) * 8
    }
}

/// Completes the header of `block` with its length, a reading and its checksum.
pub(super) fn seal(block: &mut [u8], reading: Reading) {
    let words = (block.len() / 8) as u32;
    block[..4].copy_from_slice(&words.to_le_bytes());
    block[READING].copy_from_slice(reading_bytes(reading).as_flattened());
    let checksum = checksum(block);
    block[CHECKSUM].copy_from_slice(&checksum);
}

pub(super) fn is_intact(block: &[u8]) -> bool {
    block[CHECKSUM] == checksum(block)
}

fn checksum(block: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&block[..CHECKSUM.start]);
    hasher.update(&block[CHECKSUM.end..]);
    hasher.finalize().to_le_bytes()
}
