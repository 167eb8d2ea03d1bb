//! The journal while it is written: threads append to windows, and full ones are sealed as blocks.
//!
//! Appending to a window and sealing it allocate no memory, so a signal handler may do both.

use std::fs;
use std::io;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};

use super::pool::Pool;
use super::space::Space;
use crate::journal::format::block::{self, ALIGNMENT, BlockKind, Header, Stream};
use crate::journal::format::entry_frame::Numbering;
use crate::journal::format::record::{self, Context, Head, MAX_FRAME, Stamp};
use crate::journal::{Entry, FileHeader, FileIdentity, Store, Window};
use crate::os::counter::{Reading, TickSource};
use crate::os::{self, shared_buffer};
use crate::sync::{lock, lock_or_give_up};

/// The words of records that an empty window holds.
const CAPACITY: usize = shared_buffer::WORDS - Header::WORDS;

/// A journal that is being written.
pub struct Journal {
    /// An empty one takes its place when it is removed, so that no handle keeps the file open.
    pub(super) store: RwLock<Arc<Store>>,
    pub(super) ticks: TickSource,
    header: Mutex<FileHeader>,
    pub(super) space: Mutex<Space>,
    /// Whether blocks are still taken. Sealing holds it shared, and closing exclusively.
    pub(super) open: RwLock<bool>,
    /// Held while a window is made, which allocates, and before `open` is taken exclusively. A call
    /// inside a locked allocator would otherwise queue for `open` behind a thread that waits for it.
    pub(super) adding_window: Mutex<()>,
    /// Set in place of `open` by a signal handler, which can't wait for that lock.
    pub(super) is_frozen: AtomicBool,
    pub(super) pool: Mutex<Pool>,
    pub(super) catalog: Mutex<Option<(Window, Numbering)>>,
    pub(super) has_unmapped_windows: AtomicBool,
    /// Whether the catalog's window has entries that were not yet written back.
    has_new_entries: AtomicBool,
    /// Why the file stopped growing. Nothing is tried after that, so that no stream has a gap.
    failure: OnceLock<io::Error>,
    lost: AtomicU64,
    /// Whether a program records into it, whose user must hear at once that it is full.
    is_live: bool,
}

impl Journal {
    fn new(store: Store, ticks: TickSource, start: Reading) -> Self {
        Self {
            store: RwLock::new(Arc::new(store)),
            ticks,
            header: Mutex::new(FileHeader { start, ..FileHeader::default() }),
            space: Mutex::default(),
            open: RwLock::new(true),
            adding_window: Mutex::default(),
            is_frozen: AtomicBool::new(false),
            pool: Mutex::default(),
            catalog: Mutex::default(),
            has_unmapped_windows: AtomicBool::new(false),
            has_new_entries: AtomicBool::new(false),
            failure: OnceLock::new(),
            lost: AtomicU64::new(0),
            is_live: false,
        }
    }

    /// One that takes nothing, and so can't fail.
    pub fn closed() -> Self {
        let unused = Self::new(Store::in_memory(), TickSource::OsClock, Reading::default());
        Self { open: RwLock::new(false), ..unused }
    }

    /// Starts the journal of a running program. It leaves the program part of the disk.
    pub fn start(mut store: Store, ticks: TickSource) -> io::Result<Self> {
        store.move_to_high_descriptor();
        let journal = Self { is_live: true, ..Self::new(store, ticks, ticks.reading()) };
        lock(&journal.space).reserve_for_program(&journal.store());
        journal.with_catalog()
    }

    /// Starts a journal for copies of records, which may take all of the disk.
    pub fn start_temporary(store: Store, ticks: TickSource) -> io::Result<Self> {
        Self::new(store, ticks, ticks.reading()).with_catalog()
    }

    fn with_catalog(self) -> io::Result<Self> {
        let (store, start) = (self.store(), lock(&self.header).start);
        // For as long as the lock is held, nobody takes the journal for a dead process's.
        store.with_file(|file| Ok(os::files::try_lock(file)));
        let has_blocks = lock(&self.space).take_first(&store, ALIGNMENT + window_bytes(&store));
        let add = |it| self.add_window(&mut lock(&self.pool), (ALIGNMENT, it), start);
        match has_blocks.and_then(add) {
            Ok(window) => *lock(&self.catalog) = Some((window, Numbering::default())),
            Err(error) => {
                self.remove();
                return Err(error);
            }
        }
        FileIdentity::of(&store).map(Entry::FileIdentity).inspect(|entry| self.define(entry));
        Ok(self)
    }

