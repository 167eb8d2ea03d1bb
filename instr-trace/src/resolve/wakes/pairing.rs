//! Gives each wake-up to the oldest waits on its object, as the kernel does.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::hash::BuildHasher;
use std::io;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::{Locks, Row, RowId, Rows, Waiter, Wakes, Wakeup, waiter_of};
use crate::journal::{Flag, Kind, Record, Timeline, Visitor, WaitObject, WaitOutcome, WaitRecord};
use crate::model::{Catalog, ContainerId, Time, WaitRole};
use crate::resolve::Survey;
use crate::resolve::open_calls::OpenCalls;
use crate::resolve::step::{Mark, StepId, StepKind, Steps, operation_of, steps_of};
use crate::spill::Table;

/// The size of the direct-mapped cache of each object's last wake-up.
const RECENT_WAKES: usize = 1 << 14;

#[derive(Clone, Copy)]
struct Wake {
    row: RowId,
    from: ContainerId,
    time: Time,
}

#[derive(Clone, Copy)]
struct OpenWait {
    row: RowId,
    container: ContainerId,
    object: Option<WaitObject>,
    is_hidden: bool,
    /// Whether it is inside an operation that has the dependency itself.
    is_explained: bool,
}

/// The open waits on one object.
#[derive(Clone, Default)]
struct Queue {
    /// Those that have no wake-up yet, oldest first.
    waiting: VecDeque<RowId>,
    woken: VecDeque<(RowId, Wake)>,
}

/// What the records so far have left open.
#[derive(Clone)]
pub(super) struct OpenWaits {
    next_step: StepId,
    /// The first steps of the open operations.
    operations: OpenCalls<StepId>,
    pub locks: Locks,
    open: FxHashMap<Waiter, SmallVec<[OpenWait; 1]>>,
    queues: FxHashMap<WaitObject, Queue>,
    /// For each declared key, its last wake-up that has found no wait. It can end one.
    unclaimed: FxHashMap<u64, Wake>,
    recent: Vec<Option<(WaitObject, Wake)>>,
    /// The waits that have ended at `now` without a wake-up, which may be recorded after them.
    ended: FxHashMap<WaitObject, VecDeque<OpenWait>>,
    now: Time,
    /// The earliest wake-up that has got an arrow during this `advance`.
    earliest_wake: Time,
}

struct Pairing<'a> {
    catalog: &'a Catalog,
    steps: &'a mut Steps,
    rows: &'a mut Rows,
    state: &'a mut OpenWaits,
}

pub(in crate::resolve) fn pair_wakes(
    timeline: &Timeline<'_>,
    survey: &Survey,
    catalog: &Catalog,
    steps: &mut Steps,
) -> io::Result<Wakes> {
    let (mut open, mut rows) = (OpenWaits::new(), Rows(Table::new(timeline.spill_location(), 0)));
    if survey.needs_wake_pairing {
        open.advance(timeline, catalog, (steps, &mut rows))?;
    }
    Ok(Wakes { rows, locks: open.locks, last: RowId::default() })
}

impl OpenWaits {
    pub fn new() -> Self {
        Self {
            next_step: StepId::FIRST,
            operations: OpenCalls::new(),
            locks: Locks::default(),
            open: FxHashMap::default(),
            queues: FxHashMap::default(),
            unclaimed: FxHashMap::default(),
            recent: vec![None; RECENT_WAKES],
            ended: FxHashMap::default(),
            now: Time::ZERO,
            earliest_wake: Time::MAX,
        }
    }

    /// Takes the next records, and returns the time of the earliest wake-up that they give an arrow.
    pub fn advance(
        &mut self,
        timeline: &Timeline<'_>,
        catalog: &Catalog,
        (steps, rows): (&mut Steps, &mut Rows),
    ) -> io::Result<Time> {
        let mut pairing = Pairing { catalog, steps, rows, state: self };
        timeline.visit(&mut pairing)?;
        pairing.end_instant()?;
        Ok(std::mem::replace(&mut self.earliest_wake, Time::MAX))
    }

