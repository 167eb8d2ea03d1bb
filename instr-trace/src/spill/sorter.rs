//! A stable sort of more items than fit in memory.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::{io, mem};

use super::{Location, Spilled, Tape};

/// How many runs are merged at once.
const FAN_IN: usize = 16;
/// A new item is inserted in order if it belongs among this many last ones. Otherwise the batch is
/// sorted later.
const REACH: usize = 32;

/// A number that sorts as the finite time does.
#[inline]
pub fn time_key(seconds: f64) -> i64 {
    let bits = (seconds + 0.0).to_bits() as i64;
    bits ^ ((bits >> 63) & i64::MAX)
}

/// A stable external merge sort. Items that come nearly in order make a single run, which needs no
/// merge.
pub struct Sorter<T, K> {
    key: fn(&T) -> K,
    budget: usize,
    batch: Vec<(K, T)>,
    batch_bytes: usize,
    batch_is_sorted: bool,
    run: Tape<T>,
    /// The key of the last item of `run`.
    reached: Option<K>,
    /// The runs before it, each with the number of merges that made it.
    runs: Vec<(u32, Tape<T>)>,
}

impl<T: Spilled, K: Ord + Copy> Sorter<T, K> {
    /// Holds about `budget` bytes of items in memory.
    pub fn new(budget: usize, key: fn(&T) -> K) -> Self {
        Self::in_location(Location::TempDir, budget, key)
    }

    /// Like [`new`](Self::new), with its files in `location`.
    pub fn in_location(location: Location, budget: usize, key: fn(&T) -> K) -> Self {
        let (batch, run, runs) = (Vec::new(), Tape::new(location), Vec::new());
        Self { key, budget, batch, batch_bytes: 0, batch_is_sorted: true, run, reached: None, runs }
    }

    /// Adds an item.
    #[inline]
    pub fn push(&mut self, item: T) -> io::Result<()> {
        let key = (self.key)(&item);
        // In a batch that needs a full sort too, this makes long runs, which that sort is quick on.
        let later = self.batch.iter().rev().take(REACH).take_while(|other| other.0 > key).count();
        self.batch_is_sorted &= later < REACH;
        let place = self.batch.len() - if later < REACH { later } else { 0 };
        self.batch_bytes += size_of::<(K, T)>() + item.heap_bytes();
        self.batch.insert(place, (key, item));
        if self.batch_bytes < self.budget {
            return Ok(());
        }
        // The later half stays, since what comes next may belong among it.
        self.write(self.batch.len().div_ceil(2))
    }

    fn sort_batch(&mut self) {
        if !mem::replace(&mut self.batch_is_sorted, true) {
            self.batch.sort_by_key(|&(key, _)| key);
        }
    }

    #[inline(never)]
    fn write(&mut self, count: usize) -> io::Result<()> {
        self.sort_batch();
        if self.batch.first().is_some_and(|&(first, _)| Some(first) < self.reached) {
            self.end_run()?;
        }
        for (key, item) in self.batch.drain(..count) {
            self.run.push(&item)?;
            self.batch_bytes -= size_of::<(K, T)>() + item.heap_bytes();
            self.reached = Some(key);
        }
        Ok(())
    }

    fn end_run(&mut self) -> io::Result<()> {
        self.runs.push((0, self.run.take()));
        while let Some(first) = self.runs.len().checked_sub(FAN_IN)
            && let merges = self.runs[first].0
            && self.runs.last().is_some_and(|last| last.0 == merges)
        {
            let mut merged = self.run.empty_copy();
            self.merge(first, |item| merged.push(&item))?;
            self.runs.push((merges + 1, merged));
        }
        Ok(())
    }

    /// Removes the runs from `first` on, and passes their items to `take` in order.
    fn merge(&mut self, first: usize, mut take: impl FnMut(T) -> io::Result<()>) -> io::Result<()> {
        let (mut sources, mut heads) = (Vec::new(), BinaryHeap::new());
        for (_, run) in self.runs.drain(first..) {
            let mut cursor = run.forward();
            if let Some(item) = cursor.next()? {
                heads.push(Reverse(((self.key)(&item), sources.len())));
                sources.push((Some(item), cursor));
            }
        }
        while let Some(mut least) = heads.peek_mut() {
            let (head, cursor) = &mut sources[least.0.1];
            mem::replace(head, cursor.next()?).map_or(Ok(()), &mut take)?;
            match head {
                Some(next) => least.0.0 = (self.key)(next),
                None => _ = PeekMut::pop(least),
            }
        }
        Ok(())
    }

    /// Hands over every item, in order.
    pub fn drain(mut self, take: impl FnMut(T) -> io::Result<()>) -> io::Result<()> {
        if self.reached.is_none() {
            self.sort_batch();
            return self.batch.into_iter().map(|(_, item)| item).try_for_each(take);
        }
        self.write(self.batch.len())?;
        self.runs.push((0, self.run.take()));
        self.merge(0, take)
    }

    /// The items in order.
    pub fn finish(mut self) -> io::Result<Tape<T>> {
        self.write(self.batch.len())?;
        if self.runs.is_empty() {
            return Ok(self.run);
        }
        let mut sorted = self.run.empty_copy();
        self.drain(|item| sorted.push(&item)).map(|()| sorted)
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Words, put, put_bytes};
    use super::*;

    type Item = (u64, Vec<u8>);

    impl Spilled for Item {
        fn write(&self, block: &mut Vec<u8>) {
            put(block, [self.0]);
            put_bytes(block, &self.1);
        }

        fn read(words: &mut Words<'_>) -> Self {
            (words.word(), words.bytes().into())
        }

        fn heap_bytes(&self) -> usize {
            self.1.len()
        }
    }

    #[test]
    fn any_order_budget_and_size_of_item_gives_a_stable_sort() -> io::Result<()> {
        let orders: [fn(u64) -> u64; 4] =
            [|n| n / 3, |n| n + n * 7 % 20, |n| (10_000 - n) / 3, |n| n * 7919 % 1009];
        // Some items are longer than a block, and than the budget.
        let bytes = |n: u64| n.to_string().repeat(if n % 4000 == 7 { 70_000 } else { 1 }).into();
        for (order, budget) in orders.into_iter().flat_map(|it| [(it, 1_500), (it, 1 << 24)]) {
            let mut items: Vec<Item> = (0..10_000).map(|n| (order(n), bytes(n))).collect();
            let filled = || {
                let mut sorter = Sorter::new(budget, |item: &Item| item.0);
                items.iter().try_for_each(|item| sorter.push(item.clone())).map(|()| sorter)
            };
            let (mut forward, mut backward) = (Vec::new(), filled()?.finish()?.backward());
            filled()?.drain(|item| {
                forward.push(item);
                Ok(())
            })?;
            items.sort_by_key(|item| item.0);
            assert!(forward == items);
            while let Some(item) = backward.next()? {
                assert!(Some(item) == items.pop());
            }
            assert!(items.is_empty());
        }
        Ok(())
    }

    #[test]
    fn times_keep_their_order() {
        assert!([-2.0, -1e-9, 0.0, 1e-9, 3.0].map(time_key).is_sorted_by(|a, b| a < b));
        assert_eq!(time_key(-0.0), time_key(0.0));
    }
}
