//! The ways in which a journal is made ready for a reader, and its end.

use std::fs;
use std::mem;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, PoisonError};

use super::Journal;
use crate::journal::format::block::{BlockKind, Header};
use crate::journal::format::last_seen;
use crate::journal::{Snapshot, Store};
use crate::os;
use crate::os::shared_buffer::Mapping;
use crate::sync::{lock, lock_or_give_up};

impl Journal {
    /// Seals a copy of all that is published, without waiting for the threads. They carry on in
    /// their windows, whose later blocks take the place of these.
    pub fn snapshot(&self) -> Snapshot {
        if self.is_bounded && self.store().path().is_some() {
            return self.live_snapshot();
        }
        let _no_new_window = lock(&self.adding_window);
        let _no_sealing = self.open.write().unwrap_or_else(PoisonError::into_inner);
        self.seal_windows(BlockKind::Block)
    }

    /// Has the file read as another process would read it. That keeps no thread from sealing.
    pub fn live_snapshot(&self) -> Snapshot {
        if self.store().path().is_none() {
            return self.snapshot();
        }
        self.save();
        Snapshot::LIVE
    }

    /// Like `snapshot`, but takes no more blocks.
    pub fn close(&self) -> Snapshot {
        let _no_new_window = lock(&self.adding_window);
        let mut open = self.open.write().unwrap_or_else(PoisonError::into_inner);
        *open = false;
        let snapshot = self.seal_windows(BlockKind::LastBlock);
        // Neither failure harms a record.
        self.store().with_file(|file| file.set_len(snapshot.length));
        _ = self.update_header(|header| {
            header.final_length = (!snapshot.needs_windows).then_some(snapshot.length);
            header.lost = self.losses().map(|(lost, _)| lost);
        });
        snapshot
    }

    fn seal_windows(&self, kind: BlockKind) -> Snapshot {
        let (mut pool, store, mut needs_windows) = (lock(&self.pool), self.store(), false);
        // The catalog is the first window. It goes last, so that it defines all that the others use.
        for window in pool.all.iter_mut().rev() {
            let seal = |index, body: &[u8]| {
                let is_new =
                    window.sealed.replace((index, body.len())) != Some((index, body.len()));
                let is_needed = is_new || kind == BlockKind::LastBlock;
                if is_needed { self.seal(kind, window.stream, index, body) } else { Ok(()) }
            };
            if let Err(error) = window.buffer.snapshot(Header::WORDS, seal) {
                window.sealed = None;
                // The window will be read, so no thread may empty it any more.
                self.fail(error);
                window.write_back(&store);
                _ = last_seen::write(&store, self.ticks.reading());
                needs_windows = true;
            }
        }
        Snapshot { length: lock(&self.space).used, needs_windows, is_live: false }
    }

    /// Has the file hold all records so far and the time, for a process that is about to end. It is
    /// async-signal-safe, and recording goes on.
    pub fn save(&self) {
        let Ok(store) = self.store.try_read() else { return };
        if store.path().is_none() {
            return;
        }
        _ = last_seen::write(&store, self.ticks.reading());
        if self.has_unmapped_windows.load(SeqCst)
            && let Some(pool) = lock_or_give_up(&self.pool)
        {
            pool.all.iter().rev().for_each(|window| window.write_back(&store));
        }
    }

    /// Does in a signal handler what `close` does elsewhere: no window is emptied any more, so that
    /// the file can be read like that of a dead process. `None` if there is no file.
    pub fn freeze(&self) -> Option<Snapshot> {
        self.is_frozen.store(true, SeqCst);
        self.save();
        let store = self.store.try_read().ok()?;
        store.path().and(Snapshot::of_file(&store).ok())
    }

    /// Leaves the closed file for others to read. `is_delivered` if its outputs were written.
    pub fn keep(&self, is_delivered: bool) {
        _ = self.update_header(|header| header.is_delivered = is_delivered);
        self.store().with_file(fs::File::unlock);
    }

    /// Removes and closes the file. Threads may keep its windows mapped for long, so all else in it
    /// is freed at once.
    pub fn remove(&self) {
        let empty = Arc::new(Store::in_memory());
        let store =
            mem::replace(&mut *self.store.write().unwrap_or_else(PoisonError::into_inner), empty);
        let windows = mem::take(&mut *lock(&self.pool)).all;
        *lock(&self.catalog) = None;
        let allocated = lock(&self.space).allocated;
        let place = |mapping: &Mapping| (mapping.offset, mapping.offset + mapping.len() as u64 * 8);
        let places = windows.iter().map(|it| it.buffer.peek(1, |mapping, _, _| place(mapping)));
        let mut places = Vec::from_iter(places.chain([(allocated, allocated)]));
        places.sort_unstable();
        store.with_file(|file| {
            _ = store.path().map(fs::remove_file);
            places.windows(2).for_each(|pair| os::release(file, pair[0].1..pair[1].0));
            Ok(())
        });
    }
}
