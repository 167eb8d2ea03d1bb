//! The journal while it is written: threads append to windows, and full ones are sealed as blocks.
//!
//! Appending to a window and sealing it allocate no memory, so a signal handler may do both.

use std::fs;
use std::io;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};

use super::pool::{self, Pool};
use super::space::Space;
use crate::journal::follow::Follower;
use crate::journal::format::block::FIRST_OFFSET;
use crate::journal::format::entry_frame::Numbering;
use crate::journal::format::record::{self, Context, Head, MAX_FRAME, Stamp};
use crate::journal::{Entry, FileHeader, FileIdentity, Moment, Store, Window};
use crate::model::Definition;
use crate::options::Options;
use crate::os;
use crate::os::counter::{Reading, TickSource};
use crate::sync::{lock, lock_or_give_up};

/// The size of a new window, so that a thread which records little takes little room.
const FIRST_WINDOW_BYTES: u64 = 1024;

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
    /// Whether new blocks overwrite the oldest.
    pub(super) is_bounded: bool,
    pub(super) follower: Option<Mutex<Follower>>,
    /// How many checkpoints were written.
    pub(super) checkpoints: AtomicU32,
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
            is_bounded: false,
            follower: None,
            checkpoints: AtomicU32::new(0),
        }
    }

    /// One that takes nothing, and so can't fail.
    pub fn closed() -> Self {
        let unused = Self::new(Store::in_memory(), TickSource::OsClock, Reading::default());
        Self { open: RwLock::new(false), ..unused }
    }

    /// Starts the journal of a running program. It leaves the program part of the disk.
    pub fn start(mut store: Store, ticks: TickSource, options: &Options) -> io::Result<Self> {
        store.move_to_high_descriptor();
        let (limit, start) = (options.keep_last.map(|size| size.0), ticks.reading());
        let space = Space::within(limit);
        let journal = Self {
            is_live: true,
            is_bounded: limit.is_some(),
            follower: Follower::new(options, space.max_block(), (ticks, start)).map(Mutex::new),
            space: Mutex::new(space),
            ..Self::new(store, ticks, start)
        };
        lock(&journal.header).is_bounded = journal.is_bounded;
        lock(&journal.space).reserve_for_program(&journal.store());
        let journal = journal.with_catalog()?;
        // Without it, a reader takes the last record for the present.
        _ = journal.store().path().map(|_| Moment::now().write(&journal.store()));
        Ok(journal)
    }

    /// The least bound that a journal with these definitions can keep. Each checkpoint holds them
    /// all, may take a seventh of the journal, and needs a fifth of that for what is open.
    pub fn smallest_bound(definitions: impl Iterator<Item = Definition>) -> u64 {
        const OTHER_ENTRIES_BYTES: usize = 2048;
        let mut numbering = Numbering::default();
        let bytes = definitions.map(|it| numbering.frame(&Entry::Definition(it)).len());
        9 * (bytes.sum::<usize>() + OTHER_ENTRIES_BYTES) as u64
    }

    /// Starts a journal for copies of records, which may take all of the disk.
    pub fn start_temporary(store: Store, ticks: TickSource) -> io::Result<Self> {
        Self::new(store, ticks, ticks.reading()).with_catalog()
    }

    fn with_catalog(self) -> io::Result<Self> {
        let (store, start) = (self.store(), lock(&self.header).start);
        // For as long as the lock is held, nobody takes the journal for a dead process's.
        store.with_file(|file| Ok(os::files::try_lock(file)));
        let first = lock(&self.space).take_first(&store);
        let add = |(bytes, has_blocks)| {
            self.add_window(&mut lock(&self.pool), (FIRST_OFFSET, bytes), has_blocks, start)
        };
        match first.and_then(add) {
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
                let fits = window.can_hold(bytes.len() / 8);
                self.seal_and_empty(window, if fits { &[] } else { &bytes }, true)?;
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
            let needs_window = slot.is_none() && self.failure.get().is_none();
            let _adding = needs_window.then(|| lock(&self.adding_window));
            // A record that the window can't hold goes at the end of the sealed block.
            let mut oversized = Vec::new();
            let is_lost = self.grow_or_lose(|| {
                let window = self.borrow(slot)?;
                let is_full = !window.has_room(words);
                if !is_full && !window.may_be_ahead_of(stamp) {
                    return Ok(());
                }
                if !window.can_hold(words) {
                    record::append_to(&mut oversized, &context.words(), &[]);
                    record::frame(head, stamp, payload.len(), |words| {
                        record::append_to(&mut oversized, words, payload)
                    });
                }
                self.seal_and_empty(window, &oversized, is_full)
            });
            slot.iter_mut().filter(|_| is_lost).for_each(Window::cut);
            if !oversized.is_empty() {
                return;
            }
        }
        if let Some(window) = slot.as_mut().filter(|window| window.has_room(words)) {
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
        let is_first = {
            let mut space = lock(&self.space);
            self.failure.get().is_none() && self.failure.set(space.explain(error)).is_ok()
        };
        if is_first {
            _ = self.update_header(|header| header.lost = Some(0));
        }
        is_first
    }

    /// The window in `slot`, which gets one if it has none.
    fn borrow<'a>(&self, slot: &'a mut Option<Window>) -> io::Result<&'a mut Window> {
        // What a killed process has sealed must come with its definitions.
        // The pool's holder may be waiting for an allocator that this thread has locked.
        if self.has_unmapped_windows.load(SeqCst)
            && self.store().path().is_some()
            && self.has_new_entries.load(SeqCst)
            && let Some(pool) = lock_or_give_up(&self.pool)
        {
            self.has_new_entries.store(false, SeqCst);
            pool.all.first().inspect(|catalog| catalog.write_back(&self.store()));
        }
        let (free, new) = (|| lock(&self.pool).free.pop(), || self.new_window());
        Ok(match slot {
            Some(window) => window,
            None => slot.insert(free().map_or_else(new, Ok)?),
        })
    }

    /// Has `slot` hold a window that is empty. Its next record may then be older than those that
    /// another thread has left in it.
    pub fn begin_block(&self, slot: &mut Option<Window>) {
        self.grow_or_lose(|| {
            let window = self.borrow(slot)?;
            if window.is_empty() { Ok(()) } else { self.seal_and_empty(window, &[], false) }
        });
    }

    /// Returns a window to the pool, for the next thread to carry on in.
    pub fn give_back(&self, mut window: Window) {
        window.returned_at = self.ticks.ticks();
        lock(&self.pool).free.push(window);
    }

    fn new_window(&self) -> io::Result<Window> {
        let mut pool = lock(&self.pool);
        let offset = lock(&self.space).take_window(&self.store(), FIRST_WINDOW_BYTES)?;
        self.tell_if_too_small();
        self.add_window(&mut pool, (offset, FIRST_WINDOW_BYTES), true, self.ticks.reading())
    }

    /// `place` is the window's offset and size.
    fn add_window(
        &self,
        pool: &mut Pool,
        place: (u64, u64),
        has_blocks: bool,
        now: Reading,
    ) -> io::Result<Window> {
        let mapping = pool::map(&self.store(), place, has_blocks)?;
        self.has_unmapped_windows.fetch_or(!mapping.is_shared, SeqCst);
        let window = pool.add(mapping, now);
        if let Some(follower) = &self.follower {
            lock(follower).add_stream(window.appender.buffer())?;
        }
        self.update_header(|header| header.streams = window.stream.0 + 1)?;
        Ok(window)
    }

    pub(super) fn update_header(&self, change: impl FnOnce(&mut FileHeader)) -> io::Result<()> {
        let mut header = lock(&self.header);
        change(&mut header);
        self.store().write_at(&header.to_bytes(), 0)
    }
}
