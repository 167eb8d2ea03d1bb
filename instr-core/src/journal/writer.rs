//! The journal while it is written: a pool of mapped windows, and the blocks sealed from them.

use std::fs;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};

use super::block::{self, ALIGNMENT, Header, Stream};
use super::record::{self, Context, Epoch, Head, Kind, MAX_FRAME, ShortHead, Stamp};
use super::{Entry, Snapshot, Store};
use crate::model::SiteId;
use crate::os;
use crate::os::counter::TickSource;
use crate::os::shared_buffer::{self, Appender, SharedBuffer};
use crate::sync::lock;

/// The file doubles, but by no more than this. Allocating ahead makes writes cheaper.
const MAX_GROWTH: u64 = 16 << 20;

pub(crate) struct Journal {
    /// An empty one takes its place when it is removed, so that no handle keeps the file open.
    store: Mutex<Arc<Store>>,
    ticks: TickSource,
    space: Mutex<Space>,
    /// Whether blocks are still taken. Sealing holds it shared, and closing exclusively.
    open: RwLock<bool>,
    pool: Mutex<Pool>,
    catalog: Mutex<Option<Window>>,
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

/// Where one thread appends. It goes back to the pool as it is, and the next thread carries on.
pub(crate) struct Window {
    appender: Appender,
    /// The context of its last record. No record has the default one.
    context: Context,
    /// That of its short records.
    epoch: Epoch,
}

impl Window {
    /// Makes `context` that of the next record, if there is room to say so.
    pub fn try_switch_to(&mut self, context: Context) -> bool {
        if self.context != context && self.appender.append(&context.words(), &[]) {
            self.context = context;
        }
        self.context == context
    }

    /// Appends a short record in the last one's context, if it fits. This is the hot path.
    #[inline(always)]
    pub fn try_append_short(&mut self, head: ShortHead, ticks: u64, payload: &[[u8; 8]]) -> bool {
        if Epoch::of(ticks) != self.epoch {
            return self.begin_epoch(ticks);
        }
        let (first, word) = (head.word(ticks, payload.len()), u64::from_le_bytes);
        match *payload {
            [] => self.appender.append(&[first], &[]),
            [a] => self.appender.append(&[first, word(a)], &[]),
            [a, b] => self.appender.append(&[first, word(a), word(b)], &[]),
            [a, b, c] => self.appender.append(&[first, word(a), word(b), word(c)], &[]),
            _ => false,
        }
    }

    /// Returns false: the record at hand takes the long way, and the next is short again.
    #[cold]
    #[inline(never)]
    fn begin_epoch(&mut self, ticks: u64) -> bool {
        if self.appender.append(&[Epoch::of(ticks).word()], &[]) {
            self.epoch = Epoch::of(ticks);
        }
        false
    }

    /// Appends a record if it fits and continues the last one's context.
    #[inline(always)]
    pub fn try_append(
        &mut self,
        context: Context,
        head: Head,
        stamp: Stamp,
        payload: &[u8],
    ) -> bool {
        self.context == context
            && record::frame(head, stamp, payload.len(), |words| {
                self.appender.append(words, payload)
            })
    }
}

impl Journal {
    pub fn start(store: Store, ticks: TickSource) -> io::Result<Self> {
        let journal = Self {
            store: Mutex::new(Arc::new(store)),
            ticks,
            space: Mutex::new(Space { used: 0, allocated: 0 }),
            open: RwLock::new(true),
            pool: Mutex::default(),
            catalog: Mutex::default(),
            failure: OnceLock::new(),
            lost: AtomicU64::new(0),
        };
        let header = block::file_header(ticks.reading());
        match journal.write(&header).and_then(|()| journal.new_window()) {
            Ok(window) => *lock(&journal.catalog) = Some(window),
            Err(error) => {
                journal.remove();
                return Err(error);
            }
        }
        Ok(journal)
    }

    pub fn store(&self) -> Arc<Store> {
        Arc::clone(&lock(&self.store))
    }

