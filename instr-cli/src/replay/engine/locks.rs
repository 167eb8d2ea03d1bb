//! Locks, which go to whoever asks first. As with a real mutex, a thread that is running may take
//! one before the thread that was woken for it.

use std::collections::VecDeque;

use super::{Engine, Progress, RunnerId};

#[derive(Default)]
pub(super) struct Lock {
    holder: Option<RunnerId>,
    waiters: VecDeque<RunnerId>,
}

impl Engine<'_> {
    fn lock(&mut self, index: u8) -> &mut Lock {
        self.locks.resize_with(self.locks.len().max(usize::from(index) + 1), Lock::default);
        &mut self.locks[usize::from(index)]
    }

    pub(super) fn acquire(&mut self, id: RunnerId, index: u8) -> Progress {
        if self.is_too_early(id) {
            return Progress::TooEarly;
        }
        let lock = self.lock(index);
        if *lock.holder.get_or_insert(id) == id {
            return Progress::Next;
        }
        lock.waiters.push_back(id);
        Progress::Blocked
    }

    pub(super) fn release(&mut self, id: RunnerId, index: u8) -> Progress {
        if self.is_too_early(id) {
            return Progress::TooEarly;
        }
        let woken_at = self.runner(id).clock + self.program.call_times.wake_up;
        let lock = self.lock(index);
        if lock.holder.take_if(|holder| *holder == id).is_some()
            && let Some(next) = lock.waiters.pop_front()
        {
            let clock = &mut self.runner(next).clock;
            *clock = clock.max(woken_at);
            self.wake(next);
        }
        Progress::Next
    }
}
