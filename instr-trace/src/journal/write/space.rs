//! The disk space of a journal. It is allocated ahead of use, and never takes the last of the disk.

use std::fs::{self, DirEntry};
use std::io;

use crate::journal::Store;
use crate::journal::format::block::ALIGNMENT;

/// The file doubles, but by no more than this. Allocating ahead makes writes cheaper.
const MAX_GROWTH: u64 = 16 << 20;

/// One part in this many of the space that is free at the start is left to the program. That is
/// a little more than the tenth that is promised, for the first pages of journals that start late.
const RESERVED_PART: u64 = 9;

/// The journal allocates ahead at most one part in this many of the space that it may still take,
/// since other processes may be doing the same.
const AHEAD_PART: u64 = 64;

/// So that a thousand ranks don't each open the journals of all.
const MAX_NEIGHBORS: usize = 64;

#[derive(Default)]
pub(super) struct Space {
    pub used: u64,
    pub allocated: u64,
    /// The bytes that must stay free on the disk.
    reserved: u64,
    /// The error for reaching `reserved`. It is made early, since a signal handler may get there.
    refusal: Option<io::Error>,
}

impl Space {
    /// From now on, leaves the program its part of the space that is free.
    pub fn reserve_for_program(&mut self, store: &Store) {
        let Some(free) = store.free_bytes() else { return };
        // A process that starts late must not take what the earlier ones have left.
        self.reserved = (free + bytes_of_running_neighbors(store)) / RESERVED_PART;
        let reason = format!(
            "No space left on the disk but the {:.1} MB that are kept for the program",
            self.reserved as f64 / 1e6
        );
        self.refusal = Some(io::Error::new(io::ErrorKind::StorageFull, reason));
    }

    /// Takes the file's first `bytes`. Returns false if they had to stay without disk blocks: a disk
    /// that is nearly full must not keep the program from starting.
    pub fn take_first(&mut self, store: &Store, bytes: u64) -> io::Result<bool> {
        let has_blocks = self.grow_ahead(store, bytes)?;
        if !has_blocks {
            store.with_file(|file| file.set_len(bytes)).transpose()?;
        }
        (self.used, self.allocated) = (bytes, self.allocated.max(bytes));
        Ok(has_blocks)
    }

    /// Returns the offset of `bytes` that have their disk blocks.
    pub fn take(&mut self, store: &Store, bytes: u64) -> io::Result<u64> {
        let (start, end) = (self.used, self.used + bytes.next_multiple_of(ALIGNMENT));
        if end > self.allocated && !self.grow_ahead(store, end)? {
            return Err(self.refusal.take().unwrap_or(io::ErrorKind::StorageFull.into()));
        }
        self.used = end;
        Ok(start)
    }

    /// Like `grow`, and further where there is room.
    fn grow_ahead(&mut self, store: &Store, size: u64) -> io::Result<bool> {
        let ahead = size.min(MAX_GROWTH).min(self.room(store).unwrap_or(0) / AHEAD_PART);
        Ok(self.grow(store, size + ahead).unwrap_or(false) || self.grow(store, size)?)
    }

    /// Returns false, having taken nothing, if that would leave less than what is reserved.
    fn grow(&mut self, store: &Store, size: u64) -> io::Result<bool> {
        if self.room(store).is_none_or(|room| room < size - self.allocated) {
            return Ok(false);
        }
        // Another process may have counted on the same room.
        let grown = store.allocate(self.allocated..size).map(|()| self.room(store).is_some());
        match grown {
            Ok(true) => self.allocated = size,
            _ => _ = store.with_file(|file| file.set_len(self.allocated)),
        }
        grown
    }

    /// How much may still be taken. `None` if less than what is reserved is free.
    fn room(&self, store: &Store) -> Option<u64> {
        let free = (self.reserved > 0).then(|| store.free_bytes()).flatten();
        free.unwrap_or(u64::MAX).checked_sub(self.reserved)
    }
}

/// The size of the other journals in the folder whose processes still run.
fn bytes_of_running_neighbors(store: &Store) -> u64 {
    let entries = store.path().and_then(|path| fs::read_dir(path.parent()?).ok());
    let is_neighbor = |entry: &DirEntry| {
        let path = entry.path();
        path.extension().is_some_and(|it| it == "journal") && Some(&*path) != store.path()
    };
    let size_if_running = |entry: DirEntry| {
        // A tracer that is just starting takes its lock before it writes anything, and must get it.
        let size = Some(entry.metadata().ok()?.len()).filter(|&size| size > 0)?;
        (Store::open(&entry.path()).err()?.kind() == io::ErrorKind::ResourceBusy).then_some(size)
    };
    let neighbors = entries.into_iter().flatten().flatten().filter(is_neighbor);
    neighbors.take(MAX_NEIGHBORS).filter_map(size_if_running).sum()
}
