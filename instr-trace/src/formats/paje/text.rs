//! A buffer that takes a line's short pieces with one check for room.

use std::io;

/// Bytes that are not yet in the file.
#[derive(Clone, Default)]
pub(super) struct Text {
    /// What lies beyond `length` is spare.
    bytes: Vec<u8>,
    length: usize,
}

/// The longest piece that a [`Room`] takes.
const PIECE: usize = 48;
const ROOM: usize = 256 + PIECE;

/// The place for up to 255 bytes at the end of a [`Text`].
pub(super) struct Room<'a> {
    bytes: &'a mut [u8; ROOM],
    used: u8,
}

impl Room<'_> {
    /// Adds the first `length` bytes of `piece`. A copy of fixed size is much faster than one of
    /// the exact size.
    #[inline(always)]
    pub fn put<const N: usize>(&mut self, piece: &[u8; N], length: u8) {
        const { assert!(N <= PIECE) };
        self.bytes[usize::from(self.used)..][..N].copy_from_slice(piece);
        self.used += length;
    }
}

impl Text {
    #[inline(always)]
    pub fn with_room(&mut self, write: impl FnOnce(&mut Room<'_>)) {
        loop {
            if let Some(bytes) = self.bytes[self.length..].first_chunk_mut() {
                let mut room = Room { bytes, used: 0 };
                write(&mut room);
                self.length += usize::from(room.used);
                return;
            }
            self.grow(ROOM);
        }
    }

    #[inline]
    pub fn extend(&mut self, bytes: &[u8]) {
        if self.bytes.len() - self.length < bytes.len() {
            self.grow(bytes.len());
        }
        self.bytes[self.length..][..bytes.len()].copy_from_slice(bytes);
        self.length += bytes.len();
    }

    #[cold]
    fn grow(&mut self, room: usize) {
        self.bytes.resize(self.length + room + 4096, 0);
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.length]
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.length
    }

    pub fn set(&mut self, index: usize, byte: u8) {
        self.bytes[index] = byte;
    }

    pub fn clear(&mut self) {
        self.length = 0;
    }
}

impl io::Write for Text {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.extend(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
