//! The complete events that formats consume.

use std::fmt;

use super::{
    CallEnd, Catalog, ContainerId, LayoutId, Note, ReplayOp, SiteId, Time, TypeId, ValueId,
    WorldRank,
};

/// Something that happens at one time. States nest, every arrow has both ends, and a container
/// lives from before its first event until after its last. A writer gets events in time order.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    Create(ContainerId),
    Destroy(ContainerId),
    Push {
        container: ContainerId,
        value: ValueId,
        /// Whether it comes from `set_state`. The stack is then empty.
        set: bool,
        operation: Option<OperationFields>,
        data: Option<Data<'a>>,
    },
    Pop {
        container: ContainerId,
        state_type: TypeId,
        /// The call site that pushed the state.
        site: SiteId,
        /// Extra data that was only known at the end.
        data: Option<Data<'a>>,
        /// Given if the call waited, or stands for several.
        call: Option<&'a CallEnd>,
    },
    /// A wait that a reader gives apart from its call's end, at any point of the stream.
    Wait {
        /// Where the call is.
        container: ContainerId,
        /// The call.
        call: &'a CallEnd,
        /// Whether the reader has inferred it from another writer's states and links.
        is_inferred: bool,
    },
    Instant {
        container: ContainerId,
        value: ValueId,
        data: Option<Data<'a>>,
    },
    /// A variable's first change is a [`Change::Set`].
    Variable {
        container: ContainerId,
        variable: TypeId,
        change: Change,
        amount: f64,
        /// What it is after the change.
        value: f64,
    },
    /// The start of an arrow, with its records if it was read from a file.
    LinkStart(&'a Arrow, Option<&'a LinkRecords<'a>>),
    /// The end of an arrow.
    LinkEnd(&'a Arrow, Option<&'a LinkRecords<'a>>),
    /// A fact about the trace. Its time means nothing.
    Note(&'a Note),
    /// A rank's next move in a replay.
    Replay(WorldRank, &'a ReplayOp),
}

impl Event<'_> {
    /// Whether it has a place on the timeline.
    #[inline]
    pub fn is_timed(&self) -> bool {
        !matches!(self, Self::Replay(..) | Self::Note(_) | Self::Wait { .. })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Set,
    Add,
    Sub,
}

#[derive(Clone, Copy, Debug)]
pub struct Arrow {
    pub value: ValueId,
    pub from: ContainerId,
    pub to: ContainerId,
    /// Unique among the arrows of its type.
    pub number: u64,
    /// The key that the program gave it.
    pub key: Option<u64>,
    /// When the calls at its two ends began. From a reader, the times of its two ends.
    pub times: [Time; 2],
    /// The bytes that go between two actors, known at its start.
    pub volume: Option<u64>,
    pub message: Option<Message>,
}

/// What the two records of a link in a file say, beyond its [`Arrow`].
#[derive(Clone, Copy, Debug)]
pub struct LinkRecords<'a> {
    /// The container that the link is listed under.
    pub owner: ContainerId,
    /// Its key.
    pub key: &'a str,
    /// The extra fields of its start and of its end.
    pub data: [Option<Data<'a>>; 2],
    /// How many events came before its start, and before its end.
    pub positions: [u64; 2],
}

impl Arrow {
    pub fn bytes(&self) -> Option<u64> {
        self.message.map_or(self.volume, |message| message.bytes)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Message {
    pub tag: i64,
    pub bytes: Option<u64>,
    /// When the receive was posted.
    pub posted: Time,
}

/// What the state of an operation says about it.
#[derive(Clone, Copy, Debug, Default)]
pub struct OperationFields {
    pub bytes: Option<u64>,
    /// A collective's communicator: 0 for the world, and the others numbered as they appear.
    pub communicator: Option<u32>,
    pub root: Option<WorldRank>,
}

/// The values of an `Extra` or `Action` struct, one for each field of its layout.
#[derive(Clone, Copy, Debug)]
pub struct Data<'a> {
    pub layout: LayoutId,
    pub values: &'a [FieldValue<'a>],
}

impl<'a> Data<'a> {
    /// `None` unless the values fit the layout.
    pub fn new(layout: LayoutId, values: &'a [FieldValue<'a>], catalog: &Catalog) -> Option<Self> {
        (catalog.layouts.get(layout)?.fields.len() == values.len())
            .then_some(Self { layout, values })
    }
}

/// The value of one field of extra data.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum FieldValue<'a> {
    /// An option that is `None`.
    None,
    /// A signed integer.
    Signed(i64),
    /// An unsigned integer.
    Unsigned(u64),
    /// An `f32`.
    Single(f32),
    /// An `f64`.
    Double(f64),
    /// Text, a bool, or the name of an enum's variant.
    Text(&'a str),
}

/// Floats are as short as can be read back, and an absent value is `NA`, as in SimGrid and R.
impl fmt::Display for FieldValue<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let needs_exponent = |number: f64| number != 0.0 && !(1e-9..1e18).contains(&number.abs());
        match *self {
            Self::None => formatter.write_str("NA"),
            Self::Signed(number) => write!(formatter, "{number}"),
            Self::Unsigned(number) => write!(formatter, "{number}"),
            Self::Single(number) if needs_exponent(number.into()) => {
                write!(formatter, "{number:e}")
            }
            Self::Single(number) => write!(formatter, "{number}"),
            Self::Double(number) if needs_exponent(number) => write!(formatter, "{number:e}"),
            Self::Double(number) => write!(formatter, "{number}"),
            Self::Text(text) => formatter.write_str(text),
        }
    }
}
