//! Decodes row groups on all cores, and hands their rows over in time order.

use std::cmp::Reverse;
use std::collections::binary_heap::PeekMut;
use std::collections::{BinaryHeap, VecDeque};
use std::num::NonZero;
use std::sync::mpsc;
use std::{io, mem, panic, thread, vec};

use super::super::schema::GroupRow;
use super::item::{Item, Key};
use crate::spill::{Sorter, time_key};

/// If the row groups of one moment have more rows, as those of many ranks do, all are sorted on disk.
const MERGED_ROWS: i64 = if cfg!(test) { 4000 } else { 1_500_000 };
const SORT_BYTES: usize = if cfg!(test) { 64 << 10 } else { 64 << 20 };
/// How many row groups are decoded ahead, each on a thread. This bounds the memory on many cores.
const MOST_LOADING: usize = 16;
/// Merged items go to the calling thread in batches of this size, of which so many may wait.
const BATCH_ITEMS: usize = 512;
const QUEUED_BATCHES: usize = 16;

pub(super) fn start_of(group: &GroupRow) -> i64 {
    time_key(group.start_seconds.unwrap_or(f64::MIN))
}

/// `load` gives the items of a group in order. `take` gets them all, or why a group has none.
pub(super) fn in_time_order<'a>(
    groups: Vec<&'a GroupRow>,
    load: impl Fn(&GroupRow) -> io::Result<Vec<Item>> + Send + Sync,
    lost: impl FnMut(&'a GroupRow, io::Error) + Send,
    take: impl FnMut(Item) -> io::Result<()>,
) -> io::Result<()> {
    let (sender, batches) = mpsc::sync_channel(QUEUED_BATCHES);
    let send_all = move || {
        let mut batch = Vec::new();
        let send = |batch| sender.send(batch).map_err(|_| io::ErrorKind::BrokenPipe.into());
        merge_all(groups, load, lost, |item| {
            batch.push(item);
            match batch.len() {
                BATCH_ITEMS => send(mem::replace(&mut batch, Vec::with_capacity(BATCH_ITEMS))),
                _ => Ok(()),
            }
        })?;
        send(batch)
    };
    thread::scope(|scope| {
        let merger = thread::Builder::new().spawn_scoped(scope, send_all)?;
        // An error closes the queue, which stops the merge.
        batches.into_iter().flatten().try_for_each(take)?;
        merger.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
    })
}

fn merge_all<'a>(
    mut groups: Vec<&'a GroupRow>,
    load: impl Fn(&GroupRow) -> io::Result<Vec<Item>> + Sync,
    mut lost: impl FnMut(&'a GroupRow, io::Error),
    mut take: impl FnMut(Item) -> io::Result<()>,
) -> io::Result<()> {
    groups.sort_by_key(|group| start_of(group));
    let threads = thread::available_parallelism().map_or(1, NonZero::get);
    thread::scope(|scope| {
        let (mut unstarted, mut loading, load) = (groups.iter(), VecDeque::new(), &load);
        let mut next_items = || {
            for &group in unstarted.by_ref().take((4 * threads).min(MOST_LOADING) - loading.len()) {
                let thread = thread::Builder::new().spawn_scoped(scope, move || load(group))?;
                loading.push_back((group, thread));
            }
            let Some((group, thread)) = loading.pop_front() else { return Ok(Vec::new()) };
            let items = thread.join().unwrap_or_else(|_| Err(io::Error::other("it is not valid")));
            io::Result::Ok(items.map_err(|error| lost(group, error)).unwrap_or_default())
        };
        if most_rows_at_once(&groups) > MERGED_ROWS {
            let mut sorter = Sorter::new(SORT_BYTES, Item::key);
            for _ in &groups {
                next_items()?.into_iter().try_for_each(|item| sorter.push(item))?;
            }
            return sorter.drain(take);
        }
        let mut merge = Merge::default();
        for group in &groups {
            merge.take_before(start_of(group), &mut take)?;
            merge.add(next_items()?);
        }
        merge.take_before(i64::MAX, &mut take)
    })
}

/// `groups` are in the order of their starts.
fn most_rows_at_once(groups: &[&GroupRow]) -> i64 {
    let (mut open, mut rows, mut most) = (BinaryHeap::new(), 0, 0);
    for group in groups {
        while let Some(&Reverse((end, ended))) = open.peek()
            && end < start_of(group)
        {
            rows -= ended;
            open.pop();
        }
        let own = group.rows.clamp(0, MERGED_ROWS);
        open.push(Reverse((time_key(group.end_seconds.unwrap_or(f64::MAX)), own)));
        rows += own;
        most = most.max(rows);
    }
    most
}

/// A stable merge of sorted lists.
#[derive(Default)]
struct Merge {
    lists: Vec<vec::IntoIter<Item>>,
    heads: BinaryHeap<Reverse<(Key, usize)>>,
}

impl Merge {
    fn add(&mut self, items: Vec<Item>) {
        self.heads.extend(items.first().map(|first| Reverse((first.key(), self.lists.len()))));
        self.lists.push(items.into_iter());
    }

    fn take_before(
        &mut self,
        time: i64,
        take: &mut impl FnMut(Item) -> io::Result<()>,
    ) -> io::Result<()> {
        while let Some(mut least) = self.heads.peek_mut().filter(|least| least.0.0.0 < time) {
            let list = &mut self.lists[least.0.1];
            list.next().map_or(Ok(()), &mut *take)?;
            match list.as_slice().first() {
                Some(next) => least.0.0 = next.key(),
                None => {
                    *list = vec::IntoIter::default();
                    PeekMut::pop(least);
                }
            }
        }
        Ok(())
    }
}
