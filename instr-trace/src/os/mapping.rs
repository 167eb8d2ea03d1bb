//! Words in mapped memory. `shared_buffer` decides who may touch which.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::atomic::AtomicU64;

use memmap2::{MmapOptions, MmapRaw};

const WORD: usize = size_of::<u64>();

/// Memory that stands for a range of a file.
pub(crate) struct Mapping {
    memory: MmapRaw,
    /// Where the range starts.
    pub offset: u64,
    /// Whether a store reaches the file by itself. Otherwise this is plain memory.
    pub is_shared: bool,
}

/// Points to the words of a [`Mapping`]. Each method needs that to be alive, and the words that it
/// names to be below [`Mapping::len`].
#[derive(Clone, Copy)]
pub(super) struct Words(*mut u64);

// SAFETY: it is only an address, and each use of it is unsafe.
unsafe impl Send for Words {}

impl Mapping {
    /// Maps `words` at `offset` of the file, where its blocks must be allocated. With no file, they
    /// are plain memory. This doesn't call the allocator.
    pub fn new(file: Option<&File>, offset: u64, words: usize) -> io::Result<Self> {
        let mut options = MmapOptions::new();
        options.len(words * WORD);
        let memory = match file {
            Some(file) => options.offset(offset).map_raw(file)?,
            None => options.map_anon()?.into(),
        };
        let mapping = Self { memory, offset, is_shared: file.is_some() };
        assert!(mapping.words().0.is_aligned(), "a mapping starts on a word");
        Ok(mapping)
    }

    /// The number of words.
    pub fn len(&self) -> usize {
        self.memory.len() / WORD
    }

    pub(super) fn words(&self) -> Words {
        Words(self.memory.as_mut_ptr().cast())
    }
}

impl Words {
    /// # Safety
    ///
    /// The first word is accessed in no other way.
    #[inline(always)]
    pub unsafe fn first(&self) -> &AtomicU64 {
        // SAFETY: the word is aligned, as `Mapping::new` checks.
        unsafe { AtomicU64::from_ptr(self.0) }
    }

    /// # Safety
    ///
    /// No other thread accesses that word meanwhile.
    #[inline(always)]
    pub unsafe fn write(self, index: usize, word: u64) {
        // SAFETY: the caller vouches for the index and for the other threads.
        unsafe { self.0.add(index).write(word.to_le()) }
    }

    /// Writes `bytes` from the word `index` on, padded with zeros to whole words.
    ///
    /// # Safety
    ///
    /// No other thread accesses those words meanwhile.
    #[inline(always)]
    pub unsafe fn write_bytes(self, index: usize, bytes: &[u8]) {
        // SAFETY: as in `write`. The caller's `bytes` aren't these words, which nothing borrows.
        unsafe {
            let start = self.0.add(index);
            if let Ok(&word) = <&[u8; WORD]>::try_from(bytes) {
                // The fields of most operations fit a word, and this saves them a call.
                start.write(u64::from_ne_bytes(word));
            } else if !bytes.is_empty() {
                start.add((bytes.len() - 1) / WORD).write(0);
                start.cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            }
        }
    }

    /// Lends the bytes of some words to `work`.
    ///
    /// # Safety
    ///
    /// No thread writes to those words meanwhile, and the range doesn't end before it starts.
    pub unsafe fn read<R>(self, range: Range<usize>, work: impl FnOnce(&[u8]) -> R) -> R {
        // SAFETY: the caller vouches for the range and for the other threads.
        work(unsafe {
            std::slice::from_raw_parts(self.0.add(range.start).cast(), range.len() * WORD)
        })
    }
}
