//! A stable sort of more items than fit in memory.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::{io, mem};

use super::{Spilled, Tape};

const BATCH: usize = if cfg!(test) { 64 } else { 32 * 1024 };
/// How many runs are merged at once.
const FAN_IN: usize = 16;
/// How far back a new item is moved into its place, before that is left to a full sort.
const REACH: usize = 32;

/// A number that sorts as the finite time does.
#[inline]
pub fn time_key(seconds: f64) -> i64 {
    let bits = (seconds + 0.0).to_bits() as i64;
    bits ^ ((bits >> 63) & i64::MAX)
}

/// Items that come nearly in order make a single run, which needs no merge.
pub struct Sorter<T, K, F> {
    key: F,
    batch: Vec<(K, T)>,
    batch_is_sorted: bool,
    run: Tape<T>,
    /// The key of the last item of `run`.
    reached: Option<K>,
    /// The runs before it, each with the number of merges that made it.
    runs: Vec<(u32, Tape<T>)>,
}

impl<T: Spilled, K: Ord + Copy, F: Fn(&T) -> K> Sorter<T, K, F> {
    pub fn new(key: F) -> Self {
        let (batch, runs) = (Vec::new(), Vec::new());
        Self { key, batch, batch_is_sorted: true, run: Tape::default(), reached: None, runs }
    }

    #[inline]
    pub fn push(&mut self, item: T) -> io::Result<()> {
        let key = (self.key)(&item);
        let mut place = self.batch.len();
        if self.batch_is_sorted {
            let later = self.batch.iter().rev().take(REACH).take_while(|other| other.0 > key);
            let later = later.count();
            self.batch_is_sorted = later < REACH;
            place -= if self.batch_is_sorted { later } else { 0 };
        }
        self.batch.insert(place, (key, item));
        // The later half stays, since what comes next may belong among it.
        if self.batch.len() == BATCH { self.write(BATCH / 2) } else { Ok(()) }
    }

    #[inline(never)]
    fn write(&mut self, count: usize) -> io::Result<()> {
        if !mem::replace(&mut self.batch_is_sorted, true) {
            self.batch.sort_by_key(|&(key, _)| key);
        }
        if self.batch.first().is_some_and(|&(first, _)| Some(first) < self.reached) {
            self.end_run()?;
        }
        for (key, item) in self.batch.drain(..count) {
            self.run.push(item)?;
            self.reached = Some(key);
        }
        Ok(())
    }

    fn end_run(&mut self) -> io::Result<()> {
        self.runs.push((0, mem::take(&mut self.run)));
        while let Some(first) = self.runs.len().checked_sub(FAN_IN)
            && let merges = self.runs[first].0
            && self.runs.last().is_some_and(|last| last.0 == merges)
        {
            let merged = self.merge(first)?;
            self.runs.push((merges + 1, merged));
        }
        Ok(())
    }

    /// Takes the runs from `first` on.
    fn merge(&mut self, first: usize) -> io::Result<Tape<T>> {
        let (mut sources, mut heads) = (Vec::new(), BinaryHeap::new());
        for (_, run) in self.runs.drain(first..) {
            let mut cursor = run.forward();
            if let Some(item) = cursor.next()? {
                heads.push(Reverse(((self.key)(&item), sources.len())));
                sources.push((item, cursor));
            }
        }
        let mut merged = Tape::default();
        while let Some(mut least) = heads.peek_mut() {
            let (item, cursor) = &mut sources[least.0.1];
            merged.push(*item)?;
            match cursor.next()? {
                Some(next) => (*item, least.0.0) = (next, (self.key)(&next)),
                None => _ = PeekMut::pop(least),
            }
        }
        Ok(merged)
    }

    pub fn finish(mut self) -> io::Result<Tape<T>> {
        self.write(self.batch.len())?;
        if self.runs.is_empty() {
            return Ok(self.run);
        }
        self.runs.push((0, mem::take(&mut self.run)));
        self.merge(0)
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Words, put};
    use super::*;

    impl Spilled for (u64, u64) {
        fn write(&self, block: &mut Vec<u8>) {
            put(block, [self.0, self.1]);
        }

        fn read(words: &mut Words<'_>) -> Self {
            (words.word(), words.word())
        }
    }

    #[test]
    fn sorts_stably_whatever_the_order() -> io::Result<()> {
        let orders: [fn(u64) -> u64; 4] =
            [|n| n / 3, |n| n + n * 7 % 20, |n| (30_000 - n) / 3, |n| n * 7919 % 1009];
        for order in orders {
            let mut items: Vec<_> = (0..30_000).map(|n| (order(n), n)).collect();
            let mut sorter = Sorter::new(|item: &(u64, u64)| item.0);
            items.iter().try_for_each(|&item| sorter.push(item))?;
            items.sort();
            let mut cursor = sorter.finish()?.backward();
            while let Some(item) = cursor.next()? {
                assert_eq!(Some(item), items.pop());
            }
            assert_eq!(items, []);
        }
        Ok(())
    }

    #[test]
    fn times_keep_their_order() {
        assert!([-2.0, -1e-9, 0.0, 1e-9, 3.0].map(time_key).is_sorted_by(|a, b| a < b));
        assert_eq!(time_key(-0.0), time_key(0.0));
    }
}
