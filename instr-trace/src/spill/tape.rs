//! A list that is written once, and then read from either end.

use std::collections::VecDeque;
use std::io;
use std::marker::PhantomData;

use super::location::TempFile;
use super::{Location, Spilled, Words};

/// A block ends with the item that takes it past this size.
const BLOCK_BYTES: usize = 63 * 1024;
/// In the file, a block has its length before it and after it.
const LENGTH_BYTES: u64 = 8;

/// A list that is written once, and then read from either end. Only its last block is in memory.
pub struct Tape<T> {
    file: TempFile,
    file_bytes: u64,
    last: Vec<u8>,
    items: PhantomData<T>,
}

impl<T> Default for Tape<T> {
    fn default() -> Self {
        Self::new(Location::TempDir)
    }
}

impl<T> Tape<T> {
    /// An empty tape whose file goes to `location`.
    pub fn new(location: Location) -> Self {
        Self { file: TempFile::new(location), file_bytes: 0, last: Vec::new(), items: PhantomData }
    }

    /// Returns the items so far, and leaves an empty tape with the same location.
    pub(super) fn take(&mut self) -> Self {
        std::mem::replace(self, self.empty_copy())
    }

    pub(super) fn empty_copy(&self) -> Self {
        Self::new(self.file.location.clone())
    }
}

impl<T: Spilled> Tape<T> {
    /// Appends an item.
    #[inline(always)]
    pub fn push(&mut self, item: &T) -> io::Result<()> {
        item.write(&mut self.last);
        if self.last.len() > BLOCK_BYTES && self.file.is_allowed() {
            return self.write_block();
        }
        Ok(())
    }

    #[inline(never)]
    fn write_block(&mut self) -> io::Result<()> {
        let length = (self.last.len() as u64).to_le_bytes();
        self.last.extend(length);
        self.file.write_at(&length, self.file_bytes)?;
        self.file.write_at(&self.last, self.file_bytes + LENGTH_BYTES)?;
        self.file_bytes += LENGTH_BYTES + self.last.len() as u64;
        self.last.clear();
        Ok(())
    }

    fn length_at(&self, offset: u64) -> io::Result<u64> {
        let mut length = [0; LENGTH_BYTES as usize];
        self.file.read_at(&mut length, offset).map(|()| u64::from_le_bytes(length))
    }

    /// Reads the block at `position`, and moves `position` to the next block in its direction.
    fn block<'a>(&'a self, position: &'a mut Position) -> io::Result<Option<Block<'a, T>>> {
        let Some(offset) = position.offset else { return Ok(None) };
        let (mut bytes, mut after) = (&self.last[..], None);
        if offset < self.file_bytes {
            position.buffer.resize(self.length_at(offset)? as usize, 0);
            self.file.read_at(&mut position.buffer, offset + LENGTH_BYTES)?;
            bytes = &position.buffer;
            after = Some(offset + bytes.len() as u64 + 2 * LENGTH_BYTES);
        }
        position.offset = match position.direction {
            Direction::Forward => after,
            Direction::Backward if offset == 0 => None,
            Direction::Backward => {
                Some(offset - self.length_at(offset - LENGTH_BYTES)? - 2 * LENGTH_BYTES)
            }
        };
        Ok(Some(Block(Words::of(bytes), PhantomData)))
    }

    /// Reads the tape forward, a block at a time.
    pub fn blocks(&self) -> Blocks<'_, T> {
        Blocks { tape: self, position: Position::new(0, Direction::Forward) }
    }

    /// Reads the items one by one, from first to last, and keeps the tape.
    pub fn items(&self) -> Items<'_, T> {
        Items { blocks: self.blocks(), unread: VecDeque::new() }
    }

    /// Calls `take` with each item, from first to last.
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

    /// Reads the items from first to last.
    pub fn forward(self) -> Cursor<T> {
        Cursor { position: Position::new(0, Direction::Forward), tape: self, items: Vec::new() }
    }

    /// Reads the items from last to first.
    pub fn backward(self) -> Cursor<T> {
        let position = Position::new(self.file_bytes, Direction::Backward);
        Cursor { position, tape: self, items: Vec::new() }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Forward,
    Backward,
}

/// The position of a reader.
struct Position {
    /// Where its next block starts. The one in memory is at the end of the file.
    offset: Option<u64>,
    direction: Direction,
    buffer: Vec<u8>,
}

impl Position {
    fn new(offset: u64, direction: Direction) -> Self {
        Self { offset: Some(offset), direction, buffer: Vec::new() }
    }
}

/// Reads a tape forward, a block at a time.
pub struct Blocks<'a, T> {
    tape: &'a Tape<T>,
    position: Position,
}

impl<T: Spilled> Blocks<'_, T> {
    /// The next block, or `None` at the end.
    #[allow(clippy::should_implement_trait, reason = "a block borrows from the reader")]
    pub fn next(&mut self) -> io::Result<Option<Block<'_, T>>> {
        self.tape.block(&mut self.position)
    }
}

/// Reads a tape's items one by one.
pub struct Items<'a, T> {
    blocks: Blocks<'a, T>,
    unread: VecDeque<T>,
}

impl<T: Spilled> Items<'_, T> {
    /// The next item, or `None` at the end.
    #[allow(clippy::should_implement_trait, reason = "callers want `?` on each item")]
    pub fn next(&mut self) -> io::Result<Option<T>> {
        while self.unread.is_empty()
            && let Some(block) = self.blocks.next()?
        {
            self.unread.extend(block);
        }
        Ok(self.unread.pop_front())
    }
}

/// An iterator over the items of one block.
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
    position: Position,
    /// The unread items of the current block, in reverse order.
    items: Vec<T>,
}

impl<T: Spilled> Cursor<T> {
    /// The next item, or `None` at the end.
    #[inline]
    #[allow(clippy::should_implement_trait, reason = "callers want `?` on each item")]
    pub fn next(&mut self) -> io::Result<Option<T>> {
        while self.items.is_empty() && self.position.offset.is_some() {
            self.read_block()?;
        }
        Ok(self.items.pop())
    }

    #[inline(never)]
    fn read_block(&mut self) -> io::Result<()> {
        if let Some(block) = self.tape.block(&mut self.position)? {
            self.items.extend(block);
        }
        if self.position.direction == Direction::Forward {
            self.items.reverse();
        }
        Ok(())
    }
}
