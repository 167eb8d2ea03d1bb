//! The journal while it is written: a pool of mapped windows, and the blocks sealed from them.

use std::fs;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};

use crate::journal::format::block::{self, ALIGNMENT, Header, Role, Stream};
use crate::journal::format::entry_frame::Numbering;
use crate::journal::format::record::{self, Context, Epoch, Head, MAX_FRAME, Stamp};
use crate::journal::{Birthplace, Entry, FileHeader, Snapshot, Store, Window};
use crate::os;
use crate::os::counter::{Reading, TickSource};
use crate::os::shared_buffer::{self, Appender, SharedBuffer};
use crate::sync::lock;

/// The file doubles, but by no more than this. Allocating ahead makes writes cheaper.
const MAX_GROWTH: u64 = 16 << 20;

pub struct Journal {
    /// An empty one takes its place when it is removed, so that no handle keeps the file open.
    store: Mutex<Arc<Store>>,
    ticks: TickSource,
    header: Mutex<FileHeader>,
    space: Mutex<Space>,
    /// Whether blocks are still taken. Sealing holds it shared, and closing exclusively.
    open: RwLock<bool>,
    pool: Mutex<Pool>,
    catalog: Mutex<Option<(Window, Numbering)>>,
    /// Why the file stopped growing. Nothing is tried after that, so that no stream has a gap.
    failure: OnceLock<io::Error>,
    lost: AtomicU64,
}

struct Space {
    used: u64,
    allocated: u64,
}

#[derive(Default)]
struct Pool {
    free: Vec<Window>,
    all: Vec<Arc<SharedBuffer>>,
    /// Where they lie in the file, in order.
    homes: Vec<u64>,
}

impl Journal {
    fn new(store: Store, ticks: TickSource, start: Reading) -> Self {
        Self {
            store: Mutex::new(Arc::new(store)),
            ticks,
            header: Mutex::new(FileHeader { start, ..FileHeader::default() }),
            space: Mutex::new(Space { used: 0, allocated: 0 }),
            open: RwLock::new(true),
            pool: Mutex::default(),
            catalog: Mutex::default(),
            failure: OnceLock::new(),
            lost: AtomicU64::new(0),
        }
    }

    /// One that takes nothing, and so can't fail.
    pub fn closed() -> Self {
        let unused = Self::new(Store::in_memory(), TickSource::OsClock, Reading::default());
        Self { open: RwLock::new(false), ..unused }
    }

    pub fn start(store: Store, ticks: TickSource) -> io::Result<Self> {
        // For as long as the lock is held, nobody takes the journal for a dead process's.
        store.file().map(os::files::try_lock);
        let (birthplace, start) = (Birthplace::of(&store), ticks.reading());
        let journal = Self::new(store, ticks, start);
        match journal.reserve(FileHeader::BYTES as u64).and_then(|_| journal.new_window(start)) {
            Ok(window) => *lock(&journal.catalog) = Some((window, Numbering::default())),
            Err(error) => {
                journal.remove();
                return Err(error);
            }
        }
        birthplace.map(Entry::Birthplace).inspect(|entry| journal.define(entry));
        Ok(journal)
    }

