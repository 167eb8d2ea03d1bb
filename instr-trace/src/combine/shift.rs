//! Moves records forward until none comes before its cause on another rank.
//!
//! This is a controlled logical clock. A process that is about to receive what was not yet sent is
//! held, with all its later records, until the send has its final time. It then jumps to that time,
//! and the jump fades. What is held is thus what happens within the clocks' error.

use std::collections::VecDeque;
use std::io;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::journal::{Record, Timeline};
use crate::model::{Catalog, ContainerId, IdVec, SiteId, Time, WorldRank};
use crate::report::{Findings, ProblemKind, counted};
use crate::resolve::{CollectiveEntries, OrderingPoint, Orderings};

/// The part of each later interval by which a jump fades.
const FADING: f64 = 1e-4;

/// How many records may be held. Beyond that, causes are estimated, and another pass must follow.
const MAX_HELD: usize = 200_000;

/// The jumps that were needed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Shifts {
    pub count: u64,
    /// The most that a record moved, in seconds.
    pub largest: f64,
    /// Whether a record was let go before its cause had its final time.
    pub are_estimated: bool,
}

impl Shifts {
    pub fn report(self, findings: &mut Findings) {
        let Self { count, largest, .. } = self;
        findings.add(ProblemKind::ShiftedTimes, SiteId::UNKNOWN, || match count {
            0 => "0 shifts: no call ended before its cause on another rank".into(),
            _ => format!(
                "{} forward, where a call ended before its cause on another rank; the largest is \
                 {largest:.9} s",
                counted(count, "shift")
            ),
        });
    }
}

struct Held {
    /// Without its payload.
    record: Record<'static>,
    payload: SmallVec<[u8; 24]>,
    points: SmallVec<[OrderingPoint; 1]>,
}

/// All threads and containers of a rank's process read one clock, and move together.
#[derive(Default)]
pub(super) struct Process {
    held: VecDeque<Held>,
    /// The time of its last record, as it was and as it is.
    last: (Time, Time),
    /// The processes that are held for one of its records.
    waiters: Vec<WorldRank>,
    awaits: Option<WorldRank>,
}

impl Process {
    /// The new time of its next record, which must not come before `earliest`.
    pub fn advance(&mut self, recorded: Time, earliest: Time, shifts: &mut Shifts) -> Time {
        let mut time = self.shifted(recorded);
        if time < earliest {
            time = earliest;
            shifts.count += 1;
            shifts.largest = shifts.largest.max(time.since(recorded));
        }
        self.last = (recorded, time);
        time
    }

    fn shifted(&self, time: Time) -> Time {
        let (was, is) = self.last;
        let shift = (is.since(was) - FADING * time.since(was)).max(0.0);
        Time::from_seconds(time.seconds() + shift).unwrap_or(time).max(is)
    }
}

struct Shifter<'a, W> {
    owners: &'a IdVec<ContainerId, WorldRank>,
    processes: IdVec<WorldRank, Process>,
    held: usize,
    /// The final times of the sends that are in flight.
    starts: FxHashMap<u64, Time>,
    open_collectives: FxHashMap<u64, CollectiveEntries>,
    awake: Vec<WorldRank>,
    shifts: Shifts,
    write: W,
}

