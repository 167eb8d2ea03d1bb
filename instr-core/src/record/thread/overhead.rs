//! The tracer's own cost for each real MPI call, which must not count as the program's work.
#![cfg_attr(not(feature = "__mpi"), expect(dead_code, reason = "only a real MPI is sampled"))]

use instr_trace::journal::{Key, Payload};
use instr_trace::os::counter::TickSource;

use super::Thread;
use crate::record::containers::{Node, When};

/// A longer sample holds a switch to another thread, or what only a function's first call does.
const LONGEST_SAMPLE: u64 = 1 << 16;
/// The estimate is recorded when the number of samples has doubled, and at least this often.
const SAMPLES_PER_RECORD: u64 = 1024;

/// The ticks at which a wrapper began, called the library, got its answer, and ended.
#[derive(Clone, Copy)]
pub struct OverheadSample(pub [u64; 4]);

/// One part of the cost, in ticks.
#[derive(Clone, Copy)]
pub(super) struct Cost {
    sum: u64,
    mean: u64,
    /// What could not be taken off earlier laps. The cost comes in lumps, such as page faults.
    debt: u64,
}

impl Cost {
    const NONE: Self = Self { sum: 0, mean: 0, debt: 0 };

    /// The part of `ticks` that was the program's.
    #[inline]
    pub fn taken_off(&mut self, ticks: u64) -> u64 {
        let owed = self.debt + self.mean;
        self.debt = owed.saturating_sub(ticks).min(LONGEST_SAMPLE);
        ticks.saturating_sub(owed)
    }

    fn add(&mut self, ticks: u64, samples: u64) {
        self.sum += ticks;
        self.mean = self.sum / samples;
    }
}

pub(super) struct Overhead {
    /// Within a call's state.
    pub inside: Cost,
    /// Between two states.
    pub outside: Cost,
    /// The ticks at which the last call's state began and ended.
    pub last_call: [u64; 2],
    samples: u64,
    /// How many samples there will be when the estimate is next recorded.
    next_record: u64,
}

impl Overhead {
    pub const NONE: Self = Self {
        inside: Cost::NONE,
        outside: Cost::NONE,
        last_call: [0; 2],
        samples: 0,
        next_record: 1,
    };
}

impl Thread {
    /// Takes the times of the wrapper around the thread's last call.
    pub fn add_overhead_sample(&mut self, rank: &Node, sample: OverheadSample) {
        let OverheadSample([entered, called, answered, left]) = sample;
        let clock = TickSource::best();
        let (first, second) = (clock.ticks(), clock.ticks());
        let (overhead, read) = (&mut self.real.overhead, second.saturating_sub(first));
        let [began, ended] = overhead.last_call;
        let is_plain = [entered, began, called, answered, ended, left].is_sorted()
            && (called - entered) + (left - answered) < LONGEST_SAMPLE
            && self.stopwatch.asked_at < entered;
        if is_plain {
            // Each part holds one more reading of the clock than in a call that isn't sampled.
            let (inside, outside) =
                ((called - began) + (ended - answered), (began - entered) + (left - ended));
            overhead.samples += 1;
            overhead.inside.add(inside.saturating_sub(read), overhead.samples);
            overhead.outside.add(outside.saturating_sub(read), overhead.samples);
        }
        // A record would end a run of polls.
        if overhead.samples >= overhead.next_record
            && self.real.polls.is_none()
            && !self.real.is_in_call
        {
            overhead.next_record = overhead.samples + overhead.samples.min(SAMPLES_PER_RECORD);
            self.write_overhead(rank);
        }
        let sampling = clock.ticks().saturating_sub(left);
        if sampling < LONGEST_SAMPLE && self.stopwatch.since != 0 {
            self.stopwatch.since += sampling;
        }
    }

    fn write_overhead(&mut self, rank: &Node) {
        self.stopwatch.calibrate();
        let (Overhead { inside, outside, .. }, mut payload) =
            (&self.real.overhead, Payload::default());
        payload.put_unsigned(Key::OverheadInside, self.stopwatch.nanos(inside.mean));
        payload.put_unsigned(Key::OverheadOutside, self.stopwatch.nanos(outside.mean));
        self.write_marker(rank, When::Now, &payload);
    }
}
