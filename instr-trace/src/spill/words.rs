//! The form that items have on a tape.

use std::slice;

/// An item of a [`Tape`](super::Tape), as 64-bit words. Every line of a trace passes through this,
/// which leaves no time for a general encoding.
pub trait Spilled {
    /// Appends the item to `block`, with [`put`] and [`put_bytes`].
    fn write(&self, block: &mut Vec<u8>);
    /// Reads back what `write` wrote.
    fn read(words: &mut Words<'_>) -> Self;

    /// What it takes in memory besides its own size.
    fn heap_bytes(&self) -> usize {
        0
    }
}

/// Appends words to a block.
#[inline(always)]
pub fn put<const N: usize>(block: &mut Vec<u8>, words: [u64; N]) {
    block.extend_from_slice(words.map(u64::to_le_bytes).as_flattened());
}

/// Appends bytes to a block, with their length.
#[inline]
pub fn put_bytes(block: &mut Vec<u8>, bytes: &[u8]) {
    put(block, [bytes.len() as u64]);
    block.extend_from_slice(bytes);
    block.resize(block.len().next_multiple_of(8), 0);
}

/// Packs two numbers into a word.
#[inline(always)]
pub fn pair(low: u32, high: u32) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

/// The inverse of [`pair`].
#[inline(always)]
pub fn unpair(word: u64) -> (u32, u32) {
    (word as u32, (word >> 32) as u32)
}

/// The rest of a block.
pub struct Words<'a>(slice::Iter<'a, [u8; 8]>);

impl<'a> Words<'a> {
    pub(crate) fn of(block: &'a [u8]) -> Self {
        Self(block.as_chunks().0.iter())
    }

    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.len() == 0
    }

    /// Reads what [`put_bytes`] wrote.
    #[inline]
    pub fn bytes(&mut self) -> &'a [u8] {
        let length = self.word() as usize;
        let (own, rest) = self.0.as_slice().split_at(length.div_ceil(8));
        self.0 = rest.iter();
        &own.as_flattened()[..length]
    }

    /// Reads a word.
    #[inline(always)]
    pub fn word(&mut self) -> u64 {
        self.0.next().map_or(0, |bytes| u64::from_le_bytes(*bytes))
    }

    /// Reads a word that holds the bits of a float.
    #[inline(always)]
    pub fn float(&mut self) -> f64 {
        f64::from_bits(self.word())
    }
}
