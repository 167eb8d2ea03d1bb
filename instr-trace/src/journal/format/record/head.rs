//! A record's first word: what it is, and what it is about.

use crate::journal::format::codec::coded;
use crate::model::{SiteId, TypeId, TypeKind, ValueId};

coded! {
    /// What a record says. A new kind takes any unused number up to 255. Only those below 31 can
    /// name a value or a type.
    pub enum Kind {
        /// The container and the task of the following records.
        Context = 1,
        /// A container is created.
        Create = 3,
        /// A container is destroyed.
        Destroy = 4,
        /// An annotated call begins.
        Enter = 5,
        /// It returned normally.
        Exit = 6,
        /// It returned `None`.
        ExitEmpty = 7,
        /// It returned `Err`, panicked or was cancelled.
        ExitFailed = 8,
        /// A handle begins a state, inside any that are open.
        PushState = 9,
        /// A handle ends the open states of a type, and begins another.
        SetState = 10,
        /// A handle ends the innermost state of a type.
        PopState = 11,
        /// A handle ends all open states of a type.
        ResetState = 12,
        /// Something happens at one instant.
        Event = 13,
        /// A variable gets a new value.
        SetVariable = 14,
        /// A variable increases.
        AddVariable = 15,
        /// A variable decreases.
        SubVariable = 16,
        /// A link starts.
        StartLink = 17,
        /// A link ends.
        EndLink = 18,
        /// A rank stops running on a thread.
        Work = 19,
        /// The container moves into another.
        Migrate = 20,
        /// The high part of the ticks, or of the sequence numbers, of the short records that follow.
        Epoch = 21,
        /// A thread or a task begins to wait.
        BeginWait = 22,
        /// That wait ends.
        EndWait = 23,
        /// A thread or a task ends the waits of others.
        Wake = 24,
        /// A poll of a suspended task begins, or a span is entered again.
        PollBegins = 40,
        /// A poll leaves its task suspended, or a span is left.
        PollEnds = 41,
        /// A bounded journal has dropped earlier records. Fields count a rank's calls on one channel.
        Checkpoint = 60,
    }
}

impl Kind {
    /// What a record of this kind is about.
    #[inline(always)]
    pub(crate) fn subject(self) -> Subject {
        match self {
            Self::Enter | Self::Exit | Self::ExitEmpty | Self::ExitFailed => {
                Subject::Value(TypeKind::State)
            }
            Self::PushState | Self::SetState | Self::BeginWait => Subject::Value(TypeKind::State),
            Self::Event => Subject::Value(TypeKind::Event),
            Self::StartLink | Self::EndLink | Self::Migrate => Subject::Value(TypeKind::Link),
            Self::PollBegins | Self::PollEnds | Self::Checkpoint => Subject::None,
            Self::PopState | Self::ResetState => Subject::Type(TypeKind::State),
            Self::SetVariable | Self::AddVariable | Self::SubVariable => {
                Subject::Type(TypeKind::Variable)
            }
            Self::EndWait | Self::Wake => Subject::None,
            Self::Context | Self::Epoch | Self::Create | Self::Destroy | Self::Work => {
                Subject::None
            }
        }
    }

    /// Whether it is a [`WaitRecord`](crate::journal::WaitRecord).
    #[inline]
    pub(crate) fn is_about_waits(self) -> bool {
        matches!(self, Self::BeginWait | Self::EndWait | Self::Wake)
    }

    /// Whether it ends an annotated call, with any outcome.
    #[inline]
    pub(crate) fn is_exit(self) -> bool {
        matches!(self, Self::Exit | Self::ExitEmpty | Self::ExitFailed)
    }
}

/// What the id in the last 24 bits of a head refers to.
pub(crate) enum Subject {
    None,
    /// A value of a type of that kind.
    Value(TypeKind),
    Type(TypeKind),
}

/// A flag in a record's head.
#[derive(Clone, Copy, Debug)]
pub enum Flag {
    /// The stamp is a `Stamp::Given`.
    Given = 1 << 6,
    /// The filter or a pause hides it. It still counts in pairing and in a TI trace.
    Hidden = 1 << 7,
    /// Its time was earlier than its container's previous one, and was raised to that.
    Clamped = 1 << 8,
}

coded! {
    /// How a call is nested in the operations of its rank.
    pub enum Nesting {
        /// The call is no operation.
        NoOperation = 0,
        /// It is an operation, inside no other.
        Outermost = 1,
        /// It is an operation inside a collective.
        InsideCollective = 2,
        /// It is an operation inside one that is no collective.
        InsideOther = 3,
    }
}

