//! The records that are still of use, by topic and in the order of their arrival.
//!
//! The table gets all its memory at the start, and only touches what it needs. A thread may seal
//! its window in a signal handler or inside the allocator, where it must not allocate.

use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::FxBuildHasher;

use super::topic::Topic;
use crate::journal::format::record::StampedRecord;
use crate::model::ContainerId;

const BUCKETS: usize = 1 << 14;
/// Few items take fewer bytes than this.
const ITEM_BYTES: usize = 32;
/// Compacting a smaller table isn't worth it.
const MIN_GROWTH: usize = 1024;

/// The place of an item. It holds until the table is compacted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ItemId(u32);

/// An entry of the catalog, one or several records, or a count.
pub(super) struct Item {
    pub topic: Topic,
    /// It is of no use once this is gone.
    pub container: ContainerId,
    /// What the module of its topic keeps besides the bytes.
    pub note: u64,
    bytes: Range<u32>,
    /// The next older item in its bucket.
    next: Option<ItemId>,
    is_removed: bool,
}

pub(super) struct Table {
    items: Vec<Item>,
    bytes: Vec<u8>,
    buckets: Vec<Option<ItemId>>,
    /// The numbers of items and of bytes after the last compaction.
    compacted: (usize, usize),
    /// How many items found no room.
    pub refused: u64,
}

fn bucket_of(topic: &Topic) -> usize {
    FxBuildHasher.hash_one(topic) as usize % BUCKETS
}

impl Table {
    pub fn with_capacity(bytes: usize) -> Self {
        Self {
            items: Vec::with_capacity(bytes / ITEM_BYTES),
            bytes: Vec::with_capacity(bytes),
            buckets: vec![None; BUCKETS],
            compacted: (0, 0),
            refused: 0,
        }
    }

    /// Adds an item whose bytes `write` appends. They must be at most `max_bytes`.
    #[inline]
    pub fn add(
        &mut self,
        (topic, container, note): (Topic, ContainerId, u64),
        max_bytes: usize,
        write: impl FnOnce(&mut Vec<u8>),
    ) {
        let start = self.bytes.len();
        if self.items.len() == self.items.capacity() || start + max_bytes > self.bytes.capacity() {
            self.refused += 1;
            return;
        }
        write(&mut self.bytes);
        let next = self.buckets[bucket_of(&topic)].replace(ItemId(self.items.len() as u32));
        let bytes = start as u32..self.bytes.len() as u32;
        self.items.push(Item { topic, container, note, bytes, next, is_removed: false });
    }

    /// Adds an item that is one record.
    #[inline]
    pub fn add_record(&mut self, topic: Topic, note: u64, record: &StampedRecord<'_>) {
        let item = (topic, record.context.container, note);
        self.add(item, record.max_bytes(0), |bytes| record.append_to(bytes, &[]));
    }

    /// Adds an item that has the records of the `earlier` ones, and then `last` with `more` fields.
    pub fn add_joined(
        &mut self,
        (topic, note): (Topic, u64),
        earlier: [Option<ItemId>; 2],
        (last, more): (&StampedRecord<'_>, &[u8]),
    ) {
        let ranges = earlier.map(|id| id.map_or(0..0, |id| self.range(id)));
        let max_bytes = ranges[0].len() + ranges[1].len() + last.max_bytes(more.len());
        self.add((topic, last.context.container, note), max_bytes, |bytes| {
            ranges.into_iter().for_each(|range| bytes.extend_from_within(range));
            last.append_to(bytes, more);
        });
    }

    /// The items of a topic, the newest first.
    #[inline]
    pub fn all(&self, topic: Topic) -> impl Iterator<Item = ItemId> {
        std::iter::successors(self.buckets[bucket_of(&topic)], |&id| self[id].next)
            .filter(move |&id| self[id].topic == topic)
    }

    #[inline]
    pub fn newest(&self, topic: Topic) -> Option<ItemId> {
        self.all(topic).next()
    }

    pub fn oldest(&self, topic: Topic) -> Option<ItemId> {
        self.all(topic).last()
    }

    /// The places of all items, the oldest first. Some may be removed.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = ItemId> + use<> {
        (0..self.items.len() as u32).map(ItemId)
    }

    /// `None` if it is removed.
    pub fn get(&self, id: ItemId) -> Option<&Item> {
        Some(&self[id]).filter(|item| !item.is_removed)
    }

    fn range(&self, id: ItemId) -> Range<usize> {
        self[id].bytes.start as usize..self[id].bytes.end as usize
    }

    /// They stay readable after the item's removal, until the table is compacted.
    pub fn bytes(&self, id: ItemId) -> &[u8] {
        &self.bytes[self.range(id)]
    }

    pub fn records(&self, id: ItemId) -> impl Iterator<Item = StampedRecord<'_>> {
        StampedRecord::all_in(self.bytes(id))
    }

    #[inline]
    pub fn remove(&mut self, id: ItemId) {
        let (bucket, next) = (bucket_of(&self[id].topic), self[id].next);
        self[id].is_removed = true;
        let mut chain = std::iter::successors(self.buckets[bucket], |&other| self[other].next);
        if self.buckets[bucket] == Some(id) {
            self.buckets[bucket] = next;
        } else if let Some(newer) = chain.find(|&other| self[other].next == Some(id)) {
            self[newer].next = next;
        }
    }

    pub fn remove_all(&mut self, topic: Topic) {
        while let Some(id) = self.newest(topic) {
            self.remove(id);
        }
    }

    /// Whether the item was there at the last compaction.
    pub fn is_old(&self, id: ItemId) -> bool {
        (id.0 as usize) < self.compacted.0
    }

    /// Whether it has grown so much that a compaction costs little for each new item.
    #[inline]
    pub fn needs_compaction(&self) -> bool {
        let (items, bytes) = self.compacted;
        self.items.len() > (2 * items + MIN_GROWTH).min(items.midpoint(self.items.capacity()))
            || self.bytes.len() > bytes.midpoint(self.bytes.capacity()).min(2 * bytes + (1 << 18))
    }

    /// Frees the room of the removed items, and of those that `keep` rejects. It is asked about the
    /// oldest first, and gets each one's size in bytes.
    pub fn compact(&mut self, mut keep: impl FnMut(&Item, usize) -> bool) {
        let (Self { items, bytes, buckets, .. }, mut end, mut count) = (&mut *self, 0, 0);
        items.iter().for_each(|item| buckets[bucket_of(&item.topic)] = None);
        items.retain_mut(|item| {
            let length = item.bytes.len();
            if item.is_removed || !keep(item, length) {
                return false;
            }
            bytes.copy_within(item.bytes.start as usize..item.bytes.end as usize, end);
            item.bytes = end as u32..(end + length) as u32;
            item.next = buckets[bucket_of(&item.topic)].replace(ItemId(count));
            (end, count) = (end + length, count + 1);
            true
        });
        bytes.truncate(end);
        self.compacted = (self.items.len(), end);
    }
}

impl std::ops::Index<ItemId> for Table {
    type Output = Item;

    #[inline]
    fn index(&self, id: ItemId) -> &Item {
        &self.items[id.0 as usize]
    }
}

impl std::ops::IndexMut<ItemId> for Table {
    #[inline]
    fn index_mut(&mut self, id: ItemId) -> &mut Item {
        &mut self.items[id.0 as usize]
    }
}
