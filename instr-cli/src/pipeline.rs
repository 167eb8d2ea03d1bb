//! Runs independent parts of a command's work on other threads. Items keep their order, and only a
//! fixed number of them is between two threads at any time.

use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};
use std::{io, mem, panic};

use instr_trace::spill::{Sorter, Spilled, Tape};

/// Items go to another thread in batches of this size, of which so many may wait for it.
const BATCH_BYTES: usize = 64 << 10;
const QUEUED_BATCHES: usize = 16;

fn resume_panic<T>(joined: thread::Result<T>) -> T {
    joined.unwrap_or_else(|payload| panic::resume_unwind(payload))
}

/// Runs `aside` on another thread while `here` runs.
pub fn join<A: Send, B>(
    aside: impl FnOnce() -> io::Result<A> + Send,
    here: impl FnOnce() -> io::Result<B>,
) -> io::Result<(A, B)> {
    thread::scope(|scope| {
        let (thread, own) = (thread::Builder::new().spawn_scoped(scope, aside)?, here());
        Ok((resume_panic(thread.join())?, own?))
    })
}

/// The end of a queue that takes items.
pub struct Feed<T> {
    batch: Vec<T>,
    batch_bytes: usize,
    sender: SyncSender<Vec<T>>,
}

impl<T: Spilled> Feed<T> {
    fn new() -> (Self, Receiver<Vec<T>>) {
        let (sender, receiver) = mpsc::sync_channel(QUEUED_BATCHES);
        (Self { batch: Vec::new(), batch_bytes: 0, sender }, receiver)
    }

    /// Adds an item. Fails if the other end has stopped, which then has the reason.
    #[inline]
    pub fn push(&mut self, item: T) -> io::Result<()> {
        if self.add(item) { self.flush() } else { Ok(()) }
    }

    /// Returns whether the batch is full.
    #[inline]
    fn add(&mut self, item: T) -> bool {
        self.batch_bytes += size_of::<T>() + item.heap_bytes();
        self.batch.push(item);
        self.batch_bytes >= BATCH_BYTES
    }

    #[inline(never)]
    fn flush(&mut self) -> io::Result<()> {
        let empty = Vec::with_capacity(self.batch.len());
        self.batch_bytes = 0;
        let sent = self.sender.send(mem::replace(&mut self.batch, empty));
        sent.map_err(|_| io::Error::other("the reader of a queue has stopped"))
    }
}

/// Runs `produce` on another thread, and calls `take` with each item that it feeds.
pub fn read_ahead<T: Spilled + Send, R: Send>(
    produce: impl FnOnce(&mut Feed<T>) -> io::Result<R> + Send,
    take: impl FnMut(T) -> io::Result<()>,
) -> io::Result<R> {
    let (mut feed, batches) = Feed::new();
    let produce = move || Ok(produce(&mut feed).and_then(|result| feed.flush().map(|()| result)));
    // If `take` fails, so does `produce`, with a less telling error.
    join(produce, move || batches.into_iter().flatten().try_for_each(take))?.0
}

/// A [`Sorter`] that works on a thread of its own once it has more than a few items.
pub struct BackgroundSorter<T, K> {
    /// About how many bytes of items it holds in memory. A change only counts while there are few.
    pub budget: usize,
    key: fn(&T) -> K,
    feed: Feed<T>,
    /// Until the thread starts.
    batches: Option<Receiver<Vec<T>>>,
    thread: Option<JoinHandle<io::Result<Sorter<T, K>>>>,
}

impl<T: Spilled + Send + 'static, K: Ord + Copy + Send + 'static> BackgroundSorter<T, K> {
    /// Like [`Sorter::new`].
    pub fn new(budget: usize, key: fn(&T) -> K) -> Self {
        let (feed, batches) = Feed::new();
        Self { budget, key, feed, batches: Some(batches), thread: None }
    }

    /// Adds an item.
    #[inline]
    pub fn push(&mut self, item: T) -> io::Result<()> {
        if self.feed.add(item) { self.hand_over() } else { Ok(()) }
    }

    #[inline(never)]
    fn hand_over(&mut self) -> io::Result<()> {
        if let Some(batches) = self.batches.take() {
            let mut sorter = Sorter::new(self.budget, self.key);
            self.thread = Some(thread::Builder::new().spawn(move || {
                batches.into_iter().flatten().try_for_each(|item| sorter.push(item))?;
                Ok(sorter)
            })?);
        }
        self.feed.flush().map_err(|stopped| {
            let cause = self.thread.take().and_then(|it| resume_panic(it.join()).err());
            cause.unwrap_or(stopped)
        })
    }

    /// The sorter, once it has all items.
    pub fn into_sorter(self) -> io::Result<Sorter<T, K>> {
        let Self { budget, key, feed: Feed { batch, sender, .. }, thread, .. } = self;
        drop(sender);
        let mut sorter = match thread {
            Some(thread) => resume_panic(thread.join())?,
            None => Sorter::new(budget, key),
        };
        batch.into_iter().try_for_each(|item| sorter.push(item))?;
        Ok(sorter)
    }

    /// The items in order.
    pub fn finish(self) -> io::Result<Tape<T>> {
        self.into_sorter()?.finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use instr_trace::spill::{Words, put};

    #[derive(Clone, Copy, Debug, PartialEq)]
    struct Number(u64);

    impl Spilled for Number {
        fn write(&self, block: &mut Vec<u8>) {
            put(block, [self.0]);
        }

        fn read(words: &mut Words<'_>) -> Self {
            Self(words.word())
        }
    }

    /// More than a queue holds.
    const MANY: u64 = 150_000;

    #[test]
    fn items_that_are_read_ahead_keep_their_order() {
        let mut next = 0;
        let produce = |feed: &mut Feed<_>| (0..MANY).try_for_each(|it| feed.push(Number(it)));
        let take = |Number(number)| {
            assert_eq!(number, next);
            next += 1;
            Ok(())
        };
        read_ahead(produce, take).unwrap();
        assert_eq!(next, MANY);
    }

    #[test]
    fn an_error_at_either_end_stops_the_other_and_is_the_result() {
        let endless = |feed: &mut Feed<_>| (0..).try_for_each(|it| feed.push(Number(it)));
        let error = read_ahead(endless, |_| Err(io::Error::other("no room"))).unwrap_err();
        assert_eq!(error.to_string(), "no room");
        let failing = |_: &mut Feed<Number>| Err::<(), _>(io::Error::other("no input"));
        assert_eq!(read_ahead(failing, |_| Ok(())).unwrap_err().to_string(), "no input");
    }

    #[test]
    fn a_sort_is_stable_with_and_without_a_thread() {
        for count in [0, 100, 30_000] {
            let mut sorter = BackgroundSorter::new(100_000, |it: &Number| it.0 % 7);
            (0..count).for_each(|number| sorter.push(Number(number)).unwrap());
            assert_eq!(sorter.thread.is_some(), count > 100);
            let (mut expected, mut sorted) =
                (Vec::from_iter(0..count), sorter.finish().unwrap().forward());
            expected.sort_by_key(|number| number % 7);
            let found = std::iter::from_fn(|| sorted.next().unwrap().map(|it| it.0));
            assert!(found.eq(expected));
        }
    }
}