    /// The time of the earliest wake-up whose wait has yet to end.
    pub fn earliest_pending_wake(&self) -> Time {
        let woken = self.queues.values().flat_map(|queue| &queue.woken);
        woken.map(|(_, wake)| wake.time).fold(Time::MAX, Time::min)
    }
}

fn recent_slot(object: WaitObject) -> usize {
    FxBuildHasher.hash_one(object) as usize % RECENT_WAKES
}

impl Visitor for Pairing<'_> {
    const NEEDS_PLAIN_STATES: bool = false;

    fn record(&mut self, record: &Record<'_>) -> io::Result<()> {
        let Some(wait) = WaitRecord::decode(record) else {
            self.follow_operations(record);
            return Ok(());
        };
        if record.time > self.state.now {
            self.end_instant()?;
            self.state.now = record.time;
        }
        match wait {
            WaitRecord::Begin { value, object } => {
                let role = WaitRole::of_value(&self.catalog.values[value].name);
                self.begin(record, object, role)
            }
            WaitRecord::End { outcome } => self.end(record, outcome),
            WaitRecord::Wake { object, count } => self.wake(record, object, count),
        }
    }
}

impl Pairing<'_> {
    fn follow_operations(&mut self, record: &Record<'_>) {
        match (record.kind, operation_of(record, self.catalog)) {
            (Kind::StartLink | Kind::EndLink, _) => {
                self.state.next_step = self.state.next_step.plus(1)
            }
            (Kind::Enter, Some(operation)) => {
                if operation.is_mpi() {
                    self.state.operations.begin(record, self.state.next_step);
                }
                self.state.next_step = self.state.next_step.plus(steps_of(operation));
            }
            (kind, Some(_)) if kind.is_exit() => _ = self.state.operations.end(record),
            _ => {}
        }
    }

    /// An MPI call knows what it waits for. The exception is a send that returns before its own
    /// receive begins: it has waited for room in a buffer.
    fn is_explained(&mut self, record: &Record<'_>) -> io::Result<bool> {
        for &mut id in self.state.operations.around(record) {
            let call = self.steps.get(id)?;
            let receive = call.partner.map(|receive| self.steps.get(receive)).transpose()?;
            let waits_for_receive = !call.is(Mark::Buffered)
                && receive.is_some_and(|it| call.began < it.began && it.began <= call.ended);
            let is_plain_send = call.kind == StepKind::Send
                && self.catalog.sites[call.site].operation.is_some_and(|it| steps_of(it) == 1);
            if waits_for_receive || !is_plain_send {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn begin(
        &mut self,
        record: &Record<'_>,
        object: Option<WaitObject>,
        role: WaitRole,
    ) -> io::Result<()> {
        let (row, is_hidden) = (self.rows.push()?, record.head.has(Flag::Hidden));
        self.rows.set(row, Row { is_hidden, ..Row::default() })?;
        if let Some(object) = object {
            self.state.queues.entry(object).or_default().waiting.push_back(row);
            self.state.locks.see_wait(object, role == WaitRole::Lock);
        }
        let (container, is_explained) = (record.context.container, self.is_explained(record)?);
        let wait = OpenWait { row, container, object, is_hidden, is_explained };
        self.state.open.entry(waiter_of(record)).or_default().push(wait);
        Ok(())
    }

    fn wake(&mut self, record: &Record<'_>, object: WaitObject, count: u32) -> io::Result<()> {
        let wake =
            Wake { row: self.rows.push()?, from: record.context.container, time: self.state.now };
        self.state.recent[recent_slot(object)] = Some((object, wake));
        self.state.locks.see_wake(object, waiter_of(record), count);
        for _ in 0..count {
            if let Some(wait) = self.state.ended.get_mut(&object).and_then(VecDeque::pop_front) {
                self.connect(wait, wake)?;
            } else if let Some(queue) = self.state.queues.get_mut(&object)
                && let Some(row) = queue.waiting.pop_front()
            {
                queue.woken.push_back((row, wake));
            } else {
                if let (WaitObject::Declared(key), 1) = (object, count) {
                    self.state.unclaimed.insert(key, wake);
                }
                break;
            }
        }
        Ok(())
    }

    fn end(&mut self, record: &Record<'_>, outcome: WaitOutcome) -> io::Result<()> {
        let Entry::Occupied(mut waits) = self.state.open.entry(waiter_of(record)) else {
            return Ok(());
        };
        let wait = if waits.get().len() > 1 { waits.get_mut().pop() } else { waits.remove().pop() };
        let Some(wait) = wait else { return Ok(()) };
        if outcome == WaitOutcome::Skipped {
            self.rows.set(wait.row, Row { is_hidden: true, ..Row::default() })?;
        }
        let Some(object) = wait.object else { return Ok(()) };
        let is_woken = outcome == WaitOutcome::Woken;
        let wake = self.leave_queue(object, wait.row, is_woken);
        if is_woken {
            self.state.locks.see_woken(object, waiter_of(record));
            match wake {
                Some(wake) => self.connect(wait, wake)?,
                None => self.state.ended.entry(object).or_default().push_back(wait),
            }
        }
        Ok(())
    }

    /// Takes a wait off its queue, and returns the wake-up that has ended it.
    fn leave_queue(&mut self, object: WaitObject, row: RowId, is_woken: bool) -> Option<Wake> {
        let Entry::Occupied(mut entry) = self.state.queues.entry(object) else { return None };
        let Queue { waiting, woken } = entry.get_mut();
        let mut wake = None;
        if let Some(index) = woken.iter().position(|(other, _)| *other == row) {
            wake = woken.remove(index).map(|(_, wake)| wake);
            // The wake-up has then gone to the next in the queue.
            if let Some(unused) = wake.take_if(|_| !is_woken) {
                let next = waiting.front().is_some_and(|next| next.0 < unused.row.0);
                woken.extend(next.then(|| waiting.pop_front()).flatten().map(|it| (it, unused)));
            }
        } else if let Some(index) = waiting.iter().position(|other| *other == row) {
            waiting.remove(index);
            // Two threads may reach the kernel in another order than that of their records.
            let since_begin = woken.iter().rposition(|(_, wake)| wake.row.0 > row.0);
            if is_woken
                && matches!(object, WaitObject::Address(_) | WaitObject::Poller(_))
                && let Some((other, taken)) = since_begin.and_then(|index| woken.remove(index))
            {
                waiting.push_front(other);
                wake = Some(taken);
            }
        }
        if waiting.is_empty() && woken.is_empty() {
            entry.remove();
        }
        wake
    }

    /// A wait that still has no wake-up was ended by one that was recorded before its beginning.
    /// For a poller, it was ended by I/O.
    fn end_instant(&mut self) -> io::Result<()> {
        if self.state.ended.is_empty() {
            return Ok(());
        }
        for (object, waits) in std::mem::take(&mut self.state.ended) {
            if let WaitObject::Declared(key) = object {
                let pair = waits
                    .front()
                    .and_then(|&wait| Some((wait, self.state.unclaimed.remove(&key)?)));
                pair.map_or(Ok(()), |(wait, wake)| self.connect(wait, wake))?;
                continue;
            }
            let recent = self.state.recent[recent_slot(object)];
            let recent =
                recent.filter(|it| it.0 == object && !matches!(object, WaitObject::Poller(_)));
            if let Some((_, wake)) = recent {
                waits.into_iter().try_for_each(|wait| self.connect(wait, wake))?;
            }
        }
        Ok(())
    }

    /// Notes that `wake` has ended `wait`, at the current instant.
    fn connect(&mut self, wait: OpenWait, wake: Wake) -> io::Result<()> {
        if wait.is_hidden || wait.is_explained {
            return Ok(());
        }
        self.state.earliest_wake = self.state.earliest_wake.min(wake.time);
        let times = [wake.time, self.state.now];
        let wakeup = Wakeup { number: wait.row.0, from: wake.from, to: wait.container, times };
        let next = self.rows.get(wake.row)?.next;
        self.rows.set(wait.row, Row { is_hidden: false, wakeup: Some(wakeup), next })?;
        self.rows.set(wake.row, Row { next: Some(wait.row), ..Row::default() })
    }
}
