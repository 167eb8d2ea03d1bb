//! A mapped buffer that one thread appends to while another may copy what is published.
//!
//! The first word is the *mark*: the number of published words in its low half, and the number of
//! times the buffer was emptied in its high half. One store changes both, so a process that dies
//! at any instant leaves a consistent mark in the file.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use memmap2::{MmapOptions, MmapRaw};

use crate::sync::lock;

const WORD: usize = size_of::<u64>();
/// The size of every buffer, in words.
pub(crate) const WORDS: usize = 256 * 1024 / WORD;

/// The memory, as seen by threads other than the appender's.
pub(crate) struct SharedBuffer {
    map: MmapRaw,
    /// Held to read published words, and to change them.
    published: Mutex<()>,
}

/// The one handle that writes to a buffer.
pub(crate) struct Appender {
    start: *mut u64,
    /// A copy of the mark. Its low half is at least 1 and at most `WORDS`.
    mark: u64,
    buffer: Arc<SharedBuffer>,
}

// SAFETY: `start` points into `buffer`, which is `Send + Sync`, and moves along with it.
unsafe impl Send for Appender {}

impl SharedBuffer {
    fn mark(&self) -> &AtomicU64 {
        // SAFETY: the mapping is aligned (checked in `Appender::new`) and lives as long as `self`.
        // Its first word is only ever accessed atomically.
        unsafe { AtomicU64::from_ptr(self.map.as_mut_ptr().cast()) }
    }

    /// Copies the mark and the published words, as little-endian bytes.
    pub fn snapshot(&self) -> Vec<u8> {
        let _unchanging = lock(&self.published);
        let mark = u64::from_le(self.mark().load(Ordering::Acquire));
        let length = (mark as u32 as usize).clamp(1, WORDS) * WORD;
        // SAFETY: the range is inside the mapping. The acquiring load made its words visible, the
        // appender writes only beyond them, and it needs the lock to change them.
        let rest =
            unsafe { std::slice::from_raw_parts(self.map.as_ptr().add(WORD), length - WORD) };
        [&mark.to_le_bytes(), rest].concat()
    }
}

impl Appender {
    /// Maps a buffer at `offset` of the file, where its blocks must be allocated. With no file, or
    /// where files aren't mapped, the buffer is plain memory.
    pub fn new(file: Option<&File>, offset: u64) -> io::Result<Self> {
        let mut options = MmapOptions::new();
        options.len(WORDS * WORD);
        let map = match file.filter(|_| super::system::MAPS_FILES) {
            Some(file) => options.offset(offset).map_raw(file)?,
            None => options.map_anon()?.into(),
        };
        let start = map.as_mut_ptr().cast::<u64>();
        assert!(start.is_aligned(), "a buffer starts on a word");
        let buffer = Arc::new(SharedBuffer { map, published: Mutex::new(()) });
        Ok(Self { start, mark: 1, buffer })
    }

    pub fn buffer(&self) -> &Arc<SharedBuffer> {
        &self.buffer
    }

    /// The number of published words, the mark included.
    #[inline]
    pub fn len(&self) -> usize {
        self.mark as u32 as usize
    }

    #[inline]
    pub fn has_room(&self, words: usize) -> bool {
        words <= WORDS - self.len()
    }

    /// Appends and publishes `words`, then `bytes` padded with zeros to whole words. Returns
    /// false, having done nothing, if they don't fit.
    #[inline(always)]
    pub fn append(&mut self, words: &[u64], bytes: &[u8]) -> bool {
        let total = words.len() + bytes.len().div_ceil(WORD);
        if !self.has_room(total) {
            return false;
        }
        // SAFETY: the `total` words from `len` on are inside the mapping, as just checked. They
        // aren't published yet, so no other thread reads them, and this is the only writer.
        unsafe {
            let free = self.start.add(self.len());
            for (index, word) in words.iter().enumerate() {
                free.add(index).write(word.to_le());
            }
            if let Ok(&word) = <&[u8; WORD]>::try_from(bytes) {
                // The fields of most operations fit a word, and this saves them a call.
                free.add(words.len()).write(u64::from_ne_bytes(word));
            } else if !bytes.is_empty() {
                free.add(total - 1).write(0);
                let tail = free.add(words.len()).cast::<u8>();
                tail.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            }
        }
        self.publish(self.mark + total as u64);
        true
    }

    #[inline(always)]
    fn publish(&mut self, mark: u64) {
        self.mark = mark;
        // SAFETY: as in `SharedBuffer::mark`; `start` saves the hot path two loads.
        unsafe { AtomicU64::from_ptr(self.start) }.store(mark.to_le(), Ordering::Release);
    }

    /// Lends the mark and the published words to `save`. If that succeeds, empties the buffer down
    /// to its first `keep` words.
    pub fn drain(
        &mut self,
        keep: usize,
        save: impl FnOnce(&mut [u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        assert!((1..=self.len()).contains(&keep), "only published words can be kept");
        let buffer = Arc::clone(&self.buffer);
        let _alone = lock(&buffer.published);
        // SAFETY: the range is inside the mapping. The lock keeps every reader out, from the mark
        // too, and `&mut self` keeps the only writer out.
        save(unsafe { std::slice::from_raw_parts_mut(self.start.cast(), self.len() * WORD) })?;
        self.publish(((self.mark >> 32) + 1) << 32 | keep as u64);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn publishes_padded_words_and_refuses_what_does_not_fit() {
        let mut appender = Appender::new(None, 0).unwrap();
        assert!(appender.append(&[7], b"abc"));
        assert!(!appender.append(&[0; WORDS - 2], &[]));
        let expected = [3u64.to_le_bytes(), 7u64.to_le_bytes(), *b"abc\0\0\0\0\0"].concat();
        assert_eq!(appender.buffer().snapshot(), expected);
        assert!(appender.append(&[0; WORDS - 3], &[]));
    }

    #[test]
    fn a_failed_drain_keeps_the_words() {
        let mut appender = Appender::new(None, 0).unwrap();
        appender.append(&[7, 8], &[]);
        assert!(appender.drain(2, |_| Err(io::ErrorKind::StorageFull.into())).is_err());
        assert_eq!(appender.len(), 3);
        appender.drain(2, |_| Ok(())).unwrap();
        let expected = [(1u64 << 32 | 2).to_le_bytes(), 7u64.to_le_bytes()].concat();
        assert_eq!(appender.buffer().snapshot(), expected);
    }
}
