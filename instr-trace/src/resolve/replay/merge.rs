//! Puts what a rank's threads do into one sequence, in which their work overlaps.
//!
//! Times are the nanoseconds of a run that has a core for each thread, and whose messages take no
//! time. Between two operations, the rank computes for as long as any of its threads does. It
//! sleeps for as long as one does and none computes. The rest is waiting, which a replay repeats.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::model::{ReplayOp, SiteId};

#[derive(Clone, Copy)]
pub(super) enum Activity {
    Running,
    Sleeping,
}

/// A part of a rank's sequence.
pub(super) enum Item {
    Time(Activity, u64),
    Operation(ReplayOp, SiteId),
}

enum Entry {
    Begin(Activity),
    End(Activity),
    Operation(ReplayOp, SiteId),
}

#[derive(Default)]
pub(super) struct Merge {
    /// By time, and then in the order of their arrival.
    entries: BTreeMap<(u64, u64), Entry>,
    arrivals: u64,
    /// The sequence is settled up to this time.
    settled: u64,
    /// The time of the latest operation.
    latest: u64,
    /// By activity: how many threads are in it at `settled`.
    threads: [u32; 2],
    /// By activity: the time since the last operation that was passed on.
    totals: [u64; 2],
}

impl Merge {
    fn add(&mut self, time: u64, entry: Entry) {
        self.arrivals += 1;
        self.entries.insert((time.max(self.settled), self.arrivals), entry);
    }

    /// The part that lies before the settled time is taken to overlap what is there.
    pub fn add_time(&mut self, activity: Activity, during: Range<u64>) {
        if during.end > during.start.max(self.settled) {
            self.add(during.start, Entry::Begin(activity));
            self.add(during.end, Entry::End(activity));
        }
    }

    /// Returns the operation's time, which is no earlier than `time`. One that blocks comes after all
    /// that began before it in the real run, since its partners may need those.
    pub fn add_operation(&mut self, time: u64, op: ReplayOp, site: SiteId, blocks: bool) -> u64 {
        let time = time.max(self.settled).max(if blocks { self.latest } else { 0 });
        self.latest = self.latest.max(time);
        self.add(time, Entry::Operation(op, site));
        time
    }

    /// Passes on all up to `time`. Nothing can be put before that any more.
    pub fn settle(&mut self, time: u64, mut pass_on: impl FnMut(Item)) {
        while let Some(entry) = self.entries.first_entry().filter(|entry| entry.key().0 <= time) {
            let ((at, _), entry) = entry.remove_entry();
            self.advance(at);
            match entry {
                Entry::Begin(activity) => self.threads[activity as usize] += 1,
                Entry::End(activity) => self.threads[activity as usize] -= 1,
                Entry::Operation(op, site) => {
                    self.pass_on_totals(&mut pass_on);
                    pass_on(Item::Operation(op, site));
                }
            }
        }
        self.advance(time);
    }

    pub fn finish(&mut self, mut pass_on: impl FnMut(Item)) {
        self.settle(u64::MAX, &mut pass_on);
        self.pass_on_totals(&mut pass_on);
    }

    fn advance(&mut self, time: u64) {
        if let Some(activity) = self.threads.iter().position(|&threads| threads > 0) {
            self.totals[activity] += time.saturating_sub(self.settled);
        }
        self.settled = self.settled.max(time);
    }

    fn pass_on_totals(&mut self, pass_on: &mut impl FnMut(Item)) {
        for activity in [Activity::Running, Activity::Sleeping] {
            let nanos = std::mem::take(&mut self.totals[activity as usize]);
            if nanos > 0 {
                pass_on(Item::Time(activity, nanos));
            }
        }
    }
}
