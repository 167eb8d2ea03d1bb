//! A list that is written once, and then read from either end.

use std::env;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::marker::PhantomData;

use super::{Spilled, Words};

/// A block ends with the item that takes it past this size.
const BLOCK_BYTES: usize = 63 * 1024;
/// In the file, a block has its length before it and after it.
const LENGTH_BYTES: u64 = 8;

/// Only its last block is in memory, so a short tape has no file.
pub struct Tape<T> {
    file: Option<File>,
    file_bytes: u64,
    last: Vec<u8>,
    items: PhantomData<T>,
}

impl<T> Default for Tape<T> {
    fn default() -> Self {
        Self { file: None, file_bytes: 0, last: Vec::new(), items: PhantomData }
    }
}

impl<T: Spilled> Tape<T> {
    #[inline(always)]
    pub fn push(&mut self, item: &T) -> io::Result<()> {
        item.write(&mut self.last);
        if self.last.len() > BLOCK_BYTES {
            return self.write_block().map_err(name_the_folder);
        }
        Ok(())
    }

    #[inline(never)]
    fn write_block(&mut self) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        let length = (self.last.len() as u64).to_le_bytes();
        self.last.extend(length);
        file.write_all(&length)?;
        file.write_all(&self.last)?;
        self.file_bytes += LENGTH_BYTES + self.last.len() as u64;
        self.last.clear();
        Ok(())
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut file = self.file.as_ref().expect("a block has been written");
        let read = file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(buffer));
        read.map_err(name_the_folder)
    }

    fn length_at(&self, offset: u64) -> io::Result<u64> {
        let mut length = [0; LENGTH_BYTES as usize];
        self.read_at(offset, &mut length).map(|()| u64::from_le_bytes(length))
    }

    /// The block that `place` is at, which moves on to the next in its direction.
    fn block<'a>(&'a self, place: &'a mut Place) -> io::Result<Option<Block<'a, T>>> {
        let Some(offset) = place.offset else { return Ok(None) };
        let (mut bytes, mut after) = (&self.last[..], None);
        if offset < self.file_bytes {
            place.buffer.resize(self.length_at(offset)? as usize, 0);
            self.read_at(offset + LENGTH_BYTES, &mut place.buffer)?;
            bytes = &place.buffer;
            after = Some(offset + bytes.len() as u64 + 2 * LENGTH_BYTES);
        }
        place.offset = match place.direction {
            Direction::Forward => after,
            Direction::Backward if offset == 0 => None,
            Direction::Backward => {
                Some(offset - self.length_at(offset - LENGTH_BYTES)? - 2 * LENGTH_BYTES)
            }
        };
        Ok(Some(Block(Words::of(bytes), PhantomData)))
    }

    pub fn blocks(&self) -> Blocks<'_, T> {
        Blocks { tape: self, place: Place::new(0, Direction::Forward) }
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
        Cursor { place: Place::new(0, Direction::Forward), tape: self, items: Vec::new() }
    }

    pub fn backward(self) -> Cursor<T> {
        let place = Place::new(self.file_bytes, Direction::Backward);
        Cursor { place, tape: self, items: Vec::new() }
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

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Forward,
    Backward,
}

/// How far a reader is.
struct Place {
    /// Where its next block starts. The one in memory is at the end of the file.
    offset: Option<u64>,
    direction: Direction,
    buffer: Vec<u8>,
}

impl Place {
    fn new(offset: u64, direction: Direction) -> Self {
        Self { offset: Some(offset), direction, buffer: Vec::new() }
    }
}

/// Reads a tape forward, a block at a time.
pub struct Blocks<'a, T> {
    tape: &'a Tape<T>,
    place: Place,
}

impl<T: Spilled> Blocks<'_, T> {
    pub fn next(&mut self) -> io::Result<Option<Block<'_, T>>> {
        self.tape.block(&mut self.place)
    }
}

pub struct Block<'a, T>(Words<'a>, PhantomData<T>);

impl<T: Spilled> Iterator for Block<'_, T> {
    type Item = T;

    #[inline(always)]
    fn next(&mut self) -> Option<T> {
        if self.0.is_empty() { None } else { Some(T::read(&mut self.0)) }
    }
}

/// Reads a tape an item at a time.
pub struct Cursor<T> {
    tape: Tape<T>,
    place: Place,
    /// The next is the last.
    items: Vec<T>,
}

impl<T: Spilled> Cursor<T> {
    #[inline]
    pub fn next(&mut self) -> io::Result<Option<T>> {
        while self.items.is_empty() && self.place.offset.is_some() {
            self.read_block()?;
        }
        Ok(self.items.pop())
    }

    #[inline(never)]
    fn read_block(&mut self) -> io::Result<()> {
        if let Some(block) = self.tape.block(&mut self.place)? {
            self.items.extend(block);
        }
        if self.place.direction == Direction::Forward {
            self.items.reverse();
        }
        Ok(())
    }
}
