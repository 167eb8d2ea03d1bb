//! A list that is written once, and then read from either end.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::marker::PhantomData;
use std::{env, slice};

const BLOCK_BYTES: usize = 64 * 1024;
/// A block in the file ends with its length.
const LENGTH_AT: usize = BLOCK_BYTES - 8;
/// No item is longer.
const ITEM_BYTES: usize = 64;

/// An item of a [`Tape`], as a few words.
pub trait Spilled: Copy {
    fn write(&self, block: &mut Vec<u8>);
    fn read(words: &mut Words<'_>) -> Self;
}

#[inline(always)]
pub fn put<const N: usize>(block: &mut Vec<u8>, words: [u64; N]) {
    block.extend_from_slice(words.map(u64::to_le_bytes).as_flattened());
}

#[inline(always)]
pub fn pair(low: u32, high: u32) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

#[inline(always)]
pub fn unpair(word: u64) -> (u32, u32) {
    (word as u32, (word >> 32) as u32)
}

/// The rest of a block.
pub struct Words<'a>(slice::Iter<'a, [u8; 8]>);

impl Words<'_> {
    #[inline(always)]
    pub fn word(&mut self) -> u64 {
        self.0.next().map_or(0, |bytes| u64::from_le_bytes(*bytes))
    }

    #[inline(always)]
    pub fn float(&mut self) -> f64 {
        f64::from_bits(self.word())
    }
}

/// Only its last block is in memory, so a short tape has no file.
pub struct Tape<T> {
    file: Option<File>,
    written: u64,
    last: Vec<u8>,
    items: PhantomData<T>,
}

impl<T> Default for Tape<T> {
    fn default() -> Self {
        Self { file: None, written: 0, last: Vec::new(), items: PhantomData }
    }
}

impl<T: Spilled> Tape<T> {
    #[inline(always)]
    pub fn push(&mut self, item: T) -> io::Result<()> {
        item.write(&mut self.last);
        if self.last.len() + ITEM_BYTES > LENGTH_AT {
            return self.write_block().map_err(name_the_folder);
        }
        Ok(())
    }

    #[inline(never)]
    fn write_block(&mut self) -> io::Result<()> {
        let length = self.last.len() as u64;
        self.last.resize(LENGTH_AT, 0);
        put(&mut self.last, [length]);
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        file.write_all(&self.last)?;
        self.written += 1;
        self.last.clear();
        Ok(())
    }

    fn block<'a>(&'a self, index: u64, buffer: &'a mut Vec<u8>) -> io::Result<Block<'a, T>> {
        let bytes = match self.file.as_ref().filter(|_| index < self.written) {
            None => &self.last[..],
            Some(mut file) => {
                buffer.resize(BLOCK_BYTES, 0);
                file.seek(SeekFrom::Start(index * BLOCK_BYTES as u64))
                    .and_then(|_| file.read_exact(buffer))
                    .map_err(name_the_folder)?;
                let length = Words(buffer[LENGTH_AT..].as_chunks().0.iter()).word();
                &buffer[..length as usize]
            }
        };
        Ok(Block(Words(bytes.as_chunks().0.iter()), PhantomData))
    }

    pub fn blocks(&self) -> Blocks<'_, T> {
        Blocks { tape: self, read: 0, buffer: Vec::new() }
    }

    #[inline(always)]
    pub fn for_each(&self, mut take: impl FnMut(T) -> io::Result<()>) -> io::Result<()> {
        let mut blocks = self.blocks();
        while let Some(block) = blocks.next()? {
            for item in block {
                take(item)?;
            }
        }
        Ok(())
    }

    pub fn forward(self) -> Cursor<T> {
        Cursor::new(self, false)
    }

    pub fn backward(self) -> Cursor<T> {
        Cursor::new(self, true)
    }
}

#[cold]
fn name_the_folder(error: io::Error) -> io::Error {
    let folder = env::temp_dir();
    let cause = format!(
        "cannot keep a temporary file in {} (TMPDIR chooses the folder): {error}",
        folder.display()
    );
    io::Error::new(error.kind(), cause)
}

/// Reads a tape forward, a block at a time.
pub struct Blocks<'a, T> {
    tape: &'a Tape<T>,
    read: u64,
    buffer: Vec<u8>,
}

impl<T: Spilled> Blocks<'_, T> {
    pub fn next(&mut self) -> io::Result<Option<Block<'_, T>>> {
        let index = self.read;
        self.read += 1;
        (index <= self.tape.written).then(|| self.tape.block(index, &mut self.buffer)).transpose()
    }
}

pub struct Block<'a, T>(Words<'a>, PhantomData<T>);

impl<T: Spilled> Iterator for Block<'_, T> {
    type Item = T;

    #[inline(always)]
    fn next(&mut self) -> Option<T> {
        if self.0.0.len() == 0 { None } else { Some(T::read(&mut self.0)) }
    }
}

/// Reads a tape an item at a time.
pub struct Cursor<T> {
    tape: Tape<T>,
    is_backward: bool,
    blocks_read: u64,
    buffer: Vec<u8>,
    /// The next is the last.
    items: Vec<T>,
}

impl<T: Spilled> Cursor<T> {
    fn new(tape: Tape<T>, is_backward: bool) -> Self {
        Self { tape, is_backward, blocks_read: 0, buffer: Vec::new(), items: Vec::new() }
    }

    #[inline]
    pub fn next(&mut self) -> io::Result<Option<T>> {
        while self.items.is_empty() && self.blocks_read <= self.tape.written {
            self.read_block()?;
        }
        Ok(self.items.pop())
    }

    #[inline(never)]
    fn read_block(&mut self) -> io::Result<()> {
        let read = self.blocks_read;
        let index = if self.is_backward { self.tape.written - read } else { read };
        self.items.extend(self.tape.block(index, &mut self.buffer)?);
        if !self.is_backward {
            self.items.reverse();
        }
        self.blocks_read += 1;
        Ok(())
    }
}
