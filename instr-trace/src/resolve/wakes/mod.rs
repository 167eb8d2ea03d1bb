//! Pairs the waits of threads and tasks with the wake-ups that end them.
//!
//! Every beginning of a wait and every wake-up has a row in a table that can spill to disk.
//! `pairing` fills the rows in, and [`Wakes`] looks them up while the trace is written.

mod locks;
mod pairing;
mod resume;

use std::io;

use smallvec::SmallVec;

use crate::journal::{Record, WaitObject};
use crate::model::{ContainerId, Time};
use crate::spill::{Table, pair, unpair};
use locks::Locks;
pub(super) use pairing::pair_wakes;
pub(super) use resume::ResumableWakes;

/// Rows are numbered from 1, in the order of their records.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct RowId(u64);

/// A wait, or a wake-up, of which only `next` is used.
#[derive(Clone, Copy, Default)]
struct Row {
    is_hidden: bool,
    wakeup: Option<Wakeup>,
    /// Of a wake-up, the first wait that it has an arrow to. Of a wait, the next such.
    next: Option<RowId>,
}

/// How a wait was ended.
#[derive(Clone, Copy, Default)]
pub(crate) struct Wakeup {
    /// Unique among the trace's wake-ups.
    pub number: u64,
    pub from: ContainerId,
    pub to: ContainerId,
    /// The time of the wake-up, and the end of the wait.
    pub times: [Time; 2],
}

struct Rows(Table<4>);

impl Rows {
    const HIDDEN: u64 = 1;
    const WOKEN: u64 = 2;
    const FLAG_BITS: u32 = 2;

    fn push(&mut self) -> io::Result<RowId> {
        Ok(RowId(self.0.push([0; 4])? + 1))
    }

    fn get(&mut self, id: RowId) -> io::Result<Row> {
        // There are no rows if no wait has needed pairing.
        if id.0 > self.0.len() {
            return Ok(Row::default());
        }
        let [head, ends, woken, ended] = self.0.get(id.0 - 1)?;
        let (from, to) = unpair(ends);
        let wakeup = Wakeup {
            number: id.0,
            from: ContainerId(from),
            to: ContainerId(to),
            times: [woken, ended].map(|bits| Time::from_bits(bits).unwrap_or_default()),
        };
        Ok(Row {
            is_hidden: head & Self::HIDDEN != 0,
            wakeup: (head & Self::WOKEN != 0).then_some(wakeup),
            next: Some(RowId(head >> Self::FLAG_BITS)).filter(|next| next.0 != 0),
        })
    }

    fn set(&mut self, id: RowId, Row { is_hidden, wakeup, next }: Row) -> io::Result<()> {
        let head = next.unwrap_or_default().0 << Self::FLAG_BITS
            | if is_hidden { Self::HIDDEN } else { 0 }
            | if wakeup.is_some() { Self::WOKEN } else { 0 };
        let Wakeup { from, to, times: [woken, ended], .. } = wakeup.unwrap_or_default();
        self.0.set(id.0 - 1, [head, pair(from.0, to.0), woken.bits(), ended.bits()])
    }
}

/// It must be shown every beginning of a wait and every wake-up, in order.
pub(crate) struct Wakes {
    rows: Rows,
    locks: Locks,
    last: RowId,
}

/// What is known of a wait at its beginning.
pub(crate) struct BegunWait {
    /// The number of its [`Wakeup`], if it ever gets one.
    pub number: u64,
    pub is_hidden: bool,
    /// Whether its object is a lock.
    pub is_lock: bool,
    pub wakeup: Option<Wakeup>,
}

impl Wakes {
    fn next_row(&mut self) -> io::Result<Row> {
        self.last.0 += 1;
        self.rows.get(self.last)
    }

    pub fn begin(&mut self, object: Option<WaitObject>) -> io::Result<BegunWait> {
        self.last.0 += 1;
        let is_lock = object.is_some_and(|it| self.locks.has(it));
        self.look_again(self.last.0).map(|wait| BegunWait { is_lock, ..wait })
    }

    /// What is known by now of a wait that has begun, apart from its object.
    pub fn look_again(&mut self, number: u64) -> io::Result<BegunWait> {
        let Row { is_hidden, wakeup, .. } = self.rows.get(RowId(number))?;
        Ok(BegunWait { number, is_hidden, is_lock: false, wakeup })
    }

    /// How many rows have been looked up.
    pub fn position(&self) -> u64 {
        self.last.0
    }

    pub fn skip_to(&mut self, position: u64) {
        self.last = RowId(position);
    }

    /// The waits that the next wake-up has arrows to.
    pub fn wake(&mut self) -> io::Result<SmallVec<[Wakeup; 2]>> {
        let (mut ended, mut next) = (SmallVec::new(), self.next_row()?.next);
        while let Some(id) = next {
            let row = self.rows.get(id)?;
            ended.extend(row.wakeup);
            next = row.next;
        }
        Ok(ended)
    }
}

/// Whose wait a record begins or ends.
pub(crate) type Waiter = (ContainerId, crate::model::TaskId);

pub(crate) fn waiter_of(record: &Record<'_>) -> Waiter {
    (record.context.container, record.context.task_id)
}
