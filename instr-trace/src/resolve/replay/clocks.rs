//! The clocks of a rank's threads, in a run that has a core for each. A clock counts nanoseconds.
//!
//! The first thread to work for a rank has the rank's main clock. So have asynchronous tasks, which
//! may all run on one thread. Each thread that begins meanwhile has a clock of its own.

use rustc_hash::FxHashMap;

use super::causes::Cause;
use super::merge::{Activity, Merge};
use crate::journal::{Key, Record, fields_in};
use crate::model::TaskId;

/// What a record says of its thread's time. All times are nanoseconds.
#[derive(Default)]
pub(super) struct Reading {
    now: u64,
    running: u64,
    blocked: u64,
    in_last_call: u64,
    age: Option<u64>,
    ends: bool,
    arrives: Option<u64>,
    departs: Option<u64>,
}

impl Reading {
    /// Unless its time `counts`, only what it says of threads is kept.
    pub fn of(record: &Record<'_>, counts: bool) -> Self {
        let mut reading = Self { now: (record.time.seconds() * 1e9) as u64, ..Self::default() };
        for field in fields_in(record.payload) {
            let number = field.value.unsigned();
            let nanos = number.filter(|_| counts).unwrap_or_default();
            match field.key {
                Key::CpuTime => reading.running = nanos,
                Key::BlockedTime => reading.blocked = nanos,
                Key::CallTime => reading.in_last_call = nanos,
                Key::ThreadBegins => reading.age = number,
                Key::ThreadEnds => reading.ends = true,
                Key::Arrives => reading.arrives = number,
                Key::Departs => reading.departs = number,
                _ => {}
            }
        }
        reading
    }
}

#[derive(Default)]
pub(super) struct Clock {
    pub at: u64,
    /// The real time of its last record.
    seen: u64,
    /// The real time and its own when it began.
    began: (u64, u64),
    /// How many operations are under way on it.
    pub open: u32,
    /// Whether its last call needed no other rank, so that the time inside was work.
    pub was_local: bool,
    /// In a loop of failed polls, how long it has slept. That is waiting if the loop succeeds.
    pub slept_between_polls: Option<u64>,
    /// What its blocking operation needs.
    pub blocked_on: Option<Cause>,
}

impl Clock {
    pub fn spend(&mut self, activity: Activity, nanos: u64, merge: &mut Merge) {
        let start = self.at;
        self.at = start.saturating_add(nanos);
        merge.add_time(activity, start..self.at);
    }
}

/// The threads that have ended since the main clock's last record: from the first's beginning to
/// the last's end, in real time and on their clocks.
#[derive(Clone, Copy)]
struct Ended {
    real: [u64; 2],
    own: [u64; 2],
}

#[derive(Default)]
pub(super) struct Clocks {
    main: Clock,
    /// The thread that has the main clock.
    owner: Option<TaskId>,
    others: FxHashMap<TaskId, Clock>,
    ended: Option<Ended>,
    /// Where a new thread begins at the earliest: after those that had ended before it.
    earliest: u64,
    /// The latest arrival at each point at which threads wait for each other.
    points: FxHashMap<u64, u64>,
}

impl Clocks {
    pub fn of(&mut self, task: TaskId) -> &mut Clock {
        self.others.get_mut(&task).unwrap_or(&mut self.main)
    }

    pub fn has_own_clock(&self, task: TaskId) -> bool {
        self.others.contains_key(&task)
    }

    /// Moves the clock of `task` to a record.
    pub fn advance(&mut self, task: TaskId, reading: &Reading, merge: &mut Merge) {
        let &Reading { now, running, mut blocked, in_last_call, .. } = reading;
        reading.age.inspect(|&age| self.begin(task, now.saturating_sub(age)));
        let ended = if self.has_own_clock(task) { None } else { self.ended.take() };
        let departure = reading.departs.and_then(|point| self.points.get(&point).copied());
        let clock = self.of(task);
        // While another task is in an operation on this clock, the thread waits for that.
        let unseen = now.saturating_sub(std::mem::replace(&mut clock.seen, now));
        blocked = if clock.open > 0 { 0 } else { blocked.min(unseen) };
        if let Some(Ended { real, own }) = ended {
            // It was joining them, which takes less with a core for each.
            let joining = blocked.min(real[1].saturating_sub(real[0].max(now - unseen)));
            let share = own[1].saturating_sub(own[0]) as f64 / (real[1] - real[0]).max(1) as f64;
            clock.at = clock.at.saturating_add((joining as f64 * share.min(1.0)) as u64);
            blocked -= joining;
        }
        match &mut clock.slept_between_polls {
            Some(slept) => *slept = slept.saturating_add(blocked),
            None => clock.spend(Activity::Sleeping, blocked, merge),
        }
        let local = if clock.was_local { in_last_call } else { 0 };
        clock.spend(Activity::Running, running.saturating_add(local), merge);
        let awaited = ended.map(|ended| ended.own[1]).max(departure);
        clock.at = clock.at.max(awaited.unwrap_or_default());

        let at = clock.at;
        self.earliest = self.earliest.max(ended.map_or(0, |ended| ended.own[1]));
        if let Some(point) = reading.arrives {
            let latest = self.points.entry(point).or_default();
            *latest = at.max(*latest);
        }
        if reading.ends {
            self.end(task, now);
        }
    }

    /// A thread that has existed since the real time `born` begins to work for the rank.
    fn begin(&mut self, task: TaskId, born: u64) {
        if let Some(ended) = self.ended.filter(|ended| ended.real[1] <= born) {
            self.earliest = self.earliest.max(ended.own[1]);
        }
        if self.owner.is_none() {
            self.owner = Some(task);
            self.main.at = self.main.at.max(self.earliest);
            (self.main.seen, self.ended) = (self.main.seen.max(born), None);
        } else if self.owner != Some(task) {
            let main_at_birth = self.main.at.saturating_sub(self.main.seen.saturating_sub(born));
            let at = main_at_birth.max(self.earliest);
            self.others
                .insert(task, Clock { at, seen: born, began: (born, at), ..Clock::default() });
        }
    }

    fn end(&mut self, task: TaskId, now: u64) {
        self.owner.take_if(|owner| *owner == task);
        let Some(Clock { at, began: (born, first), .. }) = self.others.remove(&task) else {
            return;
        };
        let widen = |[start, end]: [u64; 2], from: u64, to: u64| [start.min(from), end.max(to)];
        let Ended { real, own } = self.ended.unwrap_or(Ended { real: [born; 2], own: [first; 2] });
        self.ended = Some(Ended { real: widen(real, born, now), own: widen(own, first, at) });
    }
}
