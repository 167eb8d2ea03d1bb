//! Runs independent parts of a command's work on other threads. Items keep their order, and only a
//! fixed number of them is between two threads at any time.

use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};
use std::{io, mem, panic};

use instr_trace::spill::{Sorter, Spilled};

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

impl<T> Feed<T> {
    fn new() -> (Self, Receiver<Vec<T>>) {
        let (sender, receiver) = mpsc::sync_channel(QUEUED_BATCHES);
        (Self { batch: Vec::new(), batch_bytes: 0, sender }, receiver)
    }

    /// Adds an item. Fails if the other end has stopped, which then has the reason.
    #[inline]
    pub fn push(&mut self, item: T) -> io::Result<()>
    where
        T: Spilled,
    {
        if self.add(item.heap_bytes(), item) { self.flush() } else { Ok(()) }
    }

    /// Returns whether the batch is full.
    #[inline]
    fn add(&mut self, heap_bytes: usize, item: T) -> bool {
        self.batch_bytes += size_of::<T>() + heap_bytes;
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
pub fn read_ahead<T: Send, R: Send>(
    produce: impl FnOnce(&mut Feed<T>) -> io::Result<R> + Send,
    take: impl FnMut(T) -> io::Result<()>,
) -> io::Result<R> {
    let (mut feed, batches) = Feed::new();
    let produce = move || Ok(produce(&mut feed).and_then(|result| feed.flush().map(|()| result)));
    // If `take` fails, so does `produce`, with a less telling error.
    join(produce, move || batches.into_iter().flatten().try_for_each(take))?.0
}

/// Something that takes items in order.
pub trait Consumer: Send + 'static {
    type Item: Send;

    fn take(&mut self, item: Self::Item) -> io::Result<()>;

    /// What an item takes in memory besides its own size.
    fn heap_bytes(_: &Self::Item) -> usize {
        0
    }
}

impl<T: Spilled + Send + 'static, K: Ord + Copy + Send + 'static> Consumer for Sorter<T, K> {
    type Item = T;

    #[inline]
    fn take(&mut self, item: T) -> io::Result<()> {
        self.push(item)
    }

    #[inline]
    fn heap_bytes(item: &T) -> usize {
        item.heap_bytes()
    }
}

/// A consumer that moves to a thread of its own once it is given more than a few items.
pub struct Background<C: Consumer> {
    feed: Feed<C::Item>,
    /// Until the thread starts.
    unstarted: Option<(C, Receiver<Vec<C::Item>>)>,
    thread: Option<JoinHandle<io::Result<C>>>,
}

impl<C: Consumer> Background<C> {
    pub fn new(consumer: C) -> Self {
        let (feed, batches) = Feed::new();
        Self { feed, unstarted: Some((consumer, batches)), thread: None }
    }

    /// Has another consumer take all items, unless the first has begun to.
    pub fn replace_if_unstarted(&mut self, other: C) {
        if let Some((consumer, _)) = &mut self.unstarted {
            *consumer = other;
        }
    }

    #[inline]
    pub fn push(&mut self, item: C::Item) -> io::Result<()> {
        if self.feed.add(C::heap_bytes(&item), item) { self.hand_over() } else { Ok(()) }
    }

    #[inline(never)]
    fn hand_over(&mut self) -> io::Result<()> {
        if let Some((mut consumer, batches)) = self.unstarted.take() {
            self.thread = Some(thread::Builder::new().spawn(move || {
                batches.into_iter().flatten().try_for_each(|item| consumer.take(item))?;
                Ok(consumer)
            })?);
        }
        self.feed.flush().map_err(|stopped| {
            let cause = self.thread.take().and_then(|it| resume_panic(it.join()).err());
            cause.unwrap_or(stopped)
        })
    }

    /// The consumer, once it has taken all items.
    pub fn join(self) -> io::Result<C> {
        let Self { feed: Feed { batch, sender, .. }, unstarted, thread } = self;
        drop(sender);
        let mut consumer = match (unstarted, thread) {
            (Some((consumer, _)), _) => consumer,
            (_, Some(thread)) => resume_panic(thread.join())?,
            (None, None) => return Err(io::Error::other("an earlier item could not be taken")),
        };
        batch.into_iter().try_for_each(|item| consumer.take(item))?;
        Ok(consumer)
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
    fn the_error_of_a_consumer_reaches_whoever_feeds_it() {
        struct Full;
        impl Consumer for Full {
            type Item = u64;

            fn take(&mut self, _: u64) -> io::Result<()> {
                Err(io::Error::other("no room"))
            }
        }
        for count in [1, 10_000, 10 * MANY] {
            let mut full = Background::new(Full);
            let fed = (0..count).try_for_each(|number| full.push(number));
            assert_eq!(fed.and_then(|()| full.join()).err().unwrap().to_string(), "no room");
        }
    }

    #[test]
    fn a_sort_is_stable_with_and_without_a_thread() {
        for count in [0, 100, 30_000] {
            let mut sorter = Background::new(Sorter::new(100_000, |it: &Number| it.0 % 7));
            (0..count).for_each(|number| sorter.push(Number(number)).unwrap());
            assert_eq!(sorter.thread.is_some(), count > 100);
            let (mut expected, mut sorted) = (
                Vec::from_iter(0..count),
                sorter.join().and_then(Sorter::finish).unwrap().forward(),
            );
            expected.sort_by_key(|number| number % 7);
            let found = std::iter::from_fn(|| sorted.next().unwrap().map(|it| it.0));
            assert!(found.eq(expected));
        }
    }
}
