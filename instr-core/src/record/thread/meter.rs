//! Finds the times in which a thread didn't run, other than the waits that it has recorded.
//!
//! A thread reads its CPU time at its first record after a deadline. Whatever is missing from that
//! was lost since its previous record, or the deadline would have passed earlier. The interval is
//! short while the thread keeps losing time, and long otherwise.

use std::time::Duration;

use instr_trace::os::counter::{Reading, TickSource};
use instr_trace::os::scheduler::Switches;
use instr_trace::os::thread_cpu_time;

use super::stopwatch::Lap;

// A tick lasts between a quarter of a nanosecond and a whole one.
const MIN_INTERVAL: u64 = 1 << 16;
const MAX_INTERVAL: u64 = 1 << 20;
/// A measurement that takes longer was interrupted.
pub(super) const MAX_MEASUREMENT: u64 = 1 << 17;
/// A shorter wait may not have left the core.
const SHORT_WAIT: u64 = 1 << 14;
/// After a longer wait, a new baseline costs next to nothing.
const LONG_WAIT: u64 = 1 << 22;
/// Less lost time than this is noise.
pub(super) const MIN_LOSS: Duration = Duration::from_micros(20);

/// The ticks for which a thread didn't run, between its last two records.
#[derive(Clone, Copy, Default)]
pub(super) struct Loss {
    pub blocked: u64,
    pub ready: u64,
    /// The thread had no core because it gave its own away, as one does that has nothing to do.
    pub yielded: u64,
}

#[derive(Clone, Copy)]
struct Baseline {
    clock: Reading,
    cpu_time: Duration,
    /// As they were after the last loss.
    switches: Switches,
}

pub(super) struct Meter {
    /// The ticks from which the next record measures.
    pub deadline: u64,
    /// The ticks of the thread's last record.
    pub last_record: u64,
    /// All that it has lost or waited since the stopwatch last took it.
    pub lost: Lap,
    interval: u64,
    baseline: Option<Baseline>,
    /// The ticks for which the last measurement was interrupted.
    carried: u64,
    /// The ticks of the recorded waits since the baseline.
    waited: u64,
    /// How many recorded waits have blocked since its switches were read.
    waits: u64,
    /// The ticks in `sched_yield` since the baseline.
    yielded: u64,
}

impl Meter {
    pub const fn new() -> Self {
        Self {
            deadline: 0,
            last_record: 0,
            lost: Lap::ZERO,
            interval: MIN_INTERVAL,
            baseline: None,
            carried: 0,
            waited: 0,
            waits: 0,
            yielded: 0,
        }
    }

    /// Leaves out a wait that has its own records.
    pub fn skip_wait(&mut self, began: u64, ended: u64) {
        let ticks = ended.saturating_sub(began);
        self.lost.blocked += ticks;
        if ticks >= LONG_WAIT {
            (self.baseline, self.carried) = (None, 0);
            self.measure(ended);
        } else {
            self.waited += ticks;
            self.waits += u64::from(ticks >= SHORT_WAIT);
            self.deadline = self.deadline.saturating_add(ticks);
        }
        self.last_record = ended;
    }

    /// Counts a call of `sched_yield` that took `ticks`.
    pub fn add_yield(&mut self, ticks: u64) {
        self.yielded += if ticks >= SHORT_WAIT { ticks } else { 0 };
    }

    /// What the thread has lost before the record that it makes at `now`.
    pub fn measure(&mut self, now: u64) -> Loss {
        // Asking for the CPU time makes the kernel notice that the thread's turn is over.
        let (cpu_time, clock) = (thread_cpu_time(), TickSource::best().reading());
        let waited = std::mem::take(&mut self.waited);
        let (switches, mut loss) = match self.baseline {
            Some(before) => self.compare(before, (clock, cpu_time), waited),
            None => (self.read_switches(), Loss::default()),
        };
        self.baseline = Some(Baseline { clock, cpu_time, switches });
        let has_lost = loss.blocked + loss.ready > 0;
        self.interval = if has_lost { MIN_INTERVAL } else { (self.interval * 2).min(MAX_INTERVAL) };
        // What the thread has lost since `now` belongs to the gap before its next record.
        let late = Some(clock.ticks.saturating_sub(now)).filter(|&late| late >= MAX_MEASUREMENT);
        let earlier = std::mem::replace(&mut self.carried, late.unwrap_or(0));
        loss.ready = loss.ready.saturating_sub(self.carried) + earlier;
        self.deadline = if late.is_some() { 0 } else { clock.ticks + self.interval };

        let gap = now.saturating_sub(self.last_record);
        let ready = loss.ready.min(gap);
        self.lost += Lap { running: 0, blocked: loss.blocked.min(gap - ready), ready };
        let yielded = std::mem::take(&mut self.yielded).min(ready);
        Loss { blocked: loss.blocked.min(gap - ready), ready: ready - yielded, yielded }
    }

    fn read_switches(&mut self) -> Switches {
        self.waits = 0;
        Switches::read()
    }

    fn compare(
        &mut self,
        before: Baseline,
        (clock, cpu_time): (Reading, Duration),
        waited: u64,
    ) -> (Switches, Loss) {
        let elapsed = clock.ticks.saturating_sub(before.clock.ticks);
        let nanos = clock.nanos.saturating_sub(before.clock.nanos).max(1);
        let ticks_of =
            |time: Duration| (time.as_nanos() as f64 * elapsed as f64 / nanos as f64) as u64;
        let running = ticks_of(cpu_time.saturating_sub(before.cpu_time));
        let lost = elapsed.saturating_sub(waited).saturating_sub(running);
        if lost <= ticks_of(MIN_LOSS) {
            return (before.switches, Loss::default());
        }
        let (waits, old) = (self.waits, before.switches);
        let new = self.read_switches();
        let ready = if new.voluntary.saturating_sub(old.voluntary) <= waits {
            lost
        } else if waits > 0 && new.involuntary == old.involuntary {
            // The delay is that of the recorded waits.
            0
        } else {
            let delay = new.run_delay.zip(old.run_delay).map(|(new, old)| new.saturating_sub(old));
            delay.map_or(0, ticks_of).min(lost)
        };
        // Each part that is shown costs two records.
        let (blocked, ready) = match (lost - ready, ready) {
            (blocked, _) if blocked < ticks_of(MIN_LOSS) => (0, lost),
            (_, ready) if ready < ticks_of(MIN_LOSS) => (lost, 0),
            parts => parts,
        };
        (new, Loss { blocked, ready, yielded: 0 })
    }
}