    pub fn store(&self) -> Arc<Store> {
        Arc::clone(&lock(&self.store))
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
            self.grow_or_lose(|| self.append_sealing(window, &bytes).map(drop));
        }
    }

    /// Appends a record to a thread's window, after borrowing one or sealing it as needed.
    pub fn append(
        &self,
        window: &mut Option<Window>,
        context: Context,
        head: Head,
        stamp: Stamp,
        payload: &[u8],
    ) {
        let words = context.words().len() + MAX_FRAME + payload.len().div_ceil(8);
        if !window.as_ref().is_some_and(|window| window.has_room(words)) {
            let append = || self.append_when_full(window, context, head, stamp, payload);
            if let (true, Some(window)) = (self.grow_or_lose(append), window) {
                window.cut();
            }
        } else if let Some(window) = window {
            window.try_switch_to(context);
            window.try_append(context, head, stamp, payload);
        }
    }

    /// Runs `append` unless the journal is closed. If that fails or would, a record is lost, and
    /// this returns true.
    fn grow_or_lose(&self, append: impl FnOnce() -> io::Result<()>) -> bool {
        let open = self.open.read().unwrap_or_else(PoisonError::into_inner);
        let is_lost =
            *open && (self.failure.get().is_some() || append().map_err(|e| self.fail(e)).is_err());
        self.lost.fetch_add(is_lost.into(), Relaxed);
        is_lost
    }

    fn fail(&self, error: io::Error) {
        if self.failure.set(error).is_ok() {
            _ = self.update_header(|header| header.lost = Some(0));
        }
    }

    fn append_when_full(
        &self,
        slot: &mut Option<Window>,
        context: Context,
        head: Head,
        stamp: Stamp,
        payload: &[u8],
    ) -> io::Result<()> {
        let (free, new) =
            (|| lock(&self.pool).free.pop(), || self.new_window(self.ticks.reading()));
        let window = match slot {
            Some(window) => window,
            None => slot.insert(free().map_or_else(new, Ok)?),
        };
        let mut record = Vec::new();
        record::append_to(&mut record, &context.words(), &[]);
        record::frame(head, stamp, payload.len(), |words| {
            record::append_to(&mut record, words, payload)
        });
        let is_in_window = self.append_sealing(window, &record)?;
        window.epoch = Epoch::NONE;
        window.context = if is_in_window { context } else { Context::default() };
        Ok(())
    }

    /// Appends whole words, after sealing the window if they don't fit. Returns false if no window
    /// could hold them, so that they went into that block.
    fn append_sealing(&self, window: &mut Window, bytes: &[u8]) -> io::Result<bool> {
        let is_huge = bytes.len() / 8 > shared_buffer::WORDS - Header::WORDS;
        if !window.appender.has_room(bytes.len() / 8) {
            let stream = window.stream;
            window.appender.drain(Header::WORDS, |index, body| match is_huge {
                true => self.seal(Role::Block, stream, index, &[body, bytes].concat()),
                false => self.seal(Role::Block, stream, index, body),
            })?;
        }
        Ok(window.appender.append(&[], bytes))
    }

    pub fn give_back(&self, window: Window) {
        lock(&self.pool).free.push(window);
    }

    fn new_window(&self, reading: Reading) -> io::Result<Window> {
        let mut pool = lock(&self.pool);
        let store = self.store();
        // A window in memory takes no room in the store.
        let home = self.reserve(store.path().map_or(0, |_| block::WINDOW_BYTES))?;
        let mut appender = Appender::new(store.file(), home)?;
        let stream = Stream(pool.all.len() as u32);
        // The appender writes the first word, which is its mark.
        appender.append(&[], &Header::of_window(stream, reading).to_bytes()[8..]);
        pool.all.push(Arc::clone(appender.buffer()));
        pool.homes.push(home);
        self.update_header(|header| header.streams = stream.0 + 1)?;
        Ok(Window {
            appender,
            stream,
            context: Context::default(),
            epoch: Epoch::NONE,
            is_cut: false,
        })
    }

    fn seal(&self, role: Role, stream: Stream, index: u32, body: &[u8]) -> io::Result<()> {
        let words = u32::try_from(Header::WORDS + body.len() / 8).map_err(io::Error::other)?;
        let (reading, checksum) = (self.ticks.reading(), block::checksum(body));
        let header = Header { words, index, stream, role, reading, checksum };
        let (store, offset) = (self.store(), self.reserve(header.bytes())?);
        // The header goes last, so that a block which a kill has torn is no block.
        store.write_at(body, offset + Header::BYTES as u64)?;
        store.write_at(&header.to_bytes(), offset)
    }

    fn update_header(&self, change: impl FnOnce(&mut FileHeader)) -> io::Result<()> {
        let mut header = lock(&self.header);
        change(&mut header);
        self.store().write_at(&header.to_bytes(), 0)
    }

    /// Returns the offset of `bytes` that have their disk blocks.
    fn reserve(&self, bytes: u64) -> io::Result<u64> {
        let mut space = lock(&self.space);
        let (start, end) = (space.used, space.used + bytes.next_multiple_of(ALIGNMENT));
        if end > space.allocated {
            let grow_to = |size| self.store().allocate(space.allocated..size).map(|()| size);
            space.allocated = grow_to(end + end.min(MAX_GROWTH)).or_else(|_| grow_to(end))?;
        }
        space.used = end;
        Ok(start)
    }

    /// Seals a copy of all that is published, without waiting for the threads. They carry on in
    /// their windows, whose later blocks take the place of these.
    pub fn snapshot(&self) -> Snapshot {
        let _no_sealing = self.open.write().unwrap_or_else(PoisonError::into_inner);
        self.seal_windows(Role::Block)
    }

    /// Like `snapshot`, but takes no more blocks.
    pub fn close(&self) -> Snapshot {
        let mut open = self.open.write().unwrap_or_else(PoisonError::into_inner);
        *open = false;
        let snapshot = self.seal_windows(Role::LastBlock);
        // Neither failure harms a record.
        _ = self.store().file().map(|file| file.set_len(snapshot.length));
        _ = self.update_header(|header| {
            header.final_length = (!snapshot.needs_windows).then_some(snapshot.length);
            header.lost = self.losses().map(|(lost, _)| lost);
        });
        snapshot
    }

    fn seal_windows(&self, role: Role) -> Snapshot {
        let (pool, mut needs_windows) = (lock(&self.pool), false);
        // The catalog is the first window. It goes last, so that it defines all that the others use.
        for (stream, window) in pool.all.iter().enumerate().rev() {
            let (index, body) = window.snapshot(Header::WORDS);
            if let Err(error) = self.seal(role, Stream(stream as u32), index, &body) {
                // The window will be read, so no thread may empty it any more.
                self.fail(error);
                needs_windows = true;
            }
        }
        Snapshot { length: lock(&self.space).used, needs_windows }
    }

    /// Leaves the closed file for others to read. `is_delivered` if its outputs were written.
    pub fn keep(&self, is_delivered: bool) {
        _ = self.update_header(|header| header.is_delivered = is_delivered);
        _ = self.store().file().map(fs::File::unlock);
    }

    /// Removes and closes the file. Threads may keep its windows mapped for long, so all else in it
    /// is freed at once.
    pub fn remove(&self) {
        let store = std::mem::replace(&mut *lock(&self.store), Arc::new(Store::in_memory()));
        let homes = std::mem::take(&mut *lock(&self.pool)).homes;
        *lock(&self.catalog) = None;
        if let (Some(path), Some(file)) = (store.path(), store.file()) {
            _ = fs::remove_file(path);
            let ends = homes.iter().skip(1).copied().chain([lock(&self.space).allocated]);
            homes
                .iter()
                .zip(ends)
                .for_each(|(home, end)| os::release(file, home + block::WINDOW_BYTES..end));
        }
    }
}
