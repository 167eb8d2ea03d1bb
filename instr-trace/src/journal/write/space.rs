//! The disk space of a journal. It is allocated ahead of use, and never takes the last of the disk.

use std::fs::{self, DirEntry};
use std::io;

use super::ring::Ring;
use crate::journal::Store;
use crate::journal::format::block::{ALIGNMENT, FIRST_OFFSET, WINDOW_BYTES};

/// The file grows by an eighth, but by no more than this. Allocating ahead makes writes cheaper.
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
    /// `None` if the journal only grows.
    ring: Option<Ring>,
    /// The size that was asked for, until the user is told that the ring has outgrown it.
    limit: Option<u64>,
}

impl Space {
    /// The space of a journal that stays within `limit`, if there is one.
    pub fn within(limit: Option<u64>) -> Self {
        Self { ring: limit.map(Ring::new), limit, ..Self::default() }
    }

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

    /// Takes the file's header and the catalog's window. Returns the size of that, and false if they
    /// had to stay without disk blocks: a disk that is nearly full must not keep the program from
    /// starting.
    pub fn take_first(&mut self, store: &Store) -> io::Result<(u64, bool)> {
        let window = self.max_window();
        self.ring.as_mut().map(|ring| ring.take_window(window));
        let bytes = FIRST_OFFSET + store.path().map_or(0, |_| window);
        let has_blocks = self.grow_ahead(store, bytes)?;
        if !has_blocks {
            store.with_file(|file| file.set_len(bytes)).transpose()?;
        }
        (self.used, self.allocated) = (bytes, self.allocated.max(bytes));
        Ok((window, has_blocks))
    }

    pub fn max_window(&self) -> u64 {
        self.ring.as_ref().map_or(WINDOW_BYTES, Ring::max_window)
    }

    pub fn max_block(&self) -> u64 {
        self.ring.as_ref().map_or(u64::MAX, Ring::max_block)
    }

    /// Whether a window may grow to `bytes`.
    pub fn allows_window(&self, bytes: u64) -> bool {
        self.ring.as_ref().is_none_or(|ring| ring.allows_window(bytes))
    }

    pub fn laps(&self) -> f64 {
        self.ring.as_ref().map_or(0.0, |ring| ring.laps)
    }

    pub fn needs_checkpoint(&self) -> bool {
        self.ring.as_ref().is_some_and(Ring::needs_checkpoint)
    }

    /// The size that was asked for, the first time that this is called after the ring outgrew it.
    pub fn take_broken_limit(&mut self) -> Option<u64> {
        self.limit.take_if(|limit| self.ring.as_ref().is_some_and(|ring| ring.end > *limit))
    }

    /// Adds the reason to an error of this type's own. Only the journal's first failure has it.
    pub fn explain(&mut self, error: io::Error) -> io::Error {
        let is_own = error.kind() == io::ErrorKind::StorageFull && error.raw_os_error().is_none();
        self.refusal.take_if(|_| is_own).unwrap_or(error)
    }

    /// Returns the offset of a window. It takes no room in a store that is memory too.
    pub fn take_window(&mut self, store: &Store, bytes: u64) -> io::Result<u64> {
        let offset = self.ring.as_mut().map_or(self.used, |ring| ring.take_window(bytes));
        self.take(store, offset, store.path().map_or(0, |_| bytes))
    }

    /// Returns the offset of a block.
    pub fn take_block(
        &mut self,
        store: &Store,
        bytes: u64,
        is_checkpoint: bool,
    ) -> io::Result<u64> {
        let offset = self.ring.as_mut().map_or(self.used, |it| it.take_block(bytes, is_checkpoint));
        self.take(store, offset, bytes)
    }

    /// Gives `bytes` at `offset` their disk blocks, and returns the offset.
    fn take(&mut self, store: &Store, offset: u64, bytes: u64) -> io::Result<u64> {
        let end = offset + bytes.next_multiple_of(ALIGNMENT);
        if end > self.allocated && !self.grow_ahead(store, end)? {
            return Err(io::ErrorKind::StorageFull.into());
        }
        self.used = self.used.max(end);
        Ok(offset)
    }

    /// Like `grow`, and further where there is room.
    fn grow_ahead(&mut self, store: &Store, size: u64) -> io::Result<bool> {
        let ahead = (size / 8).min(MAX_GROWTH).min(self.room(store).unwrap_or(0) / AHEAD_PART);
        let ahead = self.ring.as_ref().map_or(ahead, |ring| ahead.min(ring.end - size));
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
