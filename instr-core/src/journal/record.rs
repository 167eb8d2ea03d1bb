//! The framing of records, in little-endian 64-bit words.
//!
//! A record is a [`Head`], a [`Stamp`] of one or two words, and a payload padded to whole words.
//! The head holds the payload's length; a long payload has it in a word of its own before it.
//! A two-word [`Context`] record says whose the following records are, and starts every block.
//!
//! The usual entries and exits are *short*: a [`ShortHead`] and the low half of the ticks share one
//! word. A one-word [`Epoch`] record before them, in the same block, has the high half.

use std::io;

use super::codec::coded;
use crate::model::{ContainerId, Edge, SiteId, Strand, Time, TypeId, TypeKind, ValueId};

coded! {
    pub(crate) enum Kind {
        Context = 1,
        Create = 3,
        Destroy = 4,
        /// An annotated call begins.
        Enter = 5,
        Exit = 6,
        /// It returned `None`.
        ExitEmpty = 7,
        /// It returned `Err`, panicked or was cancelled.
        ExitFailed = 8,
        PushState = 9,
        SetState = 10,
        PopState = 11,
        ResetState = 12,
        Event = 13,
        SetVariable = 14,
        AddVariable = 15,
        SubVariable = 16,
        StartLink = 17,
        EndLink = 18,
        /// A rank stops running on a thread.
        Work = 19,
        /// The container moves into another.
        Migrate = 20,
        Epoch = 21,
    }
}

impl Kind {
    /// What a record of this kind is about.
    #[inline(always)]
    pub fn subject(self) -> Subject {
        match self {
            Self::Enter | Self::Exit | Self::ExitEmpty | Self::ExitFailed => {
                Subject::Value(TypeKind::State)
            }
            Self::PushState | Self::SetState => Subject::Value(TypeKind::State),
            Self::Event => Subject::Value(TypeKind::Event),
            Self::StartLink | Self::EndLink | Self::Migrate => Subject::Value(TypeKind::Link),
            Self::PopState | Self::ResetState => Subject::Type(TypeKind::State),
            Self::SetVariable | Self::AddVariable | Self::SubVariable => {
                Subject::Type(TypeKind::Variable)
            }
            Self::Context | Self::Epoch | Self::Create | Self::Destroy | Self::Work => {
                Subject::None
            }
        }
    }

    #[inline]
    pub fn is_exit(self) -> bool {
        matches!(self, Self::Exit | Self::ExitEmpty | Self::ExitFailed)
    }
}

/// What the last part of a head names.
pub(crate) enum Subject {
    None,
    /// A value of a type of that kind.
    Value(TypeKind),
    Type(TypeKind),
}

#[derive(Clone, Copy)]
pub(crate) enum Flag {
    /// The stamp is a [`Stamp::Given`].
    Given = 1 << 6,
    /// The filter or a pause hides it. It still counts in pairing and in a TI trace.
    Hidden = 1 << 7,
    /// Its time would have gone back.
    Clamped = 1 << 8,
}

coded! {
    /// Where a call stands among the operations of its rank.
    pub(crate) enum Nesting {
        NoOperation = 0,
        Outermost = 1,
        InsideCollective = 2,
        InsideOther = 3,
    }
}

/// A record's first word. From the lowest bit: a zero, kind (5 bits), flags (3), nesting (2), words
/// of payload (5), call site (24) and subject (24).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Head(u64);

impl Head {
    /// One more than the highest site, value or type that a head can name.
    pub const ID_LIMIT: u32 = 1 << 24;
    const LONG_PAYLOAD: usize = 31;
    const KIND: u64 = 0x1f << 1;
    const LENGTH: u64 = 0x1f << 11;

    #[inline]
    pub fn new(kind: Kind, site: SiteId, subject: u32) -> Self {
        Self((kind as u64) << 1 | u64::from(site.0) << 16 | u64::from(subject) << 40)
    }

    #[inline]
    pub fn with_kind(self, kind: Kind) -> Self {
        Self(self.0 & !Self::KIND | (kind as u64) << 1)
    }

    #[inline]
    pub fn with(self, flag: Flag, set: bool) -> Self {
        Self(self.0 | if set { flag as u64 } else { 0 })
    }

