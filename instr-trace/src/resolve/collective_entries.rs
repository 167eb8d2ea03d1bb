//! When the members of one collective entered it, and whose entries each exit depends on.

use crate::model::{Collective, CollectiveCall, Time};

pub(crate) struct CollectiveEntries {
    /// By local rank.
    entries: Vec<Option<Time>>,
    /// The latest entry among the members up to each, as far as all have entered.
    latest_up_to: Vec<Time>,
    /// How many members have not left.
    pub remaining: usize,
}

impl CollectiveEntries {
    pub fn new(size: usize) -> Self {
        Self { entries: vec![None; size], latest_up_to: Vec::new(), remaining: size }
    }

    pub fn enter(&mut self, local: usize, time: Time) {
        self.entries[local] = Some(time);
        while let Some(&Some(next)) = self.entries.get(self.latest_up_to.len()) {
            self.latest_up_to.push(self.latest_up_to.last().map_or(next, |&last| next.max(last)));
        }
    }

    /// The earliest time at which a member can leave, or the local rank whose entry it waits for.
    ///
    /// A member depends on those that it gets data from. Without data, only a barrier waits.
    pub fn earliest_exit(&self, call: &CollectiveCall, local: usize) -> Result<Time, usize> {
        use Collective::*;
        let (size, is_root) = (self.entries.len(), local == call.root);
        let has_data = |index: usize| call.bytes[index] > 0;
        match call.kind {
            Barrier => self.latest_below(size),
            Gatherv if is_root => self.latest_of((0..size).filter(|&from| has_data(from))),
            Allgatherv => self.latest_of((0..size).filter(|&from| has_data(from))),
            Alltoallv => self.latest_of((0..size).filter(|from| has_data(from * size + local))),
            _ if !has_data(local) => Ok(Time::ZERO),
            Bcast | Scatter | Scatterv => self.latest_of([call.root].into_iter()),
            Gather | Gatherv | Reduce if !is_root => Ok(Time::ZERO),
            Scan | Exscan => self.latest_below(local),
            Gather | Gatherv | Reduce | Allreduce | Allgather | Alltoall | ReduceScatter => {
                self.latest_below(size)
            }
        }
    }

    fn latest_below(&self, end: usize) -> Result<Time, usize> {
        let Some(last) = end.checked_sub(1) else { return Ok(Time::ZERO) };
        self.latest_up_to.get(last).copied().ok_or(self.latest_up_to.len())
    }

    fn latest_of(&self, mut members: impl Iterator<Item = usize>) -> Result<Time, usize> {
        members.try_fold(Time::ZERO, |latest, from| Ok(latest.max(self.entries[from].ok_or(from)?)))
    }
}
