//! A mapped buffer that one thread appends to while another may copy what is published.
//!
//! The first word is the *mark*: the number of published words in its low half, and the number of
//! times the buffer was emptied in its high half. One store changes both, so a process that dies
//! at any instant leaves a consistent mark in the file.
//!
//! `tests/protocol` compiles this very file under loom, with its own `mapping` and `sync`. So it
//! touches memory only through [`Words`], and imports nothing else of this crate.
#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub(crate) use super::mapping::Mapping;
use super::mapping::Words;
use crate::sync::{Mutex, lock};

const WORD: usize = size_of::<u64>();

/// The memory, as seen by threads other than the appender's.
pub(crate) struct SharedBuffer {
    /// It is only used under the lock `published`.
    mapping: UnsafeCell<Mapping>,
    /// Held to read published words from another thread, and to withdraw or replace them.
    published: Mutex<()>,
    /// The mark of the last snapshot. It is only used under that lock.
    copied: AtomicU64,
}

// SAFETY: the lock guards the one field that is not `Sync` by itself.
unsafe impl Sync for SharedBuffer {}

/// The one handle that writes to a buffer.
pub(crate) struct Appender {
    /// The words of `buffer`, which saves the hot path two loads.
    words: Words,
    /// A copy of the mark. Its low half is at least 1 and at most `capacity`.
    mark: u64,
    /// The length of the mapping.
    capacity: usize,
    buffer: Arc<SharedBuffer>,
}

impl SharedBuffer {
    /// Lends `work` how often the buffer was emptied, and the published words after the first
    /// `skip`, as little-endian bytes.
    pub fn snapshot<R>(&self, skip: usize, work: impl FnOnce(u32, &[u8]) -> R) -> R {
        let _unchanging = lock(&self.published);
        self.read_published(skip, true, |_, round, bytes| work(round, bytes))
    }

    /// Like `snapshot`, for a caller that keeps no copy. The last word may still be replaced.
    pub fn peek<R>(&self, skip: usize, work: impl FnOnce(&Mapping, u32, &[u8]) -> R) -> R {
        let _unchanging = lock(&self.published);
        self.read_published(skip, false, work)
    }

    /// Like `snapshot`, but returns `None` in place of waiting for the lock.
    pub fn try_snapshot<R>(
        &self,
        skip: usize,
        work: impl FnOnce(&Mapping, u32, &[u8]) -> R,
    ) -> Option<R> {
        let _unchanging = self.published.try_lock().ok()?;
        Some(self.read_published(skip, true, work))
    }

    /// The caller holds the lock `published`.
    fn read_published<R>(
        &self,
        skip: usize,
        is_copied: bool,
        work: impl FnOnce(&Mapping, u32, &[u8]) -> R,
    ) -> R {
        // SAFETY: the appender needs the lock to replace the mapping.
        let mapping = unsafe { &*self.mapping.get() };
        assert!((1..=mapping.len()).contains(&skip), "the mark is skipped");
        let words = mapping.words();
        // SAFETY: the mapping lives while the lock is held, and the mark is only accessed so.
        let mark = u64::from_le(unsafe { words.first() }.load(Ordering::Acquire));
        if is_copied {
            self.copied.store(mark, Ordering::Relaxed);
        }
        let published = skip..(mark as u32 as usize).clamp(skip, mapping.len());
        // SAFETY: the range is inside the mapping. The acquiring load made its words visible, the
        // appender writes only beyond them, and it needs the lock to change them.
        unsafe { words.read(published, |bytes| work(mapping, (mark >> 32) as u32, bytes)) }
    }
}

impl Appender {
    /// Starts to append after the first word of `mapping`.
    pub fn new(mapping: Mapping) -> Self {
        let (words, capacity) = (mapping.words(), mapping.len());
        let (published, copied) = (Mutex::new(()), AtomicU64::new(0));
        let buffer = SharedBuffer { mapping: UnsafeCell::new(mapping), published, copied };
        Self { words, mark: 1, capacity, buffer: Arc::new(buffer) }
    }

    /// The number of words that it can hold, the mark included.
    pub fn capacity(&self) -> usize {
        self.capacity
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
        self.len() + words <= self.capacity
    }

    /// Appends and publishes `words`, then `bytes` padded with zeros to whole words. Returns
    /// false, having done nothing, if they don't fit.
    #[inline(always)]
    pub fn append(&mut self, words: &[u64], bytes: &[u8]) -> bool {
        let total = words.len() + bytes.len().div_ceil(WORD);
        if !self.has_room(total) {
            return false;
        }
        let (memory, free) = (self.words, self.len());
        // SAFETY: the `total` words from `free` on are inside the mapping, as just checked. They
        // aren't published yet, so no other thread reads them, and this is the only writer.
        unsafe {
            for (index, &word) in words.iter().enumerate() {
                memory.write(free + index, word);
            }
            memory.write_bytes(free + words.len(), bytes);
        }
        self.publish(self.mark + total as u64);
        true
    }

    /// Replaces the last word, if that is `old` and no snapshot has it: later copies must continue
    /// the earlier ones. Returns whether it did.
    pub fn replace_last(&mut self, old: u64, new: u64) -> bool {
        let (_no_reader, last) = (lock(&self.buffer.published), self.len() - 1);
        if last == 0 || self.buffer.copied.load(Ordering::Relaxed) == self.mark {
            return false;
        }
        // SAFETY: the word is inside the mapping and is not the mark. The lock keeps readers out,
        // and this is the only writer.
        unsafe {
            let is_old = self.words.read(last..last + 1, |bytes| bytes == old.to_le_bytes());
            is_old.then(|| self.words.write(last, new)).is_some()
        }
    }

    #[inline(always)]
    fn publish(&mut self, mark: u64) {
        self.mark = mark;
        // SAFETY: `buffer` keeps the mapping alive, and the mark is only accessed so.
        unsafe { self.words.first() }.store(mark.to_le(), Ordering::Release);
    }

    /// Empties the buffer down to its first `keep` words.
    pub fn drain(&mut self, keep: usize) {
        assert!((1..=self.len()).contains(&keep), "only published words can be kept");
        let buffer = Arc::clone(&self.buffer);
        let _no_reader = lock(&buffer.published);
        self.publish(u64::from(((self.mark >> 32) as u32).wrapping_add(1)) << 32 | keep as u64);
    }

    /// Carries on in `next`, as if that were this buffer after a `drain`. `header` are the words
    /// after its mark. Returns the earlier mapping, which keeps its words and its mark.
    pub fn move_to(&mut self, next: Mapping, header: &[u8]) -> Mapping {
        let buffer = Arc::clone(&self.buffer);
        let _no_reader = lock(&buffer.published);
        assert!(header.len() < next.len() * WORD, "the header fits");
        (self.words, self.capacity) = (next.words(), next.len());
        self.mark = u64::from(((self.mark >> 32) as u32).wrapping_add(1)) << 32 | 1;
        self.append(&[], header);
        // SAFETY: the lock keeps all other users of the mapping out.
        std::mem::replace(unsafe { &mut *buffer.mapping.get() }, next)
    }

    /// Lends `work` what a snapshot that skips `skip` words would give.
    pub fn contents<R>(&self, skip: usize, work: impl FnOnce(u32, &[u8]) -> R) -> R {
        assert!((1..=self.len()).contains(&skip), "only published words can be skipped");
        // SAFETY: the range is inside the mapping, and `&self` keeps the only writer out.
        unsafe { self.words.read(skip..self.len(), |bytes| work((self.mark >> 32) as u32, bytes)) }
    }
}
