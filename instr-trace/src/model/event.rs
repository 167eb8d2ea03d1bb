//! The complete events that formats consume.

use std::fmt;

use super::{Catalog, ContainerId, LayoutId, Move, SiteId, Time, TypeId, ValueId, WorldRank};

/// Something that happens at one time. Events come in time order, states nest, every arrow has
/// both ends, and a container lives from before its first event until after its last.
#[derive(Debug)]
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
    },
    Instant {
        container: ContainerId,
        value: ValueId,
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
    LinkStart(Arrow),
    LinkEnd(Arrow),
    /// A rank's next move in a replay.
    Move(WorldRank, &'a Move),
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
    /// When the calls at its two ends began.
    pub times: [Time; 2],
    /// The bytes that go between two actors, known at its start.
    pub volume: Option<u64>,
    pub message: Option<Message>,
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