/// Calls `write` with each record at its new time. `owners` gives each container's process.
pub(super) fn shift(
    timeline: &Timeline<'_>,
    catalog: &Catalog,
    mut causes: Orderings,
    owners: &IdVec<ContainerId, WorldRank>,
    write: impl FnMut(&Record<'_>),
) -> io::Result<Shifts> {
    let mut shifter = Shifter {
        owners,
        processes: (0..catalog.world_size()).map(|_| Process::default()).collect(),
        held: 0,
        starts: FxHashMap::default(),
        open_collectives: FxHashMap::default(),
        awake: Vec::new(),
        shifts: Shifts::default(),
        write,
    };
    timeline.for_each(|record| {
        shifter.take(record, causes.points_of(record, catalog)?);
        io::Result::Ok(())
    })?;
    while shifter.held > 0 {
        shifter.let_one_go();
    }
    Ok(shifter.shifts)
}

impl<W: FnMut(&Record<'_>)> Shifter<'_, W> {
    fn take(&mut self, record: &Record<'_>, points: SmallVec<[OrderingPoint; 1]>) {
        let Record { kind, head, time, context, payload } = *record;
        let rank = self.owners[context.container];
        let process = &mut self.processes[rank];
        let record = Record { kind, head, time, context, payload: &[] };
        process.held.push_back(Held { record, payload: SmallVec::from_slice(payload), points });
        self.held += 1;
        if process.awaits.is_none() {
            self.awake.push(rank);
            self.run();
        }
        if self.held > MAX_HELD {
            self.let_one_go();
        }
    }

    /// Writes all that the processes that are awake, and those that they wake, can.
    fn run(&mut self) {
        while let Some(rank) = self.awake.pop() {
            self.processes[rank].awaits = None;
            while let Some(next) = self.processes[rank].held.front() {
                let mut causes = next.points.iter().map(|point| self.cause(point));
                match causes.try_fold(Time::ZERO, |latest, cause| Ok(latest.max(cause?))) {
                    Ok(earliest) => self.release(rank, earliest),
                    Err(other) => {
                        self.processes[rank].awaits = Some(other);
                        self.processes[other].waiters.push(rank);
                        break;
                    }
                }
            }
        }
    }

    /// The time before which a point's record can't be, or the process that has yet to give it.
    fn cause(&self, point: &OrderingPoint) -> Result<Time, WorldRank> {
        match point {
            OrderingPoint::End { number, from, .. } => {
                self.starts.get(number).copied().ok_or(self.owners[*from])
            }
            OrderingPoint::Leave { call, local } => match self.open_collectives.get(&call.number) {
                Some(collective) => (collective.earliest_exit(call, *local))
                    .map_err(|missing| call.members.members()[missing]),
                None => Ok(Time::ZERO),
            },
            OrderingPoint::Start { .. } | OrderingPoint::Enter { .. } => Ok(Time::ZERO),
        }
    }

    /// Writes the first held record of a process, no earlier than `earliest`.
    fn release(&mut self, rank: WorldRank, earliest: Time) {
        let process = &mut self.processes[rank];
        let Some(Held { record, payload, points }) = process.held.pop_front() else { return };
        self.held -= 1;
        let time = process.advance(record.time, earliest, &mut self.shifts);
        (self.write)(&Record { time, payload: &payload, ..record });
        if points
            .iter()
            .any(|point| matches!(point, OrderingPoint::Start { .. } | OrderingPoint::Enter { .. }))
        {
            self.awake.append(&mut process.waiters);
        }
        points.iter().for_each(|point| self.settle(point, time));
    }

    fn settle(&mut self, point: &OrderingPoint, time: Time) {
        match point {
            OrderingPoint::Start { number } => _ = self.starts.insert(*number, time),
            OrderingPoint::End { number, .. } => _ = self.starts.remove(number),
            OrderingPoint::Enter { call, local } => {
                let new = || CollectiveEntries::new(call.members.len());
                self.open_collectives.entry(call.number).or_insert_with(new).enter(*local, time);
            }
            OrderingPoint::Leave { call, .. } => {
                if let Some(collective) = self.open_collectives.get_mut(&call.number) {
                    collective.remaining -= 1;
                    if collective.remaining == 0 {
                        self.open_collectives.remove(&call.number);
                    }
                }
            }
        }
    }

    /// Releases a record whose cause is too far ahead, or waits for it in turn: lost records can
    /// pair ends that never belonged together.
    fn let_one_go(&mut self) {
        let oldest =
            |(rank, process): (_, &Process)| Some((process.held.front()?.record.time, rank));
        let Some((_, mut rank)) = self.processes.iter().filter_map(oldest).min() else { return };
        let is_held = |other: &WorldRank| self.processes[*other].awaits.is_some();
        // This ends at the last of a chain of processes that wait, or somewhere in a circle.
        for _ in 0..self.processes.len() {
            let Some(other) = self.processes[rank].awaits.filter(is_held) else { break };
            rank = other;
        }
        let is_circle = self.processes[rank].awaits.filter(is_held).is_some();
        let estimate = |point: &OrderingPoint| match (self.cause(point), point) {
            (Err(other), OrderingPoint::End { started, .. }) if !is_circle => {
                self.processes[other].shifted(*started)
            }
            (cause, _) => cause.unwrap_or_default(),
        };
        let points = self.processes[rank].held.front().into_iter().flat_map(|next| &next.points);
        let earliest = points.map(estimate).max().unwrap_or_default();
        self.shifts.are_estimated |= !is_circle;
        if let Some(other) = self.processes[rank].awaits {
            self.processes[other].waiters.retain(|&waiter| waiter != rank);
        }
        self.release(rank, earliest);
        self.awake.push(rank);
        self.run();
    }
}
