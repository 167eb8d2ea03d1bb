//! Copies a full window to a block, and lets its thread carry on: in a larger window, if it may.

use std::io;
use std::sync::atomic::Ordering::SeqCst;

use super::pool::{self, header_for};
use super::{Journal, Window};
use crate::journal::SlowState;
use crate::journal::follow::FullBlock;
use crate::journal::format::block::{self, BlockKind, Header, Stream};
use crate::model::CommunicatorId;
use crate::os;
use crate::os::shared_buffer::Mapping;
use crate::sync::lock;

/// A window that has filled up is replaced by one that is this many times as large.
const GROWTH: u64 = 4;

impl Journal {
    /// Seals what the window holds, followed by `more`, and empties it. `is_full` lets it grow.
    pub(super) fn seal_and_empty(
        &self,
        window: &mut Window,
        more: &[u8],
        is_full: bool,
    ) -> io::Result<()> {
        let stream = window.stream;
        window.appender.contents(Header::WORDS, |index, body| match more {
            [] => self.follow_and_seal(stream, index, body),
            _ => self.follow_and_seal(stream, index, &[body, more].concat()),
        })?;
        // The reader of a frozen journal may not have seen this block, and reads the window.
        if self.is_frozen.load(SeqCst) {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let larger = is_full.then(|| self.larger_mapping(window)).flatten();
        let grows = larger.is_some();
        match larger.or_else(|| window.spare.take()) {
            Some(next) => {
                if self.has_unmapped_windows.load(SeqCst) {
                    pool::write_back(
                        window.appender.buffer(),
                        (stream, window.reading),
                        &self.store(),
                    );
                }
                let header = header_for(&next, stream, window.reading).to_bytes();
                let earlier = window.appender.move_to(next, &header[8..]);
                if grows {
                    self.mark_as_replaced(&earlier, window);
                }
                // The ring will overwrite the block, but a quiet thread's last records stay here.
                window.spare = self.is_bounded.then_some(earlier);
            }
            None => window.appender.drain(Header::WORDS),
        }
        window.restart();
        Ok(())
    }

    /// Keeps the `earlier` memory of a window from passing for the end of its stream, in a file that
    /// is cut short before the new one.
    fn mark_as_replaced(&self, earlier: &Mapping, window: &Window) {
        const LAST_WORD: usize = Header::BYTES - 8;
        let header = header_for(earlier, window.stream, window.reading).replaced().to_bytes();
        let store = self.store();
        // In a store that is memory too, a window has no place of its own.
        if store.path().is_some() {
            // No record depends on the mark.
            _ = store.write_at(&header[LAST_WORD..], earlier.offset + LAST_WORD as u64);
        }
    }

    /// `None` if the window is large enough, or there is no room.
    fn larger_mapping(&self, window: &Window) -> Option<Mapping> {
        let (store, own) = (self.store(), window.appender.capacity() as u64 * 8);
        let mut space = lock(&self.space);
        let bytes = (own * GROWTH).min(space.max_window());
        // In a ring, a thread takes turns between two windows.
        let smaller = match &window.spare {
            Some(spare) => own.min(spare.len() as u64 * 8),
            None if self.is_bounded => 0,
            None => own,
        };
        if smaller >= bytes || !space.allows_window(bytes) {
            return None;
        }
        let offset = space.take_window(&store, bytes).ok()?;
        drop(space);
        let mapping = pool::map(&store, (offset, bytes), true).ok()?;
        self.has_unmapped_windows.fetch_or(!mapping.is_shared, SeqCst);
        Some(mapping)
    }

    fn follow_and_seal(&self, stream: Stream, index: u32, body: &[u8]) -> io::Result<()> {
        let Some(follower) = &self.follower else {
            return self.seal(BlockKind::Block, stream, index, body);
        };
        // The lock also keeps the blocks of a ring in order.
        let mut follower = lock(follower);
        follower.round(Some(FullBlock { stream, body }))?;
        self.seal(BlockKind::Block, stream, index, body)?;
        if lock(&self.space).needs_checkpoint() {
            let index = self.checkpoints.fetch_add(1, SeqCst);
            self.seal(BlockKind::Block, Stream::CHECKPOINTS, index, follower.checkpoint()?)?;
        }
        Ok(())
    }

    pub(super) fn seal(
        &self,
        kind: BlockKind,
        stream: Stream,
        index: u32,
        body: &[u8],
    ) -> io::Result<()> {
        let words = u32::try_from(Header::WORDS + body.len() / 8).map_err(io::Error::other)?;
        let (reading, checksum) = (self.ticks.reading(), block::checksum(body));
        let (header, store) =
            (Header { words, index, stream, kind, reading, checksum }, self.store());
        let offset =
            lock(&self.space).take_block(&store, header.room(), stream == Stream::CHECKPOINTS)?;
        self.tell_if_too_small();
        // The header goes last, so that a block which a kill has torn is no block.
        store.write_at(body, offset + Header::BYTES as u64)?;
        store.write_at(&header.to_bytes(), offset)
    }

    /// Says once that a bounded journal had to grow.
    pub(super) fn tell_if_too_small(&self) {
        if let Some(limit) =
            self.is_bounded.then(|| lock(&self.space).take_broken_limit()).flatten()
        {
            os::print_line(format_args!(
                "instr: the journal outgrows the {limit} bytes of `tracing/keep-last`, which can't \
                 hold the largest record, or what must outlast the stretch: living threads and \
                 containers, open states and links, the tags in use, communicators that aren't \
                 freed, and every call site and name of a state"
            ));
        }
    }

    /// Looks at the new records, and returns a state that breaks a rule of `tracing/snapshot-if`.
    pub fn slow_state(&self) -> Option<SlowState> {
        let mut follower = lock(self.follower.as_ref()?);
        // If this fails, so does the next thread that seals its window, which says so.
        _ = follower.round(None);
        follower.take_slow_state()
    }

    /// Lets a bounded journal forget a communicator that no new call will name.
    pub fn free_communicator(&self, id: CommunicatorId) {
        self.follower.iter().for_each(|follower| lock(follower).free_communicator(id));
    }

    /// How many times a bounded journal has been filled. It stays 0 for any other.
    pub fn laps(&self) -> f64 {
        lock(&self.space).laps()
    }

    /// Whether any state so far has the name that a rule of `tracing/snapshot-if` gives.
    pub fn knows_state_of(&self, rule: usize) -> bool {
        self.follower.as_ref().is_some_and(|follower| lock(follower).knows_state_of(rule))
    }
}