/// A record's first word. From the lowest bit: a zero, kind (5 bits), flags (3), nesting (2), words
/// of payload (5), call site (24) and subject (24). Kinds from 31 up don't fit five bits: those hold
/// 31, and the kind takes the place of the subject.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Head(pub(in crate::journal) u64);

impl Head {
    /// One more than the highest site, value or type that a head can name.
    pub const ID_LIMIT: u32 = 1 << 24;
    pub(super) const LONG_PAYLOAD: usize = 31;
    const KIND: u64 = 0x1f << 1;
    const EXTENDED_KIND: u8 = 31;
    pub(super) const LENGTH: u64 = 0x1f << 11;

    /// A head with no flags. `subject` is the id of the value or the type, if the kind has one.
    #[inline]
    pub fn new(kind: Kind, site: SiteId, subject: u32) -> Self {
        Self::coded(kind as u8, site, subject)
    }

    #[inline]
    pub(in crate::journal) fn coded(kind: u8, site: SiteId, subject: u32) -> Self {
        let subject = if kind < Self::EXTENDED_KIND { subject } else { kind.into() };
        let kind = kind.min(Self::EXTENDED_KIND);
        Self(u64::from(kind) << 1 | u64::from(site.0) << 16 | u64::from(subject) << 40)
    }

    /// The number of the kind, which this release may not know.
    #[inline(always)]
    pub(in crate::journal) fn kind_code(self) -> u8 {
        match ((self.0 & Self::KIND) >> 1) as u8 {
            Self::EXTENDED_KIND => (self.0 >> 40) as u8,
            code => code,
        }
    }

    /// The same head with another kind. Both kinds must have a subject.
    #[inline]
    pub fn with_kind(self, kind: Kind) -> Self {
        Self(self.0 & !Self::KIND | (kind as u64) << 1)
    }

    /// The same head, about another value.
    pub(crate) fn with_value(self, value: ValueId) -> Self {
        Self(self.0 & !(u64::MAX << 40) | u64::from(value.0) << 40)
    }

    /// The same head, with `flag` added if `set` is true.
    #[inline]
    pub fn with(self, flag: Flag, set: bool) -> Self {
        Self(self.0 | if set { flag as u64 } else { 0 })
    }

    /// The head of a record whose ticks are earlier than those of the records before it. It has the
    /// bit of [`Flag::Clamped`], which only a time that the program gave can be.
    pub fn backdated(self) -> Self {
        self.with(Flag::Clamped, true)
    }

    /// The head of a record with ticks, without the mark of [`backdated`](Self::backdated), if it
    /// has that.
    #[inline(always)]
    pub(in crate::journal) fn strip_backdated(self) -> Option<Self> {
        self.has(Flag::Clamped).then_some(Self(self.0 & !(Flag::Clamped as u64)))
    }

    /// The same head with another nesting.
    #[inline]
    pub fn with_nesting(self, nesting: Nesting) -> Self {
        Self(self.0 & !(3 << 9) | (nesting as u64) << 9)
    }

    /// Whether `flag` is set.
    #[inline]
    pub fn has(self, flag: Flag) -> bool {
        self.0 & flag as u64 != 0
    }

    /// Whether the record only says that its container exists or runs, and shows nothing.
    #[inline]
    pub fn is_marker(self) -> bool {
        self.is(Kind::Create) || self.is(Kind::Work)
    }

    /// Whether the record is of this kind.
    #[inline]
    pub fn is(self, kind: Kind) -> bool {
        match kind as u8 {
            code @ ..Self::EXTENDED_KIND => self.0 & Self::KIND == u64::from(code) << 1,
            code => self.kind_code() == code,
        }
    }

    /// How the call is nested in other operations.
    #[inline]
    pub fn nesting(self) -> Nesting {
        Nesting::from_code((self.0 >> 9) as u8 & 3).unwrap_or(Nesting::NoOperation)
    }

    /// The call site that made the record.
    #[inline]
    pub fn site(self) -> SiteId {
        SiteId((self.0 >> 16) as u32 % Self::ID_LIMIT)
    }

    /// The subject, for a kind whose subject is a value.
    #[inline]
    pub fn value(self) -> ValueId {
        ValueId((self.0 >> 40) as u32)
    }

    /// The subject, for a kind whose subject is a type.
    #[inline]
    pub(crate) fn type_id(self) -> TypeId {
        TypeId((self.0 >> 40) as u32)
    }
}
