//! An array of rows that keeps a bounded number of pages in memory, and the rest on disk.

use std::io;

use rustc_hash::FxHashMap;

use super::Location;
use super::location::TempFile;

const PAGE_BYTES: usize = 16 * 1024;
/// The size of the cache, without what its user adds.
const BASE_PAGES: usize = 512;

/// How many consecutive pages are written at once. The kernel takes a quarter less time for that.
const PAGES_PER_WRITE: u64 = 4;

const HINTS: usize = 256;

/// Rows of `WORDS` words each, behind a page cache with clock eviction.
pub(crate) struct Table<const WORDS: usize> {
    file: TempFile,
    len: u64,
    pages: Vec<Page>,
    max_pages: usize,
    /// The index in `pages` of each cached page number.
    slots: FxHashMap<u64, usize>,
    /// Direct-mapped cache of `slots`.
    hints: [u32; HINTS],
    /// The slot that was last considered for eviction.
    hand: usize,
    /// The length at the savepoint, and the indices and former values of older rows changed since.
    saved_len: u64,
    undo_log: Option<Box<(Table<1>, Self)>>,
    /// Memory for the pages of one write.
    outgoing: Vec<u8>,
}

struct Page {
    number: u64,
    words: Box<[[u8; 8]; PAGE_BYTES / 8]>,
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
            hints: [0; HINTS],
            outgoing: Vec::new(),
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

    #[inline]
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
        *self.row(index, true)? = row.map(u64::to_ne_bytes);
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

    /// Changes one word of a row.
    #[inline]
    pub fn set_word(&mut self, index: u64, place: usize, word: u64) -> io::Result<()> {
        if index < self.saved_len {
            self.remember(index)?;
        }
        self.row(index, true).map(|row| row[place] = word.to_ne_bytes())
    }

    #[inline(always)]
    fn row(&mut self, index: u64, changes: bool) -> io::Result<&mut [[u8; 8]; WORDS]> {
        let number = index / Self::ROWS_PER_PAGE;
        let mut slot = self.hints[number as usize % HINTS] as usize;
        if self.pages.get(slot).is_none_or(|page| page.number != number) {
            slot = self.find(number)?;
            self.hints[number as usize % HINTS] = slot as u32;
        }
        let page = &mut self.pages[slot];
        page.is_referenced = true;
        page.is_dirty |= changes;
        Ok(&mut page.words.as_chunks_mut().0[(index % Self::ROWS_PER_PAGE) as usize])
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
            self.file.read_at(page.words.as_flattened_mut(), number * PAGE_BYTES as u64)?;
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
            let number = page.number;
            if page.is_dirty {
                self.write_from(number)?;
            }
            self.slots.remove(&number);
            return Ok(self.hand);
        }
        let words = Box::new([[0; 8]; PAGE_BYTES / 8]);
        self.pages.push(Page { number: 0, words, is_dirty: false, is_referenced: false });
        Ok(self.pages.len() - 1)
    }

    /// Writes a dirty page, and those right after it that are dirty and no longer in use.
    fn write_from(&mut self, first: u64) -> io::Result<()> {
        self.outgoing.clear();
        for number in first..(first + 1).next_multiple_of(PAGES_PER_WRITE) {
            let page = self.slots.get(&number).map(|&slot| &mut self.pages[slot]);
            let Some(page) = page.filter(|page| page.is_dirty && !page.is_referenced) else {
                break;
            };
            self.outgoing.extend_from_slice(page.words.as_flattened());
            page.is_dirty = false;
        }
        self.file.write_at(&self.outgoing, first * PAGE_BYTES as u64)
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
