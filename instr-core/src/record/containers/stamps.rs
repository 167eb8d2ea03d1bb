//! The times that the program gives a container's records, and the order of those records.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use instr_trace::model::Time;

/// A container's latest time, and the number of its records.
///
/// An atomic update costs more than the rest of a record, and most containers are used by one
/// thread. So the first thread that records has counters of its own, which it updates with plain
/// loads and stores. All other threads share a second set.
#[derive(Default)]
pub(super) struct Stamps {
    /// The [`thread_address`] of the first thread, or 0.
    owner: AtomicUsize,
    own: Counters,
    shared: Counters,
}

#[derive(Default)]
struct Counters {
    /// The bits of a time. They sort as the times do.
    latest: AtomicU64,
    records: AtomicU64,
}

/// A number that no other living thread has.
#[inline(always)]
fn thread_address() -> usize {
    thread_local!(static BYTE: u8 = const { 0 });
    BYTE.with(|byte| std::ptr::from_ref(byte).addr())
}

impl Stamps {
    #[inline(always)]
    pub fn latest(&self) -> Time {
        let bits = self.own.latest.load(Relaxed).max(self.shared.latest.load(Relaxed));
        Time::from_own_bits(bits)
    }

    /// Counts a record, and returns a number above those of all records that happened before it.
    /// If the record moves the container's time, `time` is the new one, and not below `latest`.
    #[inline(always)]
    pub fn count(&self, time: Option<Time>) -> u64 {
        if self.owner.load(Relaxed) != thread_address() {
            return self.count_shared(time);
        }
        time.inspect(|time| self.own.latest.store(time.bits(), Relaxed));
        let own = self.own.records.load(Relaxed);
        self.own.records.store(own + 1, Relaxed);
        own + self.shared.records.load(Relaxed)
    }

    #[inline(never)]
    fn count_shared(&self, time: Option<Time>) -> u64 {
        if let Some(time) = time {
            self.shared.latest.fetch_max(time.bits(), Relaxed);
            if self.owner.load(Relaxed) == 0 {
                _ = self.owner.compare_exchange(0, thread_address(), Relaxed, Relaxed);
            }
        }
        self.shared.records.fetch_add(1, Relaxed) + self.own.records.load(Relaxed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_that_take_turns_count_on_from_each_other() {
        let stamps = Stamps::default();
        let record = |number: u32| {
            let time = Time::from_program(number.into());
            assert_eq!(stamps.count(time), u64::from(number));
            assert_eq!(Some(stamps.latest()), time);
        };
        for turn in 0..10 {
            (0..2).for_each(|step| record(4 * turn + step));
            std::thread::scope(|threads| {
                threads.spawn(|| (2..4).for_each(|step| record(4 * turn + step)));
            });
        }
    }

    #[test]
    fn threads_that_record_at_once_lose_no_count() {
        let stamps = Stamps::default();
        let record =
            || (0..50_000).map(|_| stamps.count(Some(Time::ZERO))).is_sorted_by(|a, b| a < b);
        std::thread::scope(|threads| (0..3).for_each(|_| _ = threads.spawn(|| assert!(record()))));
        assert_eq!(stamps.count(None), 150_000);
    }
}
