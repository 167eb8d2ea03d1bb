//! Locks, which go to whoever asks first. As with a real mutex, a thread that is running may take
//! one before the thread that was woken for it. A simulation's resource is handed over instead.

use std::collections::VecDeque;

use instr_trace::model::{Dependency, Time, WaitKind};

use super::{Engine, Progress, RunnerId};

#[derive(Default)]
pub(super) struct Lock {
    holders: Vec<RunnerId>,
    /// Each with the time at which it got the lock in the measured run.
    waiters: VecDeque<(RunnerId, f64)>,
    /// The waiter that was woken last. If it finds the lock taken, it is still the first in line.
    woken: Option<RunnerId>,
}

impl Engine<'_> {
    fn lock(&mut self, index: u8) -> &mut Lock {
        self.locks.resize_with(self.locks.len().max(usize::from(index) + 1), Lock::default);
        &mut self.locks[usize::from(index)]
    }

    pub(super) fn acquire(&mut self, id: RunnerId, index: u8, time: f64) -> Progress {
        if self.is_too_early(id) {
            return Progress::TooEarly;
        }
        let resource = self.program.resources.get(usize::from(index));
        let capacity = resource.map_or(1, |resource| resource.capacity.get() as usize);
        let lock = self.lock(index);
        let was_woken = lock.woken.take_if(|woken| *woken == id).is_some();
        if lock.holders.contains(&id) {
            return Progress::Next;
        }
        if lock.holders.len() < capacity {
            lock.holders.push(id);
            return Progress::Next;
        }
        let place = match resource {
            Some(it) if !it.is_first_come_first_served => {
                lock.waiters.partition_point(|it| it.1 <= time)
            }
            _ if was_woken => 0,
            _ => lock.waiters.len(),
        };
        lock.waiters.insert(place, (id, time));
        Progress::Blocked
    }

    pub(super) fn release(&mut self, id: RunnerId, index: u8) -> Progress {
        if self.is_too_early(id) {
            return Progress::TooEarly;
        }
        let (cause, now) = (self.runner(id).row, self.runner(id).clock);
        let (woken_at, keeps_timeline) =
            (now + self.program.call_times.wake_up, self.program.keeps_timeline);
        let is_resource = usize::from(index) < self.program.resources.len();
        let lock = self.lock(index);
        if lock.holders.extract_if(.., |holder| *holder == id).count() > 0
            && lock.woken.is_none()
            && let Some((next, _)) = lock.waiters.pop_front()
        {
            match is_resource {
                true => lock.holders.push(next),
                false => lock.woken = Some(next),
            }
            let waiter = self.runner(next);
            let since =
                waiter.waited.map_or(Time::from_finite(waiter.clock), |earlier| earlier.since);
            let until = Time::from_finite(now).max(since);
            waiter.waited = keeps_timeline.then_some(Dependency {
                kind: if is_resource { WaitKind::Task } else { WaitKind::Thread },
                cause,
                since,
                until,
            });
            waiter.clock = waiter.clock.max(woken_at);
            self.wake(next);
        }
        Progress::Next
    }
}
