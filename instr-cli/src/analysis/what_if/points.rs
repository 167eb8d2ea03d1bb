//! What a replay needs of a trace besides its states: the ends of links, the waits and the polls.

use std::io;

use instr_trace::model::{
    Arrow, Behavior, CallEnd, Catalog, ContainerId, Dependency, FieldValue, LinkRecords,
    OperationFields, Role, SendMode, Time, ValueId, WaitKind, WaitRole, WorldRank,
};
use instr_trace::spill::{Sorter, Spilled, Tape, Words, pair, put, time_key, unpair};
use rustc_hash::FxHashSet;

use crate::analysis::intake::StateId;
use crate::input::sort_budget;
use crate::pipeline::Background;
use crate::replay::LEAST_BLOCKING_BYTES;

/// The points of a few messages, twice over.
const SORT_BYTES_PER_CONTAINER: usize = 2 << 10;

/// A link, as one of its ends sees it.
#[derive(Clone, Copy)]
pub(super) struct LinkEnd {
    pub number: u64,
    pub value: ValueId,
    pub peer: ContainerId,
    pub bytes: u64,
    pub sent: f64,
    /// When its receive was posted, if that is known and can matter.
    pub posted: Option<f64>,
}

/// A dependency that the trace states, of the call or the wait that was `entered` then.
#[derive(Clone, Copy)]
pub(super) struct Awaited {
    pub state: StateId,
    pub kind: WaitKind,
    pub cause: ContainerId,
    pub until: f64,
    pub entered: f64,
}

#[derive(Clone, Copy)]
pub(super) enum Happening {
    Depart(LinkEnd),
    Post(LinkEnd),
    Arrive(LinkEnd),
    /// A collective or a one-sided call begins.
    Fields {
        bytes: Option<u64>,
        root: Option<WorldRank>,
    },
    Wait(Awaited),
    /// The row begins to poll the task on this lane.
    Poll(ContainerId),
    PollEnd,
    /// The row's task is suspended until `cause` wakes it.
    Suspend {
        until: f64,
        cause: ContainerId,
    },
}

#[derive(Clone, Copy)]
pub(super) struct Point {
    pub time: f64,
    pub row: ContainerId,
    /// Orders the points of one instant.
    order: u64,
    pub what: Happening,
}

pub struct Points {
    sorter: Background<Sorter<Point, (i64, u64)>>,
    /// The posting of a smaller message's receive is left out.
    least_blocking_bytes: u64,
    collective_waits: FxHashSet<StateId>,
    joined: FxHashSet<ContainerId>,
    awaited_containers: FxHashSet<ContainerId>,
}

pub(super) struct SortedPoints {
    /// In time order.
    pub tape: Tape<Point>,
    /// The states that have waited as a collective does.
    pub collective_waits: FxHashSet<StateId>,
    /// The threads that another is known to have joined.
    pub joined: FxHashSet<ContainerId>,
    /// Those that have woken another.
    pub awaited_containers: FxHashSet<ContainerId>,
}

fn sorter_for(containers: usize) -> Sorter<Point, (i64, u64)> {
    let budget = sort_budget(containers, SORT_BYTES_PER_CONTAINER);
    Sorter::new(budget, |point| (time_key(point.time), point.order))
}

impl Default for Points {
    fn default() -> Self {
        Self::new(LEAST_BLOCKING_BYTES)
    }
}

impl Points {
    /// A replay can have messages of that size or more wait for their receives.
    pub fn new(least_blocking_bytes: u64) -> Self {
        let sorter = Background::new(sorter_for(0));
        let (collective_waits, joined, awaited_containers) = Default::default();
        Self { sorter, least_blocking_bytes, collective_waits, joined, awaited_containers }
    }

    pub fn expect_containers(&mut self, count: usize) {
        self.sorter.replace_if_unstarted(sorter_for(count));
    }

    #[inline]
    fn add(&mut self, time: f64, row: ContainerId, what: Happening) -> io::Result<()> {
        self.sorter.push(Point { time, row, order: 0, what })
    }

    pub fn add_call(
        &mut self,
        (time, row): (f64, ContainerId),
        role: Role,
        fields: Option<OperationFields>,
    ) -> io::Result<()> {
        let Some(operation) = role.operation() else { return Ok(()) };
        if operation.behavior == Behavior::Send(SendMode::Synchronous) {
            self.least_blocking_bytes = 0;
        }
        match (operation.behavior, fields) {
            (Behavior::Collective(_) | Behavior::Transfer(_), Some(fields)) => {
                self.add(time, row, Happening::Fields { bytes: fields.bytes, root: fields.root })
            }
            _ => Ok(()),
        }
    }