    #[inline]
    pub fn with_nesting(self, nesting: Nesting) -> Self {
        Self(self.0 & !(3 << 9) | (nesting as u64) << 9)
    }

    #[inline]
    pub fn has(self, flag: Flag) -> bool {
        self.0 & flag as u64 != 0
    }

    /// Whether the record only says that its container exists or runs, and shows nothing.
    pub fn is_marker(self) -> bool {
        self.is(Kind::Create) || self.is(Kind::Work)
    }

    #[inline]
    pub fn is(self, kind: Kind) -> bool {
        self.0 & Self::KIND == (kind as u64) << 1
    }

    #[inline]
    pub fn nesting(self) -> Nesting {
        Nesting::from_code((self.0 >> 9) as u8 & 3).unwrap_or(Nesting::NoOperation)
    }

    #[inline]
    pub fn site(self) -> SiteId {
        SiteId((self.0 >> 16) as u32 % Self::ID_LIMIT)
    }

    #[inline]
    pub fn value(self) -> ValueId {
        ValueId((self.0 >> 40) as u32)
    }

    #[inline]
    pub fn type_id(self) -> TypeId {
        TypeId((self.0 >> 40) as u32)
    }
}

/// The head of an annotated call's entry or successful exit, on the real clock and with no flag.
/// From the lowest bit: a one, whether it is an exit, whether it is an outermost operation, words of
/// payload (2 bits), call site (14) and value (13).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ShortHead(u64);

impl ShortHead {
    pub const MAX_PAYLOAD: usize = 3;
    const EXIT: u64 = 1 << 1;
    const OPERATION: u64 = 1 << 2;

    /// That of a state's entry, unless an id is too high for it.
    #[inline(always)]
    pub fn new(site: SiteId, value: ValueId) -> Option<Self> {
        let [site, value] = [site.0, value.0].map(u64::from);
        (site < 1 << 14 && value < 1 << 13).then_some(Self(1 | site << 5 | value << 19))
    }

    #[inline(always)]
    fn in_word(word: u64) -> Self {
        Self(word & u64::from(u32::MAX))
    }

    #[inline(always)]
    pub fn of_operation(self) -> Self {
        Self(self.0 | Self::OPERATION)
    }

    #[inline(always)]
    pub fn is_operation(self) -> bool {
        self.0 & Self::OPERATION != 0
    }

    #[inline(always)]
    pub fn of_exit(self) -> Self {
        Self(self.0 | Self::EXIT)
    }

    #[inline(always)]
    fn kind(self) -> Kind {
        if self.0 & Self::EXIT == 0 { Kind::Enter } else { Kind::Exit }
    }

    /// The record's first word.
    #[inline(always)]
    pub(super) fn word(self, ticks: u64, payload_words: usize) -> u64 {
        ticks << 32 | self.0 | (payload_words as u64) << 3
    }

    /// The same in full.
    #[inline(always)]
    pub fn widened(self) -> Head {
        let nesting = if self.is_operation() { Nesting::Outermost } else { Nesting::NoOperation };
        Head::new(self.kind(), SiteId(self.0 as u32 >> 5 & 0x3fff), self.0 as u32 >> 19)
            .with_nesting(nesting)
    }
}

/// The high half of the ticks of short records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Epoch(u64);

impl Epoch {
    /// No ticks are in it.
    pub const NONE: Self = Self(u64::MAX);

    #[inline(always)]
    pub fn of(ticks: u64) -> Self {
        Self(ticks >> 32)
    }

    pub fn word(self) -> u64 {
        self.0 << 32 | (Kind::Epoch as u64) << 1
    }
}

/// When a record was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stamp {
    Ticks(u64),
    /// A time of the program's, and the record's place among its container's.
    Given(Time, u64),
}

/// Whose a record is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Context {
    pub container: ContainerId,
    pub strand: Strand,
    /// For a task, the task that first polled it.
    pub parent: Strand,
}

impl Context {
    pub(super) fn words(self) -> [u64; 2] {
        let ids = u64::from(self.strand.0) << 32 | u64::from(self.container.0);
        [(Kind::Context as u64) << 1 | u64::from(self.parent.0) << 32, ids]
    }
}

