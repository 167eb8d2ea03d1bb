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

    /// Adds at most 20 digits.
    #[inline]
    pub fn number(&mut self, number: u64) {
        let small = number as u32;
        match number {
            0..1000 => self.leading_digits(small),
            1000..1_000_000 => {
                self.leading_digits(small / 1000);
                self.three_digits(small % 1000);
            }
            _ => {
                let (digits, length) = long_number(number);
                self.put(&digits, length);
            }
        }
    }

    /// Adds a number below 1,000.
    #[inline]
    fn leading_digits(&mut self, number: u32) {
        let triple = u32::from_le_bytes(TRIPLES[number as usize % TRIPLES.len()]);
        let zeros = triple >> 24;
        self.put(&(triple >> (8 * zeros % 32)).to_le_bytes(), 3 - zeros as u8);
    }

    /// Adds a number below 1,000, with zeros in front.
    #[inline(always)]
    pub fn three_digits(&mut self, number: u32) {
        self.put(&TRIPLES[number as usize % TRIPLES.len()], 3);
    }

    /// Adds at most 20 bytes.
    #[inline]
    pub fn signed(&mut self, number: i64) {
        self.put(b"-", (number < 0).into());
        self.number(number.unsigned_abs());
    }
}

/// Three digits, and how many of them are leading zeros. Its sizes make a look-up and a copy one
/// instruction each.
static TRIPLES: [[u8; 4]; 1024] = {
    let (mut triples, mut number) = ([[0; 4]; 1024], 0);
    while number < 1000 {
        let [hundreds, tens, ones] = [number / 100, number / 10 % 10, number % 10];
        let zeros = (number < 100) as u8 + (number < 10) as u8;
        triples[number] = [b'0' + hundreds as u8, b'0' + tens as u8, b'0' + ones as u8, zeros];
        number += 1;
    }
    triples
};

#[inline(never)]
fn long_number(number: u64) -> ([u8; 20], u8) {
    let (mut bytes, mut digits) = ([0; 20], itoa::Buffer::new());
    let digits = digits.format(number).as_bytes();
    bytes[..digits.len()].copy_from_slice(digits);
    (bytes, digits.len() as u8)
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

    /// Calls `write` with each item and a room, until it returns false or the text would have to
    /// grow. Returns how many items it has written.
    #[inline(always)]
    pub fn with_rooms<T>(
        &mut self,
        items: &[T],
        mut write: impl FnMut(&T, &mut Room<'_>) -> bool,
    ) -> usize {
        let (all, mut length, mut count) = (self.bytes.as_mut_slice(), self.length, 0);
        while let Some(item) = items.get(count)
            && let Some(bytes) = all[length..].first_chunk_mut()
        {
            let mut room = Room { bytes, used: 0 };
            if !write(item, &mut room) {
                break;
            }
            (length, count) = (length + usize::from(room.used), count + 1);
        }
        self.length = length;
        count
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_written_as_the_standard_library_writes_them() {
        let near_powers = (0..19).flat_map(|power| [-1, 0, 1].map(|it| 10_i64.pow(power) + it));
        for number in near_powers.chain(0..2000).flat_map(|it| [it, -it]).chain([i64::MIN]) {
            let mut text = Text::default();
            text.with_room(|room| room.signed(number));
            assert_eq!(text.as_bytes(), number.to_string().as_bytes());
        }
    }
}
