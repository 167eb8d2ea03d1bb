//! The records as the file lists them, and then in time order.

use std::io;

use instr_trace::model::ContainerId;

use super::{Record, Step};
use instr_trace::spill::{Sorter, Tape, time_key};

const SORT_BYTES: usize = 2 << 20;

pub struct Timeline {
    records: Tape<Record>,
    latest: f64,
    goes_back: bool,
    /// Whether the file lists a container's links away from its states. Its order then doesn't tell
    /// which of two calls that meet at an instant a link belongs to.
    pub has_links_apart: bool,
}

impl Default for Timeline {
    fn default() -> Self {
        let (records, latest) = (Tape::default(), f64::NEG_INFINITY);
        Self { records, latest, goes_back: false, has_links_apart: false }
    }
}

impl Timeline {
    #[inline(always)]
    pub fn add(&mut self, time: f64, row: ContainerId, step: Step) -> io::Result<()> {
        self.goes_back |= time < self.latest;
        self.latest = time;
        self.records.push(&Record { time, row, step })
    }

    pub fn in_time_order(self) -> io::Result<Tape<Record>> {
        if !self.goes_back {
            return Ok(self.records);
        }
        let mut sorter = match self.has_links_apart {
            false => Sorter::new(SORT_BYTES, |record: &Record| (time_key(record.time), 0)),
            true => {
                Sorter::new(SORT_BYTES, |record: &Record| (time_key(record.time), turn(record)))
            }
        };
        self.records.for_each(|record| sorter.push(record))?;
        drop(self.records);
        sorter.finish()
    }
}

/// At one instant, a message arrives in the call that ends, and leaves from the one that begins.
fn turn(record: &Record) -> i8 {
    match record.step {
        Step::Arrive(_) => -1,
        Step::Depart(..) => 1,
        _ => 0,
    }
}
