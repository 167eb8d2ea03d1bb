//! Measures what a thread spends between a rank's operations: running, blocked, or without a core.
//!
//! It reads the CPU's counter, and takes off what the [meter](super::meter) has found to be lost. So
//! the kernel is only asked after a stretch that is long enough to hold a pause.

use std::ops::AddAssign;
use std::time::Duration;

use instr_trace::journal::{Key, Payload};
use instr_trace::os::counter::{Reading, TickSource};

use super::Thread;
use super::meter::{MAX_MEASUREMENT, MIN_LOSS};
use crate::record::session::Session;

/// Fewer ticks are a few microseconds at most.
pub(super) const BRIEF: u64 = 1 << 14;

/// Over this many nanoseconds, the length of a tick is known well enough.
const CALIBRATION: u64 = 100_000_000;

/// The ticks of a stretch of time, by what the thread did.
#[derive(Clone, Copy, Default)]
pub(super) struct Lap {
    pub running: u64,
    pub blocked: u64,
    pub ready: u64,
}

impl Lap {
    pub const ZERO: Self = Self { running: 0, blocked: 0, ready: 0 };

    pub fn total(self) -> u64 {
        self.running + self.blocked + self.ready
    }
}

impl AddAssign for Lap {
    fn add_assign(&mut self, other: Self) {
        self.running += other.running;
        self.blocked += other.blocked;
        self.ready += other.ready;
    }
}

/// The nanoseconds that a thread has spent for its rank since it last recorded that.
#[derive(Clone, Copy)]
pub(crate) struct Spent {
    running: u64,
    blocked: u64,
    in_last_call: u64,
}

impl Spent {
    pub fn put_into(self, payload: &mut Payload) {
        payload.put_unsigned(Key::CpuTime, self.running);
        for (key, nanos) in [(Key::BlockedTime, self.blocked), (Key::CallTime, self.in_last_call)] {
            (nanos > 0).then(|| payload.put_unsigned(key, nanos));
        }
    }
}

pub(super) struct Stopwatch {
    /// The ticks at which the current lap began, or 0 before the first.
    pub since: u64,
    /// The ticks at which the kernel was last asked.
    pub asked_at: u64,
    /// The laps that count for the rank, and are in no record yet.
    pub unrecorded: Lap,
    /// The ticks that the thread ran inside its last real MPI call.
    pub in_last_call: u64,
    /// For how many ticks before the lap the kernel was asked, if that was long. The thread may have
    /// lost its core then, which the meter finds during the lap.
    long_asking: u64,
    first_reading: Option<Reading>,
    nanos_per_tick: f64,
    /// A lap of fewer ticks can't hold a pause that the meter would report.
    may_have_paused: u64,
    is_calibrated: bool,
}

impl Stopwatch {
    pub const fn new() -> Self {
        Self {
            since: 0,
            asked_at: 0,
            unrecorded: Lap::ZERO,
            in_last_call: 0,
            long_asking: 0,
            first_reading: None,
            // This serves for the microseconds until the second reading.
            nanos_per_tick: 0.4,
            may_have_paused: BRIEF,
            is_calibrated: false,
        }
    }

    pub fn calibrate(&mut self) {
        if !self.is_calibrated {
            let now = TickSource::best().reading();
            let first = self.first_reading.get_or_insert(now);
            let (ticks, nanos) = (now.ticks.saturating_sub(first.ticks), now.nanos - first.nanos);
            if ticks >= BRIEF {
                self.nanos_per_tick = nanos as f64 / ticks as f64;
                self.may_have_paused = self.ticks(MIN_LOSS);
                self.is_calibrated = nanos >= CALIBRATION;
            }
        }
    }

    #[inline]
    pub fn nanos(&self, ticks: u64) -> u64 {
        // Conversions of signed numbers are single instructions.
        (ticks as i64 as f64 * self.nanos_per_tick) as i64 as u64
    }

    #[inline]
    pub fn duration(&self, ticks: u64) -> Duration {
        Duration::from_nanos(self.nanos(ticks))
    }

    pub fn ticks(&self, time: Duration) -> u64 {
        (time.as_nanos() as f64 / self.nanos_per_tick) as u64
    }

    /// Takes what is in no record yet.
    #[inline]
    pub fn take(&mut self) -> Spent {
        let Lap { running, blocked, .. } = std::mem::take(&mut self.unrecorded);
        let in_last_call = std::mem::take(&mut self.in_last_call);
        let [running, blocked, in_last_call] =
            [running, blocked, in_last_call].map(|it| self.nanos(it));
        Spent { running, blocked, in_last_call }
    }
}

impl Thread {
    /// Ends a lap at `now`, and begins the next.
    #[inline]
    pub(super) fn lap(&mut self, session: &Session, now: u64) -> Lap {
        let since = std::mem::replace(&mut self.stopwatch.since, now);
        let elapsed = now.saturating_sub(since);
        let interruption = std::mem::take(&mut self.stopwatch.long_asking);
        if elapsed >= self.stopwatch.may_have_paused || now >= self.watch.meter.deadline {
            self.ask_kernel(session, since - interruption, now);
        }
        self.watch.meter.last_record = now;
        let Lap { blocked, ready, .. } = std::mem::take(&mut self.watch.meter.lost);
        let ready = ready.saturating_sub(interruption).min(elapsed);
        let blocked = blocked.min(elapsed - ready);
        if since == 0 {
            Lap::ZERO
        } else {
            Lap { running: elapsed - ready - blocked, blocked, ready }
        }
    }

    #[cold]
    fn ask_kernel(&mut self, session: &Session, since: u64, now: u64) {
        if !session.watches_threads() {
            // No record since then has measured.
            self.watch.meter.last_record = since;
        }
        self.stopwatch.calibrate();
        self.watch.meter.deadline = 0;
        self.measure(now);
        // The asking is no work of the program's.
        self.stopwatch.since = TickSource::best().ticks();
        self.stopwatch.asked_at = now;
        let asking = self.stopwatch.since.saturating_sub(now);
        self.stopwatch.long_asking = if asking >= MAX_MEASUREMENT { asking } else { 0 };
    }

    /// What the thread has spent since this was last asked.
    pub(super) fn take_spent(&mut self, session: &Session) -> Spent {
        let lap = self.lap(session, TickSource::best().ticks());
        self.stopwatch.unrecorded += lap;
        self.stopwatch.take()
    }
}
