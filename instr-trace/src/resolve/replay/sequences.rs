//! Puts the time between a rank's operations into its sequence, as work and sleep.

use super::clocks::Reading;
use super::deadlock_check::DeadlockCheck;
use super::merge::{Activity, Item};
use super::threads::{Caller, Polling, Threads};
use crate::journal::{Manifest, Record};
use crate::model::{IdVec, ReplayOp, SiteId, TaskId, Time, WorldRank};
use crate::options::Compute;
use crate::report::Findings;
use crate::resolve::Survey;

/// What a rank has computed since its last operation, by the tracer's clock.
#[derive(Default)]
struct Gap {
    seconds: f64,
    /// The time up to which `seconds` counts the clock.
    counted: Time,
    /// How many of its operations are under way.
    open: u32,
    /// Before Init and after Finalize, nothing counts.
    outside: bool,
    /// The call that it last entered or left, and the thread or task that made it.
    site: SiteId,
    task: TaskId,
}

pub(super) struct Sequences {
    compute: Compute,
    host_speed: f64,
    gaps: IdVec<WorldRank, Gap>,
    /// Only where each thread's time is measured.
    threads: Option<Threads>,
    pub check: DeadlockCheck,
}

impl Sequences {
    pub fn new(manifest: &Manifest, survey: &Survey) -> Self {
        let mut gaps: IdVec<WorldRank, Gap> = IdVec::default();
        for (id, container) in manifest.catalog.containers.iter() {
            if let (Some(rank), used) = (container.rank, &survey.uses[id]) {
                *gaps.grow_to(rank) =
                    Gap { counted: used.first, outside: used.has_init, ..Gap::default() };
            }
        }
        let compute = manifest.options.compute_for(manifest.simulated);
        Self {
            compute,
            host_speed: manifest.options.host_speed.0,
            check: DeadlockCheck::new(gaps.len()),
            gaps,
            threads: (compute == Compute::CpuTime).then(Threads::default),
        }
    }

    /// Whether the time inside local calls is known.
    pub fn measures_threads(&self) -> bool {
        self.threads.is_some()
    }

    /// Counts the rank's time up to `record`.
    pub fn advance(&mut self, rank: WorldRank, record: &Record<'_>) {
        let gap = &mut self.gaps[rank];
        if self.compute == Compute::Clock && gap.open == 0 && !gap.outside {
            gap.seconds += record.time.since(gap.counted);
        }
        gap.counted = gap.counted.max(record.time);
        if let Some(threads) = &mut self.threads {
            let caller = Caller { rank, task: record.context.task_id };
            threads.advance(caller, &Reading::of(record, !gap.outside));
            self.pass_on_settled();
        }
    }

    /// Takes `seconds` in which the rank was idle off what the clock has counted.
    pub fn discount(&mut self, rank: WorldRank, seconds: f64) {
        if self.compute == Compute::Clock {
            self.gaps[rank].seconds = (self.gaps[rank].seconds - seconds).max(0.0);
        }
    }

    /// Adds the time of an operation that is work, and declares no amount.
    pub fn add_work(&mut self, rank: WorldRank, seconds: f64) {
        if self.compute != Compute::Declared {
            self.gaps[rank].seconds += seconds;
        }
    }

    /// Stops or starts counting the rank's time.
    pub fn set_outside(&mut self, rank: WorldRank, is_outside: bool) {
        self.gaps[rank].outside = is_outside;
    }

    /// Counts the time up to the entry or the exit of an operation, and makes it the current call.
    pub fn reach_call(&mut self, rank: WorldRank, record: &Record<'_>) {
        self.advance(rank, record);
        (self.gaps[rank].site, self.gaps[rank].task) = (record.head.site(), record.context.task_id);
    }

    pub fn begin_call(&mut self, rank: WorldRank, polling: Polling) {
        let gap = &mut self.gaps[rank];
        gap.open += 1;
        if let Some(threads) = &mut self.threads {
            threads.begin_call(Caller { rank, task: gap.task }, polling);
        }
    }

    /// `is_local` says that the call needed no other rank. It is `None` for a failed poll.
    pub fn end_call(&mut self, rank: WorldRank, is_local: Option<bool>) {
        let gap = &mut self.gaps[rank];
        gap.open -= 1;
        if let Some(threads) = &mut self.threads {
            threads.end_call(Caller { rank, task: gap.task }, is_local, gap.site);
            self.pass_on_settled();
        }
    }

    /// Adds an operation of the rank's current call.
    pub fn push(&mut self, rank: WorldRank, next: ReplayOp) {
        self.push_gap(rank);
        self.append(rank, next, self.gaps[rank].site);
    }

    fn push_gap(&mut self, rank: WorldRank) {
        // Whole picoseconds keep the noise of subtracting times out of the trace.
        let picoseconds = (std::mem::take(&mut self.gaps[rank].seconds) * 1e12).round();
        if picoseconds > 0.0 {
            self.append(rank, work(picoseconds, self.host_speed), SiteId::UNKNOWN);
        }
    }

    fn append(&mut self, rank: WorldRank, next: ReplayOp, site: SiteId) {
        match &mut self.threads {
            Some(threads) => threads.push(Caller { rank, task: self.gaps[rank].task }, next, site),
            None => self.check.push(rank, next, site),
        }
    }

    fn pass_on_settled(&mut self) {
        for (rank, item) in self.threads.iter_mut().flat_map(|threads| threads.settled.drain(..)) {
            let (next, site) = match item {
                Item::Operation(next, site) => (next, site),
                Item::Time(Activity::Running, nanos) => {
                    (work(nanos as f64 * 1e3, self.host_speed), SiteId::UNKNOWN)
                }
                Item::Time(Activity::Sleeping, nanos) => {
                    (ReplayOp::Sleep { seconds: nanos as f64 / 1e9 }, SiteId::UNKNOWN)
                }
            };
            self.check.push(rank, next, site);
        }
    }

    pub fn finish(&mut self, findings: &mut Findings) {
        self.gaps.ids().for_each(|rank| self.push_gap(rank));
        self.threads.iter_mut().for_each(Threads::finish);
        self.pass_on_settled();
        self.check.finish(findings);
    }
}

fn work(picoseconds: f64, host_speed: f64) -> ReplayOp {
    ReplayOp::Compute { flops: (picoseconds * host_speed / 1e12).min(f64::MAX) }
}