    /// The number of records that didn't fit, and why.
    pub fn losses(&self) -> Option<(u64, &io::Error)> {
        self.failure.get().map(|error| (self.lost.load(Relaxed), error))
    }

    /// Adds an entry to the catalog stream.
    pub fn define(&self, entry: &Entry) {
        let head = Head::new(Kind::Entry, SiteId::UNKNOWN, 0);
        if self.failure.get().is_none() {
            let (context, stamp) = (Context::default(), Stamp::Ticks(0));
            self.append(&mut lock(&self.catalog), context, head, stamp, entry.encode().bytes());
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
        if !window.as_ref().is_some_and(|window| window.appender.has_room(words)) {
            let open = self.open.read().unwrap_or_else(PoisonError::into_inner);
            if !*open {
                return;
            }
            let outcome = match self.failure.get() {
                Some(error) => Err(error.kind().into()),
                None => self.append_when_full(window, context, head, stamp, payload),
            };
            if let Err(error) = outcome {
                self.failure.get_or_init(|| error);
                self.lost.fetch_add(1, Relaxed);
            }
        } else if let Some(window) = window {
            window.try_switch_to(context);
            window.try_append(context, head, stamp, payload);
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
        let free = || lock(&self.pool).free.pop();
        let window = match slot {
            Some(window) => window,
            None => slot.insert(free().map_or_else(|| self.new_window(), Ok)?),
        };
        let mut record = Vec::new();
        record::append_to(&mut record, &context.words(), &[]);
        record::frame(head, stamp, payload.len(), |words| {
            record::append_to(&mut record, words, payload)
        });
        let is_huge = record.len() / 8 > shared_buffer::WORDS - Header::WORDS;
        if !window.appender.has_room(record.len() / 8) {
            window.appender.drain(Header::WORDS, |block| match is_huge {
                true => self.seal(&mut [block, record.as_slice()].concat()),
                false => self.seal(block),
            })?;
        }
        window.epoch = Epoch::NONE;
        window.context =
            if window.appender.append(&[], &record) { context } else { Context::default() };
        Ok(())
    }

    pub fn give_back(&self, window: Window) {
        lock(&self.pool).free.push(window);
    }

    fn new_window(&self) -> io::Result<Window> {
        let mut pool = lock(&self.pool);
        let store = self.store();
        // A window in memory only needs an offset that no block has.
        let home = self.reserve(if store.path().is_some() { block::WINDOW_BYTES } else { 1 })?;
        let mut appender = Appender::new(store.file(), home)?;
        let stream = Stream(pool.all.len() as u32);
        appender.append(&Header::after_mark(stream, home, self.ticks.reading()), &[]);
        pool.all.push(Arc::clone(appender.buffer()));
        pool.homes.push(home);
        Ok(Window { appender, context: Context::default(), epoch: Epoch::NONE })
    }

    fn seal(&self, block: &mut [u8]) -> io::Result<()> {
        block::seal(block, self.ticks.reading());
        self.write(block)
    }

    fn write(&self, bytes: &[u8]) -> io::Result<()> {
        self.store().write_at(bytes, self.reserve(bytes.len() as u64)?)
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
        self.seal_windows()
    }

    /// Like `snapshot`, but takes no more blocks.
    pub fn close(&self) -> Snapshot {
        let mut open = self.open.write().unwrap_or_else(PoisonError::into_inner);
        *open = false;
        let snapshot = self.seal_windows();
        // Failing to give space back harms nothing.
        _ = self.store().file().map(|file| file.set_len(snapshot.length));
        snapshot
    }

    fn seal_windows(&self) -> Snapshot {
        let mut needs_windows = false;
        // The catalog is the first window. It goes last, so that it defines all that the others use.
        for window in lock(&self.pool).all.iter().rev() {
            needs_windows |= self.seal(&mut window.snapshot()).is_err();
        }
        Snapshot { length: lock(&self.space).used, needs_windows }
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
