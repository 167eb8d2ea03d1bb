//! An array of rows that keeps a bounded number of pages in memory, and the rest on disk.

use std::io;

use rustc_hash::FxHashMap;

use super::Location;
use super::location::TempFile;

const PAGE_BYTES: usize = 16 * 1024;
/// The size of the cache, without what its user adds.
const BASE_PAGES: usize = 512;

/// Rows of `WORDS` words each, behind a page cache with clock eviction.
pub(crate) struct Table<const WORDS: usize> {
    file: TempFile,
    len: u64,
    pages: Vec<Page>,
    max_pages: usize,
    /// The index in `pages` of each cached page number.
    slots: FxHashMap<u64, usize>,
    /// Direct-mapped cache of `slots`.
    hints: [usize; 16],
    /// The slot that was last considered for eviction.
    hand: usize,
    /// The length at the savepoint, and the indices and former values of older rows changed since.
    saved_len: u64,
    undo_log: Option<Box<(Table<1>, Self)>>,
}

struct Page {
    number: u64,
    bytes: Vec<u8>,
    is_dirty: bool,
    /// Whether it was used since the hand last passed it.
    is_referenced: bool,
}

impl<const WORDS: usize> Table<WORDS> {
    const ROWS_PER_PAGE: u64 = (PAGE_BYTES / (WORDS * 8)) as u64;

    /// An empty table. Its cache takes up to 8 MB and `extra_bytes`.
    pub fn new(location: Location, extra_bytes: usize) -> Self {
        Self {
            file: TempFile::new(location),
            len: 0,
            pages: Vec::new(),
            max_pages: BASE_PAGES + extra_bytes / PAGE_BYTES,
            slots: FxHashMap::default(),
            hints: [0; 16],
            hand: 0,
            saved_len: 0,
            undo_log: None,
        }
    }

    #[cfg(feature = "parquet")]
    pub fn location(&self) -> Location {
        self.file.location.clone()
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
        if index < self.saved_len {
            self.remember(index)?;
        }
        self.row(index, true)?.copy_from_slice(&row.map(u64::to_ne_bytes));
        Ok(())
    }

    #[cold]
    fn remember(&mut self, index: u64) -> io::Result<()> {
        let (row, location) = (self.get(index)?, &self.file.location);
        let new = || Box::new((Table::new(location.clone(), 0), Self::new(location.clone(), 0)));
        let (indices, rows) = &mut **self.undo_log.get_or_insert_with(new);
        indices.push([index]).and(rows.push(row)).map(drop)
    }

    /// Sets a savepoint. `roll_back` undoes all changes from now on.
    pub fn save(&mut self) {
        self.saved_len = self.len;
    }

    /// Returns to the savepoint, and removes it.
    pub fn roll_back(&mut self) -> io::Result<()> {
        self.len = std::mem::take(&mut self.saved_len);
        let Some((mut indices, mut rows)) = self.undo_log.take().map(|log| *log) else {
            return Ok(());
        };
        (0..rows.len).rev().try_for_each(|it| self.set(indices.get(it)?[0], rows.get(it)?))
    }

    #[inline(always)]
    fn row(&mut self, index: u64, changes: bool) -> io::Result<&mut [[u8; 8]]> {
        let number = index / Self::ROWS_PER_PAGE;
        let hint = number as usize % self.hints.len();
        if self.pages.get(self.hints[hint]).is_none_or(|page| page.number != number) {
            self.hints[hint] = self.find(number)?;
        }
        let page = &mut self.pages[self.hints[hint]];
        page.is_referenced = true;
        page.is_dirty |= changes;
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
        (page.number, page.is_dirty) = (number, false);
        if number * Self::ROWS_PER_PAGE < self.len {
            self.file.read_at(&mut page.bytes, number * PAGE_BYTES as u64)?;
        }
        self.slots.insert(number, slot);
        Ok(slot)
    }

    fn free_slot(&mut self) -> io::Result<usize> {
        while self.pages.len() >= self.max_pages && self.file.is_allowed() {
            self.hand = (self.hand + 1) % self.pages.len();
            let page = &mut self.pages[self.hand];
            if std::mem::take(&mut page.is_referenced) {
                continue;
            }
            if page.is_dirty {
                self.file.write_at(&page.bytes, page.number * PAGE_BYTES as u64)?;
            }
            self.slots.remove(&page.number);
            return Ok(self.hand);
        }
        let bytes = vec![0; PAGE_BYTES];
        self.pages.push(Page { number: 0, bytes, is_dirty: false, is_referenced: false });
        Ok(self.pages.len() - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ROWS: u64 = Table::<64>::ROWS_PER_PAGE * BASE_PAGES as u64 * 3;

    fn filled(extra_pages: usize) -> io::Result<Table<64>> {
        let mut table = Table::new(Location::TempDir, extra_pages * PAGE_BYTES);
        (0..ROWS).try_for_each(|index| table.push([index; 64]).map(drop))?;
        Ok(table)
    }

    #[test]
    fn rows_survive_being_spilled_and_changed() -> io::Result<()> {
        let mut table = filled(0)?;
        for index in (0..ROWS).step_by(7) {
            table.set(index, [index + 1; 64])?;
        }
        for index in (0..ROWS).rev() {
            assert_eq!(table.get(index)?, [index + u64::from(index % 7 == 0); 64]);
        }
        assert_eq!(table.pages.len(), BASE_PAGES);
        Ok(())
    }

    #[test]
    fn a_roll_back_undoes_changes_to_spilled_rows() -> io::Result<()> {
        let mut table = filled(0)?;
        table.save();
        for index in (0..ROWS).step_by(7).chain([0]) {
            table.set(index, [0; 64])?;
            table.push([0; 64])?;
        }
        table.roll_back()?;
        assert_eq!(table.push([ROWS; 64])?, ROWS);
        for index in 0..=ROWS {
            assert_eq!(table.get(index)?, [index; 64]);
        }
        Ok(())
    }

    #[test]
    fn the_cache_stays_within_its_limit() -> io::Result<()> {
        let mut table = filled(BASE_PAGES)?;
        for index in (0..5_000).map(|step| step * 7919 % ROWS) {
            assert_eq!(table.get(index)?, [index; 64]);
        }
        assert_eq!(table.pages.len(), 2 * BASE_PAGES);
        Ok(())
    }
}
