//! The first 64 bytes of a journal. They are rewritten whenever one of their fields changes.

use std::io;

use super::block::{self, words};
use crate::journal::{Key, Kind, Store};
use crate::os::counter::Reading;

const MAGIC: &[u8; 12] = b"instrjournal";
/// Version 1 is a subset of version 2, so one reader serves both.
const VERSION: u32 = 2;
/// Grows with each kind of record and each key that a release adds.
const REVISION: u16 = (Kind::COUNT + Key::COUNT) as u16;

const STOPPED_GROWING: u64 = 1 << 32;
const DELIVERED: u64 = 1 << 33;
const BOUNDED: u64 = 1 << 34;

/// The facts that concern the whole file.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct FileHeader {
    /// The reading of the clocks at trace time 0.
    pub start: Reading,
    /// How many windows there are.
    pub streams: u32,
    /// The file's length, once it is closed with every window sealed.
    pub final_length: Option<u64>,
    /// Once the file has stopped growing: at least this many records didn't fit.
    pub lost: Option<u64>,
    /// Whether the outputs were written, so that nobody needs to recover them.
    pub is_delivered: bool,
    /// Whether new blocks overwrite the oldest.
    pub is_bounded: bool,
    /// Whether its writer knows kinds of records or keys that this release doesn't.
    pub is_newer: bool,
}

impl FileHeader {
    pub const BYTES: usize = 64;

    /// Whether a file that starts with `bytes` is a journal, of any version. One byte of the magic
    /// may be damaged.
    pub fn recognizes(bytes: &[u8]) -> bool {
        MAGIC.iter().zip(bytes).filter(|(expected, found)| expected == found).count() >= 11
            && bytes.get(12..16).is_none_or(|version| version.contains(&0))
    }

    pub fn to_bytes(self) -> [u8; Self::BYTES] {
        let flags = self.lost.map_or(0, |_| STOPPED_GROWING)
            | if self.is_delivered { DELIVERED } else { 0 }
            | if self.is_bounded { BOUNDED } else { 0 };
        let facts = [
            self.start.ticks,
            self.start.nanos,
            u64::from(self.streams) | flags | u64::from(REVISION) << 48,
            self.final_length.unwrap_or(0),
            self.lost.unwrap_or(0),
        ];
        let facts = facts.map(u64::to_le_bytes);
        let mut bytes = [0; Self::BYTES];
        bytes[..12].copy_from_slice(MAGIC);
        bytes[12..16].copy_from_slice(&VERSION.to_le_bytes());
        bytes[16..56].copy_from_slice(facts.as_flattened());
        let checksum = block::checksum(&bytes[..56]);
        bytes[56..60].copy_from_slice(&checksum.to_le_bytes());
        bytes
    }

    /// `None` if the header is damaged, or the file is no journal at all.
    pub fn read(store: &Store, length: u64) -> io::Result<Option<Self>> {
        let mut bytes = [0; Self::BYTES];
        store.read_at(&mut bytes[..length.min(Self::BYTES as u64) as usize], 0)?;
        let [_, version, ticks, nanos, flags, final_length, lost, checksum] = words(&bytes);
        let version = (version >> 32) as u32;
        if bytes.starts_with(MAGIC) && length >= 16 && !(1..=VERSION).contains(&version) {
            let (own, reader) = (env!("CARGO_PKG_VERSION"), "the release that wrote it");
            return Err(io::Error::new(
                io::ErrorKind::InvalidData,
                format!(
                    "it has format version {version}, and instr {own} reads versions 1 to \
                     {VERSION}; use {reader}"
                ),
            ));
        }
        let is_intact = block::has_checksum(&bytes[..Self::BYTES - 8], checksum as u32);
        Ok((is_intact && bytes.starts_with(MAGIC)).then_some(Self {
            start: Reading { ticks, nanos },
            streams: flags as u32,
            final_length: (final_length != 0).then_some(final_length),
            lost: (flags & STOPPED_GROWING != 0).then_some(lost),
            is_delivered: flags & DELIVERED != 0,
            is_bounded: flags & BOUNDED != 0,
            is_newer: (flags >> 48) as u16 > REVISION,
        }))
    }
}