/// The most words that come before a payload.
pub(super) const MAX_FRAME: usize = 4;

/// Calls `write` with the words that come before a payload of `payload_bytes`.
#[inline(always)]
pub(super) fn frame<R>(
    head: Head,
    stamp: Stamp,
    payload_bytes: usize,
    write: impl FnOnce(&[u64]) -> R,
) -> R {
    let words = payload_bytes.div_ceil(8);
    let is_long = words >= Head::LONG_PAYLOAD;
    let head = head.0 & !Head::LENGTH | (words.min(Head::LONG_PAYLOAD) as u64) << 11;
    let given = head | Flag::Given as u64;
    match (stamp, is_long) {
        (Stamp::Ticks(ticks), false) => write(&[head, ticks]),
        (Stamp::Ticks(ticks), true) => write(&[head, ticks, words as u64]),
        (Stamp::Given(time, place), false) => write(&[given, time.bits(), place]),
        (Stamp::Given(time, place), true) => write(&[given, time.bits(), place, words as u64]),
    }
}

/// A record as it is read back.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Record<'a> {
    pub kind: Kind,
    pub head: Head,
    pub time: Time,
    pub context: Context,
    pub payload: &'a [u8],
}

/// Records that follow each other in one context, each a state's entry or exit and nothing more.
#[derive(Clone, Copy)]
pub(crate) struct Run<'a> {
    pub context: Context,
    /// Whether the times are the program's.
    pub is_given: bool,
    /// At least one, in time order.
    pub edges: &'a [Edge],
}

impl Run<'_> {
    pub fn record(&self, edge: &Edge) -> Record<'static> {
        let kind = if edge.is_end { Kind::Exit } else { Kind::Enter };
        let head = Head::new(kind, edge.site, edge.value.0).with(Flag::Given, self.is_given);
        Record { kind, head, time: edge.time, context: self.context, payload: &[] }
    }
}

