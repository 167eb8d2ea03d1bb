//! Records as a file lists them, and then in time order.

use std::io;

use instr_trace::spill::{Sorter, Spilled, Tape};

const SORT_BYTES: usize = 2 << 20;

/// The memory for sorting what containers have under way at one time. With less, a sort makes many
/// runs and must merge them. With more, it leaves the cache.
pub fn sort_budget(containers: usize, bytes_per_container: usize) -> usize {
    (containers.min(1 << 14) * bytes_per_container).max(768 << 10)
}

pub struct Timeline<T> {
    records: Tape<T>,
    latest: f64,
    goes_back: bool,
}

impl<T> Default for Timeline<T>
where
    Tape<T>: Default,
{
    fn default() -> Self {
        Self { records: Tape::default(), latest: f64::NEG_INFINITY, goes_back: false }
    }
}

impl<T: Spilled> Timeline<T> {
    #[inline(always)]
    pub fn add(&mut self, time: f64, record: &T) -> io::Result<()> {
        self.goes_back |= time < self.latest;
        self.latest = time;
        self.records.push(record)
    }

    /// Sorts by `key`, which starts with the time, unless the records came in time order.
    pub fn in_time_order<K: Ord + Copy>(self, key: fn(&T) -> K) -> io::Result<Tape<T>> {
        if !self.goes_back {
            return Ok(self.records);
        }
        let mut sorter = Sorter::new(SORT_BYTES, key);
        self.records.for_each(|record| sorter.push(record))?;
        drop(self.records);
        sorter.finish()
    }
}
