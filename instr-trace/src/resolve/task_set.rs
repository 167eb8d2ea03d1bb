//! A set of tasks, in one bit for each.

use rustc_hash::FxHashMap;

use crate::model::TaskId;

/// Ids are handed out in sequence, so most words of the set are full or absent.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct TaskSet(FxHashMap<u32, u64>);

impl TaskSet {
    pub fn insert(&mut self, task: TaskId) {
        *self.0.entry(task.0 / u64::BITS).or_default() |= 1 << (task.0 % u64::BITS);
    }

    pub fn contains(&self, task: TaskId) -> bool {
        self.0.get(&(task.0 / u64::BITS)).is_some_and(|word| word >> (task.0 % u64::BITS) & 1 == 1)
    }
}