/// Takes records, singly or in runs.
pub(crate) trait Visitor {
    fn record(&mut self, record: &Record<'_>) -> io::Result<()>;
    fn run(&mut self, run: Run<'_>) -> io::Result<()>;
}

/// A record as it lies in a block.
pub(super) struct Framed {
    pub kind: Kind,
    pub head: Head,
    pub stamp: Stamp,
    pub context: Context,
    pub payload: std::ops::Range<usize>,
}

/// A place among the records of a block.
#[derive(Clone, Copy, Default)]
pub(super) struct Unframer {
    /// In words.
    next: usize,
    context: Context,
    /// The high half of the ticks, in its place.
    epoch: u64,
}

impl Unframer {
    /// The next record in `bytes`, or `None` at their end and at the first that makes no sense.
    #[inline(always)]
    pub fn next(&mut self, bytes: &[u8]) -> Option<Framed> {
        let (words, _) = bytes.as_chunks::<8>();
        loop {
            let first = self.word(words)?;
            if first & 1 == 1 {
                let (short, stamp) =
                    (ShortHead::in_word(first), Stamp::Ticks(self.epoch | first >> 32));
                let payload = self.payload(first as usize >> 3 & ShortHead::MAX_PAYLOAD, words)?;
                let (kind, head) = (short.kind(), short.widened());
                return Some(Framed { kind, head, stamp, context: self.context, payload });
            }
            let (head, kind) = (Head(first), Kind::from_code(((first & Head::KIND) >> 1) as u8)?);
            if kind == Kind::Epoch {
                self.epoch = first >> 32 << 32;
                continue;
            }
            let second = self.word(words)?;
            if kind == Kind::Context {
                self.context = Context {
                    container: ContainerId(second as u32),
                    strand: Strand((second >> 32) as u32),
                    parent: Strand((first >> 32) as u32),
                };
                continue;
            }
            let stamp = match head.has(Flag::Given) {
                true => Stamp::Given(Time::from_bits(second)?, self.word(words)?),
                false => Stamp::Ticks(second),
            };
            let length = match ((first & Head::LENGTH) >> 11) as usize {
                Head::LONG_PAYLOAD => self.word(words)?.try_into().ok()?,
                length => length,
            };
            let payload = self.payload(length, words)?;
            return Some(Framed { kind, head, stamp, context: self.context, payload });
        }
    }

    /// Whether `next` gave `None` because nothing was left of `bytes`.
    pub fn is_at_end(&self, bytes: &[u8]) -> bool {
        self.next == bytes.len() / 8
    }

    pub fn context(&self) -> Context {
        self.context
    }

    /// Passes over the short entries and exits of states that come next, for as long as `take` takes
    /// their heads and ticks.
    #[inline(always)]
    pub fn take_short_states(&mut self, bytes: &[u8], mut take: impl FnMut(Head, u64) -> bool) {
        let words =
            bytes.as_chunks::<8>().0[self.next..].iter().map(|word| u64::from_le_bytes(*word));
        let taken = words.take_while(
            #[inline(always)]
            |&word| {
                word & 0x1f & !ShortHead::EXIT == 1
                    && take(ShortHead::in_word(word).widened(), self.epoch | word >> 32)
            },
        );
        self.next += taken.count();
    }

    /// The same for those that have a given time and sequence number, and nothing else.
    #[inline(always)]
    pub fn take_given_states(
        &mut self,
        bytes: &[u8],
        mut take: impl FnMut(Head, Time, u64) -> bool,
    ) {
        let bare = [Kind::Enter, Kind::Exit].map(|kind| (kind as u16) << 1 | Flag::Given as u16);
        let records = bytes.as_chunks::<8>().0[self.next..].as_chunks::<3>().0.iter();
        let taken = records.take_while(
            #[inline(always)]
            |words| {
                let [head, time, sequence] = words.map(u64::from_le_bytes);
                bare.contains(&(head as u16))
                    && Time::from_bits(time).is_some_and(|time| take(Head(head), time, sequence))
            },
        );
        self.next += 3 * taken.count();
    }

    #[inline(always)]
    fn word(&mut self, words: &[[u8; 8]]) -> Option<u64> {
        let word = words.get(self.next)?;
        self.next += 1;
        Some(u64::from_le_bytes(*word))
    }

    /// Passes over `length` words, and returns where their bytes are.
    #[inline(always)]
    fn payload(&mut self, length: usize, words: &[[u8; 8]]) -> Option<std::ops::Range<usize>> {
        let start = self.next;
        self.next = start.checked_add(length).filter(|&end| end <= words.len())?;
        Some(start * 8..self.next * 8)
    }
}

/// Appends `words` and the padded `payload` to `bytes`, as a window would.
pub(super) fn append_to(bytes: &mut Vec<u8>, words: &[u64], payload: &[u8]) {
    bytes.extend(words.iter().flat_map(|word| word.to_le_bytes()));
    bytes.extend_from_slice(payload);
    bytes.resize(bytes.len().next_multiple_of(8), 0);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_records_come_back_in_full() {
        let (site, value, ticks) = (SiteId((1 << 14) - 1), ValueId((1 << 13) - 1), u64::MAX - 5);
        let state = ShortHead::new(site, value).unwrap();
        let mut bytes = Vec::new();
        append_to(&mut bytes, &[Epoch::of(ticks).word(), state.word(ticks, 0)], &[]);
        append_to(&mut bytes, &[state.of_operation().of_exit().word(ticks + 1, 3)], &[7; 24]);
        let mut unframer = Unframer::default();
        let read = std::iter::from_fn(|| unframer.next(&bytes));
        let read: Vec<_> = read.map(|it| (it.head, it.stamp, it.payload)).collect();
        let exit = Head::new(Kind::Exit, site, value.0).with_nesting(Nesting::Outermost);
        let enter = Head::new(Kind::Enter, site, value.0);
        assert_eq!(
            read,
            [(enter, Stamp::Ticks(ticks), 16..16), (exit, Stamp::Ticks(ticks + 1), 24..48)]
        );
    }

    #[test]
    fn high_ids_get_no_short_head() {
        assert_eq!(ShortHead::new(SiteId(1 << 14), ValueId(0)), None);
        assert_eq!(ShortHead::new(SiteId(0), ValueId(1 << 13)), None);
    }
}
