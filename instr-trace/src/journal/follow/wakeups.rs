//! Keeps a wake-up for as long as the wait that it has reached is open. Without it, a later wake-up
//! would pass for the cause. The rules are those of `resolve/wakes`.

use super::open::Open;
use super::table::ItemId;
use super::topic::Topic;
use crate::journal::format::record::StampedRecord;
use crate::journal::{WaitObject, WaitOutcome, WaitRecord};
use crate::model::ContainerId;
use crate::spill::{pair, unpair};

fn decode(record: &StampedRecord<'_>) -> Option<WaitRecord> {
    WaitRecord::from_parts(record.kind, record.head, record.payload)
}

impl Open {
    /// Takes a record about waits, before the wait that it may end is removed.
    pub(super) fn follow_wakeups(&mut self, record: &StampedRecord<'_>) {
        let (container, task) = (record.context.container, record.context.task_id);
        let waiter = pair(container.0, task.0);
        match decode(record) {
            Some(WaitRecord::Begin { object: Some(object), .. }) => self.sleep(object, waiter),
            Some(WaitRecord::Wake { object, count }) => self.wake(object, count, record),
            Some(WaitRecord::End { outcome }) => {
                let wait = self.table.newest(Topic::Waits(container, task));
                let begin = wait.and_then(|id| decode(&self.table.records(id).next()?));
                if let Some(WaitRecord::Begin { object: Some(object), .. }) = begin {
                    self.leave_queue(object, waiter, outcome == WaitOutcome::Woken);
                }
            }
            _ => {}
        }
    }

    fn sleep(&mut self, object: WaitObject, waiter: u64) {
        let container = ContainerId(unpair(waiter).0);
        self.table.add((Topic::Sleepers(object), container, waiter), 0, |_| {});
    }

    fn wake(&mut self, object: WaitObject, count: u32, record: &StampedRecord<'_>) {
        let sleepers = Topic::Sleepers(object);
        let wakes_all = self.table.all(sleepers).nth(count as usize).is_none();
        for _ in 0..count {
            // The newest is the quicker to find.
            let next =
                if wakes_all { self.table.newest(sleepers) } else { self.table.oldest(sleepers) };
            let Some(sleeper) = next else { return };
            self.table.remove(sleeper);
            self.table.add_record(Topic::Wakeups(object), self.table[sleeper].note, record);
        }
    }

    fn leave_queue(&mut self, object: WaitObject, waiter: u64, is_woken: bool) {
        let (sleepers, wakeups) = (Topic::Sleepers(object), Topic::Wakeups(object));
        let own = |topic| self.table.all(topic).find(|&id: &ItemId| self.table[id].note == waiter);
        match (own(sleepers), own(wakeups)) {
            (Some(sleeper), _) => {
                self.table.remove(sleeper);
                // Two threads may reach the kernel in another order than that of their records.
                if is_woken
                    && matches!(object, WaitObject::Address(_) | WaitObject::Poller(_))
                    && let Some(taken) = self.table.newest(wakeups).filter(|&it| it > sleeper)
                {
                    self.table.remove(taken);
                    self.sleep(object, self.table[taken].note);
                }
            }
            // A wait that has timed out leaves its wake-up to the next in the queue.
            (None, Some(wakeup)) => {
                match self.table.oldest(sleepers).filter(|&next| !is_woken && next < wakeup) {
                    Some(next) => {
                        self.table[wakeup].note = self.table[next].note;
                        self.table.remove(next);
                    }
                    None => self.table.remove(wakeup),
                }
            }
            (None, None) => {}
        }
    }
}
