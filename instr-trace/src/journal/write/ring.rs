//! The layout of a bounded journal: an area for the windows, and then a ring of blocks.
//!
//! Blocks are overwritten in the order in which they were written. So if a checkpoint is intact,
//! all that followed it is, and the ring takes care always to have such a checkpoint.

use std::ops::Range;

use crate::journal::format::block::{ALIGNMENT, FIRST_OFFSET, WINDOW_BYTES};

/// The windows get a quarter of the journal, but no more than this.
const MAX_WINDOW_AREA: u64 = 32 << 20;
/// A checkpoint is due whenever one part in this many of the ring was written. So up to that part
/// is of no use at any moment.
const CHECKPOINT_PART: u64 = 8;
/// No block may take more of the ring than one part in this many.
const BLOCK_PART: u64 = 5;

pub(super) struct Ring {
    /// What is left of the windows' area, and the size of the whole area.
    free: Range<u64>,
    window_area: u64,
    blocks: Range<u64>,
    next: u64,
    /// The bytes from the start of the last checkpoint to `next`, and the size of that checkpoint.
    since_checkpoint: u64,
    checkpoint_bytes: u64,
    /// How many times the blocks have gone round.
    pub laps: f64,
    /// The size that the file may reach. It only grows if what is alive at once needs more.
    pub end: u64,
}

impl Ring {
    pub fn new(size: u64) -> Self {
        let aligned = |bytes: u64| bytes / FIRST_OFFSET * FIRST_OFFSET;
        let (window_area, end) = (aligned(size / 4).min(MAX_WINDOW_AREA), aligned(size));
        let start = FIRST_OFFSET + window_area;
        Self {
            free: FIRST_OFFSET..start,
            window_area,
            blocks: start..end,
            next: start,
            since_checkpoint: 0,
            checkpoint_bytes: 0,
            laps: 0.0,
            end,
        }
    }

    /// A larger block makes the file grow.
    pub fn max_block(&self) -> u64 {
        (self.blocks.end - self.blocks.start) / BLOCK_PART
    }

    pub fn max_window(&self) -> u64 {
        (1 << (self.window_area / 16).ilog2()).min(WINDOW_BYTES)
    }

    /// Whether a window may grow to `bytes`. The fuller the area is, the smaller windows stay, so
    /// that threads which come later find room too.
    pub fn allows_window(&self, bytes: u64) -> bool {
        let eighths_to_leave = match self.max_window() / bytes {
            0..=1 => 6,
            2..=4 => 4,
            5..=16 => 2,
            _ => 1,
        };
        self.free.start + bytes + self.window_area / 8 * eighths_to_leave <= self.free.end
    }

    /// The offset of a new window.
    pub fn take_window(&mut self, bytes: u64) -> u64 {
        if self.free.start + bytes > self.free.end {
            self.free = self.extend(bytes.max(self.window_area / 8));
        }
        self.free.start += bytes;
        self.free.start - bytes
    }

    pub fn needs_checkpoint(&self) -> bool {
        let size = self.blocks.end - self.blocks.start;
        // The other half has room for the next checkpoint, and for the end that this may skip.
        self.since_checkpoint >= (3 * self.checkpoint_bytes).clamp(size / CHECKPOINT_PART, size / 2)
    }

    /// The offset of the next block.
    pub fn take_block(&mut self, bytes: u64, is_checkpoint: bool) -> u64 {
        let size = self.blocks.end - self.blocks.start;
        let skipped =
            if self.next + bytes > self.blocks.end { self.blocks.end - self.next } else { 0 };
        if bytes > self.max_block() && is_checkpoint && self.blocks.end == self.end {
            // The ring only gains what it lacks. Older checkpoints aren't needed after this one.
            self.next = self.end;
            self.blocks.end = self.extend((BLOCK_PART * bytes - size).max(bytes)).end;
        } else if bytes > self.max_block() || self.since_checkpoint + skipped + bytes > size {
            self.blocks = self.extend(size.max(2 * BLOCK_PART * bytes));
            (self.next, self.since_checkpoint) = (self.blocks.start, 0);
        } else if self.next + bytes > self.blocks.end {
            (self.next, self.since_checkpoint) =
                (self.blocks.start, self.since_checkpoint + skipped);
        }
        self.laps += (skipped + bytes) as f64 / size as f64;
        if is_checkpoint {
            (self.since_checkpoint, self.checkpoint_bytes) = (0, bytes);
        }
        (self.next, self.since_checkpoint) = (self.next + bytes, self.since_checkpoint + bytes);
        self.next - bytes
    }

    fn extend(&mut self, bytes: u64) -> Range<u64> {
        let start = self.end;
        self.end += bytes.next_multiple_of(ALIGNMENT);
        start..self.end
    }
}
