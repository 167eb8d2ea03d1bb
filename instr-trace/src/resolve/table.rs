//! An array of rows that keeps a bounded number of pages in memory, and the rest on disk.

use std::io;

use rustc_hash::FxHashMap;

use crate::journal::Store;

const PAGE_BYTES: usize = 16 * 1024;
const PAGES_IN_MEMORY: usize = 512;

/// Rows of `WORDS` words each.
pub(super) struct Table<const WORDS: usize> {
    store: Store,
    len: u64,
    pages: Vec<Page>,
    slots: FxHashMap<u64, usize>,
    /// Where the pages that were last asked for are, by the low bits of their numbers.
    hints: [usize; 16],
    /// The slot that is next in turn to be given up.
    hand: usize,
}

struct Page {
    number: u64,
    bytes: Vec<u8>,
    changed: bool,
    /// Spares the page once when its turn comes.
    used: bool,
}

impl<const WORDS: usize> Table<WORDS> {
    const ROWS_PER_PAGE: u64 = (PAGE_BYTES / (WORDS * 8)) as u64;

    pub fn new(store: Store) -> Self {
        Self {
            store,
            len: 0,
            pages: Vec::new(),
            slots: FxHashMap::default(),
            hints: [0; 16],
            hand: 0,
        }
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn push(&mut self, row: [u64; WORDS]) -> io::Result<u64> {
        self.set(self.len, row)?;
        self.len += 1;
        Ok(self.len - 1)
    }

    #[inline(always)]
    pub fn get(&mut self, index: u64) -> io::Result<[u64; WORDS]> {
        let words = self.row(index, false)?;
        Ok(std::array::from_fn(|word| u64::from_ne_bytes(words[word])))
    }

    #[inline(always)]
    pub fn set(&mut self, index: u64, row: [u64; WORDS]) -> io::Result<()> {
        self.row(index, true)?.copy_from_slice(&row.map(u64::to_ne_bytes));
        Ok(())
    }

    #[inline(always)]
    fn row(&mut self, index: u64, changes: bool) -> io::Result<&mut [[u8; 8]]> {
        let number = index / Self::ROWS_PER_PAGE;
        let hint = number as usize % self.hints.len();
        if self.pages.get(self.hints[hint]).is_none_or(|page| page.number != number) {
            self.hints[hint] = self.find(number)?;
        }
        let page = &mut self.pages[self.hints[hint]];
        page.used = true;
        page.changed |= changes;
        let first = (index % Self::ROWS_PER_PAGE) as usize * WORDS;
        Ok(&mut page.bytes.as_chunks_mut().0[first..first + WORDS])
    }

    #[cold]
    fn find(&mut self, number: u64) -> io::Result<usize> {
        if let Some(&slot) = self.slots.get(&number) {
            return Ok(slot);
        }
        let slot = self.free_slot()?;
        let page = &mut self.pages[slot];
        (page.number, page.changed) = (number, false);
        if number * Self::ROWS_PER_PAGE < self.len {
            self.store.read_at(&mut page.bytes, number * PAGE_BYTES as u64)?;
        }
        self.slots.insert(number, slot);
        Ok(slot)
    }

    fn free_slot(&mut self) -> io::Result<usize> {
        if self.pages.len() < PAGES_IN_MEMORY {
            self.pages.push(Page {
                number: 0,
                bytes: vec![0; PAGE_BYTES],
                changed: false,
                used: false,
            });
            return Ok(self.pages.len() - 1);
        }
        loop {
            self.hand = (self.hand + 1) % PAGES_IN_MEMORY;
            let page = &mut self.pages[self.hand];
            if !std::mem::take(&mut page.used) {
                if page.changed {
                    self.store.write_at(&page.bytes, page.number * PAGE_BYTES as u64)?;
                }
                self.slots.remove(&page.number);
                return Ok(self.hand);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_survive_being_spilled_and_changed() -> io::Result<()> {
        let mut table = Table::<64>::new(Store::in_memory());
        let rows = Table::<64>::ROWS_PER_PAGE * PAGES_IN_MEMORY as u64 * 3;
        for index in 0..rows {
            table.push([index; 64])?;
        }
        for index in (0..rows).step_by(7) {
            table.set(index, [index + 1; 64])?;
        }
        for index in (0..rows).rev() {
            assert_eq!(table.get(index)?, [index + u64::from(index % 7 == 0); 64]);
        }
        assert_eq!(table.pages.len(), PAGES_IN_MEMORY);
        Ok(())
    }
}