    /// Where its bytes are.
    pub fn store(&self) -> Arc<Store> {
        Arc::clone(&self.store.read().unwrap_or_else(PoisonError::into_inner))
    }

    /// Moves the file of a journal that is being written.
    pub fn rename(&self, to: &std::path::Path) -> io::Result<()> {
        let store = self.store();
        fs::rename(store.path().unwrap_or(to), to)?;
        store.note_rename(to);
        let moved = Store::of_file(fs::File::open(to)?, to)?;
        FileIdentity::of(&moved).map(Entry::FileIdentity).inspect(|entry| self.define(entry));
        Ok(())
    }

    /// The number of records that didn't fit, and why.
    pub fn losses(&self) -> Option<(u64, &io::Error)> {
        self.failure.get().map(|error| (self.lost.load(Relaxed), error)).filter(|lost| lost.0 > 0)
    }

    /// Adds an entry to the catalog stream.
    pub fn define(&self, entry: &Entry) {
        let mut catalog = lock(&self.catalog);
        let Some((window, numbering)) = &mut *catalog else { return };
        let bytes = numbering.frame(entry);
        if !window.appender.append(&[], &bytes) {
            self.grow_or_lose(|| {
                let fits = bytes.len() / 8 <= CAPACITY;
                self.seal_and_empty(window, if fits { &[] } else { &bytes })?;
                _ = fits && window.appender.append(&[], &bytes);
                Ok(())
            });
        }
        self.has_new_entries.store(true, SeqCst);
    }

    /// Appends a record to a thread's window, after borrowing one or sealing it as needed.
    pub fn append(
        &self,
        slot: &mut Option<Window>,
        context: Context,
        head: Head,
        stamp: Stamp,
        payload: &[u8],
    ) {
        let words = context.words().len() + MAX_FRAME + payload.len().div_ceil(8);
        if !slot.as_ref().is_some_and(|window| window.has_room(words)) {
            // A record that no window can hold goes at the end of the sealed block.
            let mut oversized = Vec::new();
            if words > CAPACITY {
                record::append_to(&mut oversized, &context.words(), &[]);
                record::frame(head, stamp, payload.len(), |words| {
                    record::append_to(&mut oversized, words, payload)
                });
            }
            let needs_window = slot.is_none() && self.failure.get().is_none();
            let _adding = needs_window.then(|| lock(&self.adding_window));
            let is_lost = self.grow_or_lose(|| self.make_room(slot, words, &oversized));
            slot.iter_mut().filter(|_| is_lost).for_each(Window::cut);
        }
        if let Some(window) = slot.as_mut().filter(|window| window.has_room(words)) {
            window.try_switch_to(context);
            window.try_append(context, head, stamp, payload);
        }
    }

    /// Runs `grow` unless the journal is closed. If that fails or would, a record is lost, and
    /// this returns true.
    fn grow_or_lose(&self, grow: impl FnOnce() -> io::Result<()>) -> bool {
        let open = self.open.read().unwrap_or_else(PoisonError::into_inner);
        let is_lost = *open
            && !self.is_frozen.load(SeqCst)
            && (self.failure.get().is_some() || grow().map_err(|error| self.stop(error)).is_err());
        self.lost.fetch_add(is_lost.into(), Relaxed);
        is_lost
    }

    /// Stops the file from growing, and tells the user.
    fn stop(&self, error: io::Error) {
        if self.is_frozen.load(SeqCst) || !self.fail(error) || !self.is_live {
            return;
        }
        let store = self.store();
        let (Some(path), Some(error)) = (store.path(), self.failure.get()) else { return };
        // Formatting an error of the system would allocate.
        let kind = error.kind();
        let reason = error.get_ref().map_or(&kind as &dyn std::fmt::Display, |reason| reason);
        os::print_line(format_args!(
            "instr: recording stops, since {} can't grow: {reason}. The program runs on. \
             The option `tracing/journal-dir` chooses another disk",
            path.display()
        ));
    }

