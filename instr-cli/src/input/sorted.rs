//! Sorts any serialisable items on disk, by three numbers.

use std::io;
use std::marker::PhantomData;

use instr_trace::spill::{Cursor, Sorter, Spilled, Words, put, put_bytes};
use serde::Serialize;
use serde::de::DeserializeOwned;
use smallvec::SmallVec;

const SORT_BYTES: usize = 4 << 20;

pub type SortKey = [i64; 3];

struct Entry {
    key: SortKey,
    encoded: SmallVec<[u8; 32]>,
}

impl Spilled for Entry {
    fn write(&self, block: &mut Vec<u8>) {
        put(block, self.key.map(i64::cast_unsigned));
        put_bytes(block, &self.encoded);
    }

    fn read(words: &mut Words<'_>) -> Self {
        let key = [(); 3].map(|()| words.word().cast_signed());
        Self { key, encoded: words.bytes().into() }
    }

    fn heap_bytes(&self) -> usize {
        if self.encoded.spilled() { self.encoded.capacity() } else { 0 }
    }
}

pub struct Sorted<T>(Sorter<Entry, SortKey>, PhantomData<T>);

/// Gives the items in order.
pub struct InOrder<T>(Cursor<Entry>, PhantomData<T>);

impl<T> Default for Sorted<T> {
    fn default() -> Self {
        Self(Sorter::new(SORT_BYTES, |entry| entry.key), PhantomData)
    }
}

impl<T: Serialize> Sorted<T> {
    pub fn add(&mut self, key: impl Into<SortKey>, item: &T) -> io::Result<()> {
        let encoded = postcard::to_extend(item, SmallVec::new()).map_err(io::Error::other)?;
        self.0.push(Entry { key: key.into(), encoded })
    }

    pub fn finish(self) -> io::Result<InOrder<T>> {
        Ok(InOrder(self.0.finish()?.forward(), PhantomData))
    }
}

impl<T: DeserializeOwned> InOrder<T> {
    pub fn next(&mut self) -> io::Result<Option<(SortKey, T)>> {
        let Some(Entry { key, encoded }) = self.0.next()? else { return Ok(None) };
        Ok(Some((key, postcard::from_bytes(&encoded).map_err(io::Error::other)?)))
    }
}