    pub fn add_link(
        &mut self,
        arrow: &Arrow,
        records: Option<&LinkRecords<'_>>,
        catalog: &Catalog,
    ) -> io::Result<()> {
        let ([sent, received], bytes) =
            (arrow.times.map(Time::seconds), arrow.bytes().unwrap_or(0));
        let data = records.and_then(|records| records.data[0]);
        let posted = data.filter(|_| bytes >= self.least_blocking_bytes);
        let posted = posted.and_then(|data| {
            let fields = &catalog.layouts[data.layout].fields;
            match data.values.get(fields.iter().position(|field| field.name == "Posted")?)? {
                FieldValue::Double(time) if time.is_finite() => Some(time.min(received)),
                _ => None,
            }
        });
        let (number, value) = (arrow.number, arrow.value);
        let [first, second] = records.map_or([0; 2], |records| records.positions);
        let end = |peer| LinkEnd { number, value, peer, bytes, sent, posted };
        let mut add = |time, row, order, what| self.sorter.push(Point { time, row, order, what });
        if let Some(posted) = posted {
            add(posted, arrow.to, second, Happening::Post(end(arrow.from)))?;
        }
        add(sent, arrow.from, first, Happening::Depart(end(arrow.to)))?;
        add(received, arrow.to, second, Happening::Arrive(end(arrow.from)))
    }

    pub fn add_wait(
        &mut self,
        (row, state): (ContainerId, StateId),
        call: &CallEnd,
        role: Role,
    ) -> io::Result<()> {
        let Some(Dependency { kind, cause, since, until }) = call.dependency else { return Ok(()) };
        let [since, until, entered] = [since, until, call.entered].map(Time::seconds);
        match (role, kind) {
            (Role::Wait(WaitRole::Suspended), _) => {
                return self.add(since, row, Happening::Suspend { until, cause });
            }
            (Role::Wait(WaitRole::Join), _) => _ = self.joined.insert(cause),
            (_, WaitKind::Task | WaitKind::Thread) => _ = self.awaited_containers.insert(cause),
            (_, WaitKind::WaitAtBarrier | WaitKind::WaitAtNxn) => {
                self.collective_waits.insert(state);
            }
            _ => {}
        }
        self.add(since, row, Happening::Wait(Awaited { state, kind, cause, until, entered }))
    }

    /// Takes the beginning of a poll of the task on `lane`, or the end of a poll.
    pub fn add_poll(
        &mut self,
        time: f64,
        host: ContainerId,
        lane: Option<ContainerId>,
    ) -> io::Result<()> {
        self.add(time, host, lane.map_or(Happening::PollEnd, Happening::Poll))
    }

    pub(super) fn sort(self) -> io::Result<SortedPoints> {
        let Self { sorter, collective_waits, joined, awaited_containers, .. } = self;
        Ok(SortedPoints {
            tape: sorter.join()?.finish()?,
            collective_waits,
            joined,
            awaited_containers,
        })
    }
}

impl Spilled for Point {
    #[inline]
    fn write(&self, block: &mut Vec<u8>) {
        let head = |tag: u32| [self.time.to_bits(), pair(self.row.0, tag)];
        let mut link = |tag, end: LinkEnd| {
            let times = [end.sent, end.posted.unwrap_or(f64::NAN)];
            put(block, head(tag));
            put(block, [self.order, end.number, pair(end.value.0, end.peer.0), end.bytes]);
            put(block, times.map(f64::to_bits));
        };
        let (tag, words) = match self.what {
            Happening::Depart(end) => return link(0, end),
            Happening::Post(end) => return link(1, end),
            Happening::Arrive(end) => return link(2, end),
            Happening::Fields { bytes, root } => {
                (3, [bytes.unwrap_or(u64::MAX), root.map_or(u64::MAX, |root| root.0.into()), 0])
            }
            Happening::Poll(lane) => (4, [lane.0.into(), 0, 0]),
            Happening::PollEnd => (5, [0; 3]),
            Happening::Suspend { until, cause } => (6, [cause.0.into(), until.to_bits(), 0]),
            Happening::Wait(Awaited { state, kind, cause, until, entered }) => {
                (7 + kind as u32, [pair(state.0, cause.0), until.to_bits(), entered.to_bits()])
            }
        };
        put(block, head(tag));
        put(block, words);
    }

    #[inline(always)]
    fn read(words: &mut Words<'_>) -> Self {
        let (time, (row, tag)) = (words.float(), unpair(words.word()));
        let (row, [first, second, third]) =
            (ContainerId(row), [words.word(), words.word(), words.word()]);
        if tag < 3 {
            let ((value, peer), bytes) = (unpair(third), words.word());
            let (sent, posted) = (words.float(), Some(words.float()).filter(|it| !it.is_nan()));
            let (value, peer) = (ValueId(value), ContainerId(peer));
            let end = LinkEnd { number: second, value, peer, bytes, sent, posted };
            let what = match tag {
                0 => Happening::Depart(end),
                1 => Happening::Post(end),
                _ => Happening::Arrive(end),
            };
            return Self { time, row, order: first, what };
        }
        let ((low, high), until) = (unpair(first), f64::from_bits(second));
        let what = match tag {
            3 => Happening::Fields {
                bytes: (first != u64::MAX).then_some(first),
                root: u32::try_from(second).ok().map(WorldRank),
            },
            4 => Happening::Poll(ContainerId(low)),
            5 => Happening::PollEnd,
            6 => Happening::Suspend { until, cause: ContainerId(low) },
            _ => Happening::Wait(Awaited {
                state: StateId(low),
                kind: WaitKind::ALL[tag as usize - 7],
                cause: ContainerId(high),
                until,
                entered: f64::from_bits(third),
            }),
        };
        Self { time, row, order: 0, what }
    }
}
