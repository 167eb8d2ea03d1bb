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
    /// A container begins to exist.
    Create(ContainerId),
    /// A container ends.
    Destroy(ContainerId),
    /// A state begins.
    Push {
        /// The container that it is on.
        container: ContainerId,
        /// The state.
        value: ValueId,
        /// Whether it comes from `set_state`. The stack is then empty.
        set: bool,
        /// The fields of its operation, if it is one.
        operation: Option<OperationFields>,
        /// The extra data of its beginning.
        data: Option<Data<'a>>,
    },
    /// The innermost state of a type ends.
    Pop {
        /// The container that it is on.
        container: ContainerId,
        /// The type of the state.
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
    /// Something happens at one instant.
    Instant {
        /// The container that it happens on.
        container: ContainerId,
        /// What happens.
        value: ValueId,
        /// Its extra data.
        data: Option<Data<'a>>,
    },
    /// A variable's first change is a [`Change::Set`].
    Variable {
        /// The container that has the variable.
        container: ContainerId,
        /// The variable.
        variable: TypeId,
        /// How it changes.
        change: Change,
        /// The number that it is set to or changed by.
        amount: f64,
        /// What it is after the change.
        value: f64,
    },
    /// The start of an arrow, with its records if it has extra data or was read from a file.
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

/// How a variable changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// It gets a new value.
    Set,
    /// It increases.
    Add,
    /// It decreases.
    Sub,
}

/// A link or a message, with both of its ends.
#[derive(Clone, Copy, Debug)]
pub struct Arrow {
    /// Its value, which belongs to a link type.
    pub value: ValueId,
    /// The container where it starts.
    pub from: ContainerId,
    /// The container where it ends.
    pub to: ContainerId,
    /// Unique among the arrows of its type.
    pub number: u64,
    /// The key that the program gave it.
    pub key: Option<u64>,
    /// When the calls at its two ends began. From a reader, the times of its two ends.
    pub times: [Time; 2],
    /// The bytes that go between two actors, known at its start.
    pub volume: Option<u64>,
    /// The message, if it is one.
    pub message: Option<Message>,
}

/// What the two records of a link say, beyond its [`Arrow`].
#[derive(Clone, Copy, Debug)]
pub struct LinkRecords<'a> {
    /// The container that the link is listed under.
    pub owner: ContainerId,
    /// Its key, if it was read from a file.
    pub key: Option<&'a str>,
    /// The extra fields of its start and of its end. A writer may only look at those of the end
    /// that it is given.
    pub data: [Option<Data<'a>>; 2],
    /// How many events came before its start, and before its end.
    pub positions: [u64; 2],
}

impl Arrow {
    /// Its size, if that is known.
    pub fn bytes(&self) -> Option<u64> {
        self.message.map_or(self.volume, |message| message.bytes)
    }
}

/// What an arrow knows of its message.
#[derive(Clone, Copy, Debug)]
pub struct Message {
    /// The tag.
    pub tag: i64,
    /// The size, if it is known.
    pub bytes: Option<u64>,
    /// When the receive was posted.
    pub posted: Time,
}

/// What the state of an operation says about it.
#[derive(Clone, Copy, Debug, Default)]
pub struct OperationFields {
    /// The size of the call's data, if it is known.
    pub bytes: Option<u64>,
    /// A collective's communicator: 0 for the world, and the others numbered as they appear.
    pub communicator: Option<u32>,
    /// The root of a collective that has one.
    pub root: Option<WorldRank>,
}

/// The values of an `Extra` or `Action` struct, one for each field of its layout.
#[derive(Clone, Copy, Debug)]
pub struct Data<'a> {
    /// The names and kinds of the fields.
    pub layout: LayoutId,
    /// A value for each field.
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
