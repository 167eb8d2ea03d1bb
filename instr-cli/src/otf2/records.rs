//! OTF2's records, with the fields that instr uses. The numbers are those of its headers.

pub type StringRef = u32;
pub type RegionRef = u32;
pub type GroupRef = u32;
pub type CommRef = u32;
pub type LocationRef = u64;
pub type RequestId = u64;
/// A reading of the archive's clock.
pub type Ticks = u64;

/// Stands for no definition, and for no root.
pub const UNDEFINED: u32 = u32::MAX;

pub mod paradigm {
    pub const USER: u8 = 1;
    pub const MPI: u8 = 4;
}

pub mod region_role {
    pub const FUNCTION: u8 = 1;
    pub const BARRIER: u8 = 15;
    pub const IMPLICIT_BARRIER: u8 = 16;
    pub const ONE_TO_ALL: u8 = 23;
    pub const ALL_TO_ONE: u8 = 24;
    pub const ALL_TO_ALL: u8 = 25;
    pub const OTHER_COLLECTIVE: u8 = 26;
    pub const POINT_TO_POINT: u8 = 28;
    pub const ARTIFICIAL: u8 = 31;
}

pub mod group_type {
    /// The location of each rank of a paradigm.
    pub const LOCATIONS: u8 = 4;
    /// Indices into that list.
    pub const RANKS: u8 = 5;
    /// Whichever rank uses it.
    pub const SELF: u8 = 6;
}

pub mod location_type {
    pub const THREAD: u8 = 1;
    pub const ACCELERATOR_STREAM: u8 = 2;
}

#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub name: StringRef,
    pub canonical_name: StringRef,
    pub description: StringRef,
    pub role: u8,
    pub paradigm: u8,
}

#[derive(Clone, Copy, Debug)]
pub struct Location {
    pub id: LocationRef,
    pub name: StringRef,
    pub kind: u8,
    /// How many events the writer says that it has.
    pub events: u64,
    pub process: u32,
}

#[derive(Clone, Debug)]
pub struct Group {
    pub kind: u8,
    pub paradigm: u8,
    /// Whether events name its members by their ranks in the world.
    pub has_world_ranks: bool,
    pub members: Vec<u64>,
}

/// A global definition. The first number is the id by which others refer to it.
#[derive(Clone, Debug)]
pub enum Definition {
    Clock {
        ticks_per_second: u64,
        start: Ticks,
        length: Ticks,
    },
    String(StringRef, String),
    /// MPI, with its name.
    Paradigm(StringRef),
    /// The only node of the system tree, with its name.
    Machine(StringRef),
    /// Its name, and a value of its type.
    Attribute(u32, StringRef, Value),
    Process(u32, StringRef),
    Location(Location),
    Region(RegionRef, Region),
    Group(GroupRef, StringRef, Group),
    /// An inter-communicator has a second group.
    Communicator(CommRef, StringRef, GroupRef, Option<GroupRef>),
    Window(u32, CommRef),
    /// Its name and its unit.
    MetricMember(u32, StringRef, StringRef),
    /// Its members.
    Metric(u32, Vec<u32>),
    /// The metric whose members it has.
    MetricInstance(u32, u32),
    CallingContext(u32, RegionRef),
}

/// The value of an attribute or of a metric.
#[derive(Clone, Copy, Debug)]
pub enum Value {
    Unsigned(u64),
    Signed(i64),
    Double(f64),
    Text(StringRef),
}

impl Value {
    /// From an `OTF2_Type` and the bytes of an `OTF2_AttributeValue`. `None` for a reference to a
    /// definition other than a string.
    pub(super) fn decode(kind: u8, bits: u64) -> Option<Self> {
        let bytes = bits.to_ne_bytes();
        let [one, two @ .., _, _, _, _] = bytes;
        let (two, four) = ([one, two[0]], [one, two[0], two[1], two[2]]);
        Some(match kind {
            1 => Self::Unsigned(one.into()),
            2 => Self::Unsigned(u16::from_ne_bytes(two).into()),
            3 => Self::Unsigned(u32::from_ne_bytes(four).into()),
            4 => Self::Unsigned(bits),
            5 => Self::Signed(one.cast_signed().into()),
            6 => Self::Signed(i16::from_ne_bytes(two).into()),
            7 => Self::Signed(i32::from_ne_bytes(four).into()),
            8 => Self::Signed(bits.cast_signed()),
            9 => Self::Double(f32::from_ne_bytes(four).into()),
            10 => Self::Double(f64::from_bits(bits)),
            11 => Self::Text(u32::from_ne_bytes(four)),
            _ => return None,
        })
    }

    /// The inverse of [`decode`](Self::decode).
    pub fn encode(self) -> (u8, u64) {
        match self {
            Self::Unsigned(number) => (4, number),
            Self::Signed(number) => (8, number.cast_unsigned()),
            Self::Double(number) => (10, number.to_bits()),
            // In both halves, so that it is the first four bytes in either byte order.
            Self::Text(text) => (11, u64::from(text) << 32 | u64::from(text)),
        }
    }
}

/// One end of a message.
#[derive(Clone, Copy, Debug)]
pub struct Envelope {
    /// A rank of the communicator.
    pub peer: u32,
    pub communicator: CommRef,
    pub tag: u32,
    pub bytes: u64,
}

/// A rank's part in a collective.
#[derive(Clone, Copy, Debug)]
pub struct CollectiveEnd {
    /// An `OTF2_CollectiveOp`.
    pub operation: u8,
    pub communicator: CommRef,
    pub root: u32,
    pub sent: u64,
    pub received: u64,
}

/// A one-sided access.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub is_put: bool,
    pub window: u32,
    pub target: u32,
    pub bytes: u64,
}

/// What happens on a location. A message or a collective with a request is a non-blocking one.
#[derive(Clone, Copy, Debug)]
pub enum Event {
    /// The program or the thread begins. A program has a name.
    Begin(StringRef),
    End,
    Enter(RegionRef),
    Leave(RegionRef),
    EnterContext(u32),
    LeaveContext(u32),
    Send(Envelope, Option<RequestId>),
    SendComplete(RequestId),
    ReceiveRequest(RequestId),
    Receive(Envelope, Option<RequestId>),
    Cancelled(RequestId),
    CollectiveBegin,
    CollectiveRequest(RequestId),
    Collective(CollectiveEnd, Option<RequestId>),
    Access(Access),
    /// The end of a collective on a window, such as a fence: its operation, and the window.
    WindowCollective(u8, u32),
    Metric(u32),
    MeasurementOff,
}

/// An event's attributes by their ids, or a metric's values by their places.
pub type Values = [(u32, Value)];