    /// Returns whether this is the first failure.
    pub(super) fn fail(&self, error: io::Error) -> bool {
        let is_first = self.failure.set(error).is_ok();
        if is_first {
            _ = self.update_header(|header| header.lost = Some(0));
        }
        is_first
    }

    /// Has `slot` hold a window with room for `words`, or else seals `oversized`.
    fn make_room(
        &self,
        slot: &mut Option<Window>,
        words: usize,
        oversized: &[u8],
    ) -> io::Result<()> {
        // What a killed process has sealed must come with its definitions.
        // The pool's holder may be waiting for an allocator that this thread has locked.
        if self.has_unmapped_windows.load(SeqCst)
            && self.store().path().is_some()
            && self.has_new_entries.load(SeqCst)
            && let Some(pool) = lock_or_give_up(&self.pool)
        {
            self.has_new_entries.store(false, SeqCst);
            pool.homes.first().inspect(|catalog| catalog.write_back(&self.store()));
        }
        let (free, new) = (|| lock(&self.pool).free.pop(), || self.new_window());
        let window = match slot {
            Some(window) => window,
            None => slot.insert(free().map_or_else(new, Ok)?),
        };
        if window.has_room(words) { Ok(()) } else { self.seal_and_empty(window, oversized) }
    }

    /// Seals what the window holds, followed by `more`.
    fn seal_and_empty(&self, window: &mut Window, more: &[u8]) -> io::Result<()> {
        let stream = window.stream;
        window.appender.drain(Header::WORDS, |index, body| {
            match more {
                [] => self.seal(BlockKind::Block, stream, index, body)?,
                _ => self.seal(BlockKind::Block, stream, index, &[body, more].concat())?,
            }
            // The reader of a frozen journal may not have seen this block, and reads the window.
            if self.is_frozen.load(SeqCst) {
                Err(io::ErrorKind::Interrupted.into())
            } else {
                Ok(())
            }
        })?;
        window.restart();
        Ok(())
    }

    /// Has `slot` hold a window that is empty. Its next record may then be older than those that
    /// another thread has left in it.
    pub fn begin_block(&self, slot: &mut Option<Window>) {
        self.grow_or_lose(|| {
            self.make_room(slot, 0, &[])?;
            let used = slot.as_mut().filter(|window| !window.is_empty());
            used.map_or(Ok(()), |window| self.seal_and_empty(window, &[]))
        });
    }

    /// Returns a window to the pool, for the next thread to carry on in.
    pub fn give_back(&self, window: Window) {
        lock(&self.pool).free.push(window);
    }

    fn new_window(&self) -> io::Result<Window> {
        let mut pool = lock(&self.pool);
        let offset = self.reserve(window_bytes(&self.store()))?;
        self.add_window(&mut pool, (offset, true), self.ticks.reading())
    }

    fn add_window(&self, pool: &mut Pool, home: (u64, bool), now: Reading) -> io::Result<Window> {
        let window = pool.add(&self.store(), home, now)?;
        self.has_unmapped_windows
            .fetch_or(pool.homes.last().is_some_and(|it| !it.is_mapped), SeqCst);
        self.update_header(|header| header.streams = window.stream.0 + 1)?;
        Ok(window)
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
        let header = Header { words, index, stream, kind, reading, checksum };
        let (store, offset) = (self.store(), self.reserve(header.bytes())?);
        // The header goes last, so that a block which a kill has torn is no block.
        store.write_at(body, offset + Header::BYTES as u64)?;
        store.write_at(&header.to_bytes(), offset)
    }

    pub(super) fn update_header(&self, change: impl FnOnce(&mut FileHeader)) -> io::Result<()> {
        let mut header = lock(&self.header);
        change(&mut header);
        self.store().write_at(&header.to_bytes(), 0)
    }

    fn reserve(&self, bytes: u64) -> io::Result<u64> {
        lock(&self.space).take(&self.store(), bytes)
    }
}

/// The room that a window takes in the store: none if that is memory too.
fn window_bytes(store: &Store) -> u64 {
    store.path().map_or(0, |_| block::WINDOW_BYTES)
}
