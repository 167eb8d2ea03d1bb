//! One row of the table: a link's end, a message's end, or a rank's part in another operation.

use std::io;
use std::num::NonZero;
use std::ops::Range;

use crate::journal::{Nesting, Record};
use crate::model::{
    Behavior, Catalog, CommunicatorId, ContainerId, Operation, SiteId, Time, ValueId, WorldRank,
};
use crate::spill::{Location, Table};

/// Steps are numbered in the order in which their calls began.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct StepId(NonZero<u64>);

impl StepId {
    pub const FIRST: Self = Self(NonZero::<u64>::MIN);
    pub const LAST: Self = Self(NonZero::<u64>::MAX);

    pub fn plus(self, count: u64) -> Self {
        Self(self.0.saturating_add(count))
    }

    pub fn index(self) -> u64 {
        self.0.get() - 1
    }
}

/// The operation whose call `record` begins or ends.
#[inline]
pub(super) fn operation_of(record: &Record<'_>, catalog: &Catalog) -> Option<&'static Operation> {
    let is_operation = record.head.nesting() != Nesting::NoOperation;
    catalog.sites[record.head.site()].operation.filter(|_| is_operation)
}

/// How many steps a call takes: Sendrecv has its send, then its receive.
#[inline]
pub(super) fn steps_of(operation: &Operation) -> u64 {
    if operation.behavior == Behavior::Sendrecv { 2 } else { 1 }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum StepKind {
    /// Failed, cancelled, or with nobody at the other end.
    #[default]
    Void,
    Send,
    Receive,
    /// A collective, or the making of a communicator.
    Collective,
    /// Any other call that took place.
    Local,
    LinkStart,
    LinkEnd,
}

impl StepKind {
    const ALL: [Self; 7] = [
        Self::Void,
        Self::Send,
        Self::Receive,
        Self::Collective,
        Self::Local,
        Self::LinkStart,
        Self::LinkEnd,
    ];
}

#[derive(Clone, Copy)]
pub(super) enum Mark {
    Hidden,
    /// It is inside another operation, and so in no replay.
    Inner,
    /// A blocking call returned, or a request was completed.
    Completed,
    /// Another operation of the rank began during this blocking one, or of any member during a
    /// collective: they must all replay it alike.
    Overlapped,
    /// A send that a replay must not wait for.
    Buffered,
    /// A receive from any rank, or an identified send to any.
    AnySource,
    AnyTag,
    /// Its other end, or all the other members, were found.
    Matched,
    /// Work or a pause that declares nothing, whose amount is the seconds that it took.
    Timed,
    /// An annotated call around real MPI calls, which keeps just its state.
    Superseded,
    /// A receive that a matched probe came before, or that probe.
    Probed,
    /// A real receive during whose posting another call of the rank began.
    Contested,
    /// A real MPI call that a replay has no action for.
    LeftOut,
    /// A receive whose request was freed, or the send that it is paired with.
    Freed,
    /// A probe that found a message.
    Found,
    /// An end of a message that has an id. Until it is paired, that is its `number`.
    Identified,
    /// Another rank pairs it. Its `partner` and `awaited` are stubs, with only a container and a start.
    /// The `partner` of a collective says when it can have ended, if it seems to have ended earlier.
    Exported,
    /// A part of a real MPI call, which gets its wait.
    Part,
    /// An end of a small message whose send waits for its receive.
    Synchronous,
    /// A non-blocking collective that the rank completed right after its start. Once it is matched,
    /// all members did.
    AwaitedAtOnce,
    /// A collective whose members were all found, but disagree.
    Mismatched,
}

/// What only one kind of step has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Detail {
    #[default]
    None,
    /// The value of a link.
    Link(ValueId),
    /// The communicator that a call has made, as the journal numbers it.
    NewCommunicator(u64),
    /// Where a collective's list of sizes is.
    Sizes(u64),
    /// The member that a wildcard receive's status calls rank 0.
    FirstPeer(u64),
    /// How many failed polls the state stands for.
    Polls(u64),
}

impl Detail {
    const TAG_BITS: u32 = 3;

    #[inline]
    fn to_word(self) -> u64 {
        let (tag, number) = match self {
            Self::None => (0, 0),
            Self::Link(value) => (1, value.0.into()),
            Self::NewCommunicator(number) => (2, number),
            Self::Sizes(start) => (3, start),
            Self::FirstPeer(member) => (4, member),
            Self::Polls(count) => (5, count),
        };
        number.min(u64::MAX >> Self::TAG_BITS) << Self::TAG_BITS | tag
    }

    #[inline]
    fn from_word(word: u64) -> Self {
        let number = word >> Self::TAG_BITS;
        match word & ((1 << Self::TAG_BITS) - 1) {
            1 => Self::Link(ValueId(number as u32)),
            2 => Self::NewCommunicator(number),
            3 => Self::Sizes(number),
            4 => Self::FirstPeer(number),
            5 => Self::Polls(number),
            _ => Self::None,
        }
    }

    pub fn link(self) -> Option<ValueId> {
        if let Self::Link(value) = self { Some(value) } else { None }
    }

    pub fn new_communicator(self) -> Option<u64> {
        if let Self::NewCommunicator(number) = self { Some(number) } else { None }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Step {
    pub kind: StepKind,
    marks: u32,
    pub site: SiteId,
    pub container: ContainerId,
    pub rank: WorldRank,
    pub communicator: CommunicatorId,
    /// A message's other end, or a collective's root.
    pub peer: WorldRank,
    /// A message's tag, or a link's key.
    pub tag: i64,
    pub bytes: Option<u64>,
    /// Flops or seconds.
    pub amount: f64,
    pub detail: Detail,
    pub began: Time,
    /// When the loop of polls that this call ends began; for any other call, `began`.
    pub polled_since: Time,
    /// For a freed receive, the latest that it can have ended.
    pub ended: Time,
    /// Shared with its other end, or with the other members.
    pub number: u64,
    /// The other end, or the collective's first step.
    pub partner: Option<StepId>,
    /// The next in a queue of unmatched ends, or among the collective's steps.
    pub next: Option<StepId>,
    /// Of a call that completes or frees requests, the first; of a request, the next such;
    /// of a matched probe, its receive.
    pub completed: Option<StepId>,
    /// For a collective, the member that it needed last. For a probe, the send that it found. For a
    /// partitioned send, the call that made its last partition ready.
    pub awaited: Option<StepId>,
}

const WORDS: usize = 15;

/// Which of them holds `next`.
const NEXT_WORD: usize = 11;

impl Step {
    #[inline]
    pub fn is(&self, mark: Mark) -> bool {
        self.marks & 1 << mark as u8 != 0
    }

    #[cfg(feature = "parquet")]
    pub fn marks(&self) -> u32 {
        self.marks
    }

    #[cfg(feature = "parquet")]
    pub fn with_marks(marks: u32) -> Self {
        Self { marks, ..Self::default() }
    }

    /// Whether pairing is done with it.
    #[inline]
    pub fn is_paired(&self) -> bool {
        self.is(Mark::Matched) || self.is(Mark::Mismatched)
    }

    #[inline]
    pub fn is_wildcard(&self) -> bool {
        self.is(Mark::AnySource) || self.is(Mark::AnyTag)
    }

    /// Has a message's end paired by `id`, if one is given.
    #[inline]
    pub fn identify(&mut self, id: Option<u64>) {
        if let Some(id) = id {
            self.number = id;
            self.mark(Mark::Identified, true);
        }
    }

    #[inline]
    pub fn mark(&mut self, mark: Mark, set: bool) {
        self.marks = self.marks & !(1 << mark as u8) | u32::from(set) << mark as u8;
    }

    #[inline]
    fn to_words(self) -> [u64; WORDS] {
        let pair = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
        let id = |id: Option<StepId>| id.map_or(0, |id| id.0.get());
        let optional = |number: Option<u64>| number.map_or(0, |number| number.saturating_add(1));
        [
            pair(self.kind as u32 | self.marks << 8, self.site.0),
            pair(self.container.0, self.rank.0),
            pair(self.communicator.0, self.peer.0),
            self.tag as u64,
            optional(self.bytes),
            self.amount.to_bits(),
            self.detail.to_word(),
            self.began.bits(),
            self.ended.bits(),
            self.number,
            id(self.partner),
            id(self.next),
            id(self.completed),
            id(self.awaited),
            self.polled_since.bits(),
        ]
    }

    #[inline(always)]
    fn from_words(words: [u64; WORDS]) -> Self {
        let [
            head,
            place,
            ends,
            tag,
            bytes,
            amount,
            detail,
            began,
            ended,
            number,
            partner,
            next,
            completed,
            awaited,
            polled_since,
        ] = words;
        let high = |word: u64| (word >> 32) as u32;
        let id = |word| NonZero::new(word).map(StepId);
        Self {
            kind: StepKind::ALL.get(usize::from(head as u8)).copied().unwrap_or_default(),
            marks: head as u32 >> 8,
            site: SiteId(high(head)),
            container: ContainerId(place as u32),
            rank: WorldRank(high(place)),
            communicator: CommunicatorId(ends as u32),
            peer: WorldRank(high(ends)),
            tag: tag as i64,
            bytes: bytes.checked_sub(1),
            amount: f64::from_bits(amount),
            detail: Detail::from_word(detail),
            began: Time::from_own_bits(began),
            ended: Time::from_own_bits(ended),
            number,
            partner: id(partner),
            next: id(next),
            completed: id(completed),
            awaited: id(awaited),
            polled_since: Time::from_own_bits(polled_since),
        }
    }
}

/// All steps, and the lists of sizes that some of them have.
pub(super) struct Steps {
    steps: Table<WORDS>,
    lists: Table<1>,
    /// The steps that pairing looks at.
    pub window: Range<StepId>,
    /// The number of the next pair or collective.
    pub next_number: u64,
}

impl Steps {
    pub fn new(location: Location, catalog: &Catalog) -> Self {
        // The steps in flight are used at random, and their number grows with that of containers.
        let in_flight = catalog.containers.len() * 8 * 1024;
        Self {
            steps: Table::new(location.clone(), in_flight),
            lists: Table::new(location, 0),
            window: StepId::FIRST..StepId::LAST,
            next_number: 1,
        }
    }

    /// Sets a savepoint, and returns what `roll_back` needs.
    pub fn save(&mut self) -> u64 {
        self.steps.save();
        self.lists.save();
        self.next_number
    }

    pub fn roll_back(&mut self, next_number: u64) -> io::Result<()> {
        self.next_number = next_number;
        self.steps.roll_back().and(self.lists.roll_back())
    }

    /// The id that the next step gets.
    pub fn end(&self) -> StepId {
        StepId::FIRST.plus(self.steps.len())
    }

    #[cfg(feature = "parquet")]
    pub fn location(&self) -> Location {
        self.steps.location()
    }

    /// Those in the window.
    pub fn ids(&self) -> impl Iterator<Item = StepId> + use<> {
        (self.window.start.index()..self.window.end.min(self.end()).index())
            .map(|index| StepId::FIRST.plus(index))
    }

    #[inline]
    pub fn push(&mut self, step: Step) -> io::Result<StepId> {
        Ok(StepId::FIRST.plus(self.steps.push(step.to_words())?))
    }

    #[inline(always)]
    pub fn get(&mut self, id: StepId) -> io::Result<Step> {
        self.steps.get(id.index()).map(Step::from_words)
    }

    #[inline]
    pub fn set(&mut self, id: StepId, step: Step) -> io::Result<()> {
        self.steps.set(id.index(), step.to_words())
    }

    /// Changes a step, and returns it as changed.
    #[inline]
    pub fn update(&mut self, id: StepId, change: impl FnOnce(&mut Step)) -> io::Result<Step> {
        let mut step = self.get(id)?;
        change(&mut step);
        self.set(id, step)?;
        Ok(step)
    }

    /// Sets a step's `next`, which is faster than an `update`.
    #[inline]
    pub fn link(&mut self, id: StepId, next: StepId) -> io::Result<()> {
        self.steps.set_word(id.index(), NEXT_WORD, next.0.get())
    }

    /// The steps from `first` on, each found by `next` from the one before.
    pub fn chain(
        &mut self,
        mut first: Option<StepId>,
        next: impl Fn(&Step) -> Option<StepId>,
    ) -> io::Result<Vec<(StepId, Step)>> {
        let mut chain = Vec::new();
        while let Some(id) = first {
            let step = self.get(id)?;
            first = next(&step);
            chain.push((id, step));
        }
        Ok(chain)
    }

    /// Stores sizes, and returns where they are.
    pub fn push_list(&mut self, sizes: &[u64]) -> io::Result<Detail> {
        let place = self.lists.len();
        sizes.iter().try_for_each(|&size| self.lists.push([size]).map(drop))?;
        Ok(Detail::Sizes(place))
    }

    /// The `length` sizes of a step, or zeros if it has none.
    pub fn list(&mut self, detail: Detail, length: usize) -> io::Result<Vec<u64>> {
        let Detail::Sizes(place) = detail else { return Ok(vec![0; length]) };
        (place..).take(length).map(|index| Ok(self.lists.get(index)?[0])).collect()
    }
}
