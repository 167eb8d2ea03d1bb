//! The framing of the catalog's entries. All records depend on the catalog, so each entry has its
//! own checksums, and damage to one doesn't affect the others.
//!
//! Two words come before each entry: its length in words and its number among the entries of its
//! tag; then the checksums of that word and of the entry.

use super::block::{checksum, has_checksum, words};
use crate::journal::Entry;

pub(crate) const FRAME_BYTES: usize = 16;

/// For each tag, the number of its next entry.
pub(crate) struct Numbering([u32; 256]);

impl Default for Numbering {
    fn default() -> Self {
        Self([0; 256])
    }
}

impl Numbering {
    pub fn frame(&mut self, entry: &Entry) -> Vec<u8> {
        self.frame_encoded(entry.encode().bytes())
    }

    /// Like `frame`, for the bytes of an entry, which start with its tag.
    pub fn frame_encoded(&mut self, encoded: &[u8]) -> Vec<u8> {
        let length = encoded.len().next_multiple_of(8);
        let mut bytes = vec![0; FRAME_BYTES + length];
        let (frame, body) = bytes.split_at_mut(FRAME_BYTES);
        body[..encoded.len()].copy_from_slice(encoded);
        let number = &mut self.0[usize::from(body[0])];
        let first = ((length / 8) as u64 | u64::from(*number) << 32).to_le_bytes();
        let second = u64::from(checksum(&first)) | u64::from(checksum(body)) << 32;
        frame.copy_from_slice([first, second.to_le_bytes()].as_flattened());
        *number = number.wrapping_add(1);
        bytes
    }

    /// Returns how many entries of the same tag are missing before this one, or `None` if it is a
    /// duplicate.
    pub fn gap_before(&mut self, entry: &Numbered<'_>) -> Option<u32> {
        let next = &mut self.0[usize::from(*entry.bytes.first()?)];
        let gap = entry.number.checked_sub(*next)?;
        *next = entry.number.saturating_add(1);
        Some(gap)
    }
}

pub(crate) struct Numbered<'a> {
    pub number: u32,
    pub bytes: &'a [u8],
    /// The same bytes, after the two words of their frame.
    pub framed: &'a [u8],
}

/// The intact entries in `bytes`, with a `None` for each stretch of damage.
pub(crate) fn entries_in(mut bytes: &[u8]) -> impl Iterator<Item = Option<Numbered<'_>>> {
    let has_frame = |bytes: &[u8]| {
        bytes.len() >= FRAME_BYTES
            && !bytes.starts_with(&[0; 4])
            && has_checksum(&bytes[..8], words::<2>(bytes)[1] as u32)
    };
    std::iter::from_fn(move || {
        if !has_frame(bytes) {
            bytes.first()?;
            while !bytes.is_empty() && !has_frame(bytes) {
                bytes = bytes.get(8..).unwrap_or_default();
            }
            return Some(None);
        }
        let [first, checksums] = words(bytes);
        let length = (first as u32 as usize).saturating_mul(8);
        let (framed, body);
        framed = bytes.get(..FRAME_BYTES.saturating_add(length)).unwrap_or_default();
        (body, bytes) = bytes[FRAME_BYTES..].split_at_checked(length).unwrap_or_default();
        let is_intact = !body.is_empty() && has_checksum(body, (checksums >> 32) as u32);
        Some(is_intact.then_some(Numbered { number: (first >> 32) as u32, bytes: body, framed }))
    })
}
